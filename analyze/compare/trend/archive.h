/* Many runs, digested and put in order, and the trend of each thing that they measured. */
#pragma once

#include "analyze/compare/basis.h"
#include "analyze/compare/trend/digests.h"
#include "analyze/compare/trend/points.h"

struct archive {
    struct basis_options basis;
    uint64_t top;
    struct runs runs;
    struct matching matching;
    struct counted_tables counts;
    struct digests digests;
    placed_array placed;
};

/* One of them is set. */
struct trend_subject {
    const struct series *series;
    const struct counted_table *table;
};

/* Adds the subject's tables, and the number of its steps to `steps`. */
[[nodiscard]] struct error *archive_add_trend(const struct archive *archive,
                                              struct trend_subject subject, double chance,
                                              size_t *steps, struct document *document);
void archive_deinit(struct archive *archive);
