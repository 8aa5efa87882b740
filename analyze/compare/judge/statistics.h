/* Distributions and summaries. */
#pragma once

#include "common/containers/array.h"

typedef ARRAY(double) real_array;

/* The x for which a Student's t lies outside -x..x with this chance. `freedom` may be INFINITY. */
double statistics_critical_value(double chance, double freedom);
/* The value below which this fraction lies; 0 of none. Sorts the values. */
double statistics_quantile(real_array *values, double fraction);

static inline double squared(double value)
{
    return value * value;
}

/* A running mean and spread (Welford's). A zeroed one is empty. */
struct spread {
    double count, mean, squares;
};

static inline void spread_add(struct spread *spread, double value)
{
    double step = value - spread->mean;
    spread->mean += step / ++spread->count;
    spread->squares += step * (value - spread->mean);
}

/* Adds zeros until it has `count` values. */
static inline struct spread spread_padded(struct spread spread, double count)
{
    double share = spread.count / count;
    return (struct spread){count, spread.mean * share,
                           spread.squares + squared(spread.mean) * share * (count - spread.count)};
}
