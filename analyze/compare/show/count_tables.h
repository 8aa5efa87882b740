/* diff's tables for what is not samples. */
#pragma once

#include "analyze/compare/comparison.h"
#include "analyze/compare/gather/counts.h"
#include "analyze/compare/show/outcome.h"

bool count_table_is_on_both_sides(const struct comparison *comparison,
                                  const struct counted_table *table);
/* `chance` is that of a false alarm in this table. */
[[nodiscard]] struct error *count_table_add(const struct comparison *comparison,
                                            const struct counted_table *table, double chance,
                                            struct diff_outcome *outcome,
                                            struct document *document);
