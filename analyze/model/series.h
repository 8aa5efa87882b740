/*
 * The samples of one event, filtered and summed by stack. Unlike events are never in one series.
 * The profile makes one for each kind of sample stream. A report can make its own, with more sums
 * and columns, and give it to the same table builders and exporters.
 */
#pragma once

#include "analyze/model/sums.h"
#include "analyze/table/table.h"
#include "format/streams.h"

enum {
    SUM_SAMPLES,
    SUM_WEIGHT, /* in the series' unit */
    SUM_OWN,    /* the first of a report's own */
    SERIES_MAX_SUMS = 24,
};

/* Where a stream has this column, a row counts as that many samples, one period apart. */
#define SERIES_COUNT_COLUMN "samples:number"

/* A column that every table of the series has: scale x sums[sum], or that / sums[per]. */
struct metric {
    struct column column;
    unsigned sum;
    bool is_ratio;
    unsigned per;
    double scale; /* 0 counts as 1 */
};

/* Its texts must outlive the profile. */
struct series_type {
    const char *name, *measurement, *event, *unit;
    size_t width;                 /* the number of sums; at least SUM_OWN */
    unsigned cost;                /* the sum that percentages follow, unless --sort-by picks one */
    const struct metric *metrics; /* if nullptr: samples, and the weight as seconds or events */
    size_t metric_count;
};

/*
 * A cell is a stack and its sums. Where the profile is `by_thread` it is one thread's; elsewhere
 * its thread is 0, so that memory follows the distinct stacks alone. Cells cannot be looked up by
 * key.
 */
struct series {
    struct series_type is;
    struct profile *profile;
    uint64_t period; /* that all its streams share, else 0 */
    struct sums cells;
    struct sums threads;       /* by the profile's thread */
    struct sums other_threads; /* those that only the thread filter left out */
    uint64_t total[SERIES_MAX_SUMS];
    struct sums *leaf_frames;
    uint64_t recorded_samples, recorded_weight; /* before the filters */
    u64_array waiting_keys, waiting_values; /* while loading: samples that are not in `cells` yet */
    bool is_of_stream;                      /* the profile made it */
    bool is_offered; /* set by a report: --event can choose it by name, for an export */
};

/* It belongs to the profile, but is not in its list. Make it before loading ends. */
struct series *series_create(struct profile *profile, struct series_type type);
/*
 * While loading: one sample, with the trace's numbers for thread and stack. Applies the filters,
 * and says whether the sample passed.
 */
bool series_add(struct series *series, uint64_t time_ns, uint32_t trace_thread, uint32_t stack,
                const uint64_t *values);

static inline size_t series_cell_count(const struct series *series)
{
    return sums_count(&series->cells);
}

static inline uint32_t series_cell_thread(const struct series *series, size_t cell)
{
    return series->cells.keys.items[cell] >> 32;
}

static inline uint32_t series_cell_stack(const struct series *series, size_t cell)
{
    return (uint32_t)series->cells.keys.items[cell];
}

static inline const uint64_t *series_cell_sums(const struct series *series, size_t cell)
{
    return sums_at(&series->cells, cell);
}

/* Once the series is complete: its sums by leaf frame, which it keeps. */
const struct sums *series_by_leaf_frame(const struct series *series);
/* Fills a zeroed `sums`, by the profile's function. */
void series_sum_by_function(const struct series *series, bool inlines, struct sums *sums);

/*
 * Visits the part of a `by_thread` series that each group of threads has, costliest first. A part
 * lives during its visit. `group_of_thread` has an item
 * for each of the profile's threads, and group 0 is passed over.
 */
void series_split(const struct series *series, const uint32_t *group_of_thread,
                  void (*visit)(void *context, uint32_t group, const struct series *part),
                  void *context);

struct value metric_value(const struct metric *metric, const uint64_t *sums);

/* For the profile. */
void series_add_batch(struct series *series, const struct trace_batch *batch);
void series_finish(struct series *series);
void series_destroy(struct series *series);
