/* Keeps the samples of each run apart, where the profile would merge them. */
#pragma once

#include "analyze/command/analysis.h"
#include "analyze/compare/amount.h"

#include <math.h>

struct run_cell {
    uint32_t block; /* a stretch of time */
    /* The profile's. matching_renumber makes them its thread and its node, and sets the module. */
    uint32_t thread, stack;
    uint32_t module;
    struct amount amount;
};

/* The samples of one event in one run, after the filters. */
struct run_part {
    const struct series *series; /* the first of those that measure the same */
    uint64_t period;
    struct amount total;
    ARRAY(struct run_cell) cells; /* once the run is closed, by block; a key may repeat */
    uint32_t whole_blocks;        /* of equal length, from 0; 0 unless the run is a window */

    struct map latest_cells; /* by thread and stack: a position + 1 */
    unsigned block_shift;
    bool has_blocks;
};

/* A run as one trace holds it. A merged trace has several. */
struct compared_run {
    uint32_t trace, run; /* the profile's */
    double seconds;      /* for which it was measured, within --time */
    double cpu_seconds;
    double preemptions;           /* involuntary switches; NAN where they are not known */
    double lost_samples, samples; /* before the filters */
    bool is_window;               /* onto a longer life, rather than a program's whole work */
    ARRAY(struct run_part) parts;
    u32_array later_traces; /* see runs_join */
    u32_array segments; /* in order, once it is closed; none if the trace does not number them */
    bool has_ending;

    uint64_t real_ns, first_ns, last_ns;
    bool was_closed, is_open;
};

/* Set the profile, and `closed` if wanted, in an otherwise zeroed one. */
struct runs {
    struct profile *profile;
    /* Called when a run has been read. It may free the cells, which then have no blocks. */
    void (*closed)(void *context, struct compared_run *run);
    void *context;
    ARRAY(struct compared_run) list;

    struct map by_trace_and_run;
    uint32_t last; /* the position of the run that had the last batch */
    byte_array is_kernel_frame;
    ARRAY(struct run_cell) kept; /* of one batch */
    u64_array kept_times;
};

void runs_take_batch(struct runs *runs, const struct trace_batch *batch);
/* After loading. */
void runs_finish(struct runs *runs);
/* After that: adds what another file holds of the same run, and frees that. */
void runs_join(const struct runs *runs, struct compared_run *run, struct compared_run *piece);
void runs_deinit(struct runs *runs);
/* For one that is taken off the list. */
void run_deinit(struct compared_run *run);

/* calrec attached to its target, or left it running. */
bool run_is_window_by_nature(const struct runs *runs, const struct compared_run *run);
/* Rotation or the flight recorder has left a part of the run elsewhere. */
bool run_lacks_segments(const struct compared_run *run);
/* nullptr if the run did not sample that. */
struct run_part *run_part_of(const struct compared_run *run, const struct series *series);
/* The series that parts have: all, or those that --event names. The caller frees the items. */
[[nodiscard]] struct error *runs_wanted_series(const struct analysis *analysis,
                                               series_array *wanted);

static inline const char *run_fact(const struct runs *runs, const struct compared_run *run,
                                   const char *key)
{
    return profile_fact(runs->profile, run->run, key);
}

static inline const char *run_path(const struct runs *runs, const struct compared_run *run)
{
    return runs->profile->traces.items[run->trace].path;
}

/* In a second of CPU time; NAN if unknown. */
static inline double run_preemption_rate(const struct compared_run *run)
{
    return run->cpu_seconds > 0 ? run->preemptions / run->cpu_seconds : NAN;
}

/* When its part of the run began, in nanoseconds since 1970; 0 if unknown. */
uint64_t run_start(const struct runs *runs, const struct compared_run *run);

/* A sum of totals, for showing. A trace may claim any total. */
static inline long long whole_count(double count)
{
    return (long long)fmin(count, 0x1p62);
}
