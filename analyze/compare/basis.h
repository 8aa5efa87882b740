/* What costs are divided by, so that runs can be compared. */
#pragma once

#include "analyze/compare/gather/runs.h"

#include <argp.h>

struct basis_options {
    bool normalize;
    const char *per; /* a label's key */
};

/* Its input is a struct basis_options. */
extern const struct argp basis_argp;

enum basis_kind {
    BASIS_ABSOLUTE,
    BASIS_PER_SECOND,
    BASIS_PER_LABEL,
    BASIS_SHARES,
};

struct basis {
    enum basis_kind kind;
    const char *label;
    const char *reason;  /* why it was chosen, where no option asked for it */
    bool without_kernel; /* because some runs could not sample it */
};

/* For one event's samples, or with nullptr for counts. Fails on a run that lacks the label. */
[[nodiscard]] struct error *basis_choose(const struct basis_options *options,
                                         const struct runs *runs, const struct series *series,
                                         struct basis *basis);
/* What a run's amounts are multiplied by. `total` is their sum. */
double basis_factor(const struct basis *basis, const struct runs *runs,
                    const struct compared_run *run, double total);
/* The same for its samples, which also makes seconds of nanoseconds and allows for those lost. */
double basis_sample_factor(const struct basis *basis, const struct runs *runs,
                           const struct compared_run *run, const struct run_part *part);
/* A cell's or a part's amount, as far as it is compared. */
struct amount basis_amount(const struct basis *basis, const struct amount *amount);

/* For JSON: "absolute", "per_second", "per_label" or "shares". */
const char *basis_name(const struct basis *basis);
/* From "seconds": "seconds per request", say. The document owns it. */
const char *basis_unit(const struct basis *basis, const char *unit, struct document *document);
/* "seconds" or "events". */
const char *basis_series_unit(const struct series *series);
/* How people see costs of about this size. */
enum column_type basis_column_type(const struct basis *basis, bool is_time, double total);
