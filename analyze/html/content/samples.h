/* The samples of one series with their times, which the profile itself does not keep. */
#pragma once

#include "analyze/model/profile.h"

/* One sample, or the samples of a thread that share a stack, a state and a grain of time. */
struct timed_row {
    uint64_t time_ns, weight;
    uint32_t thread; /* the profile's */
    uint32_t stack;
    uint32_t samples;
    uint32_t state; /* enum wall_state, in wall time */
};

/* A zeroed one is ready. */
struct timed_samples {
    const struct series *series;
    ARRAY(struct timed_row) rows;
    uint64_t grain_ns; /* a power of ten that divides every time */
    size_t merged_rows;
    bool has_states;
};

/* Takes those that pass the filters. Past a limit, times get coarser, so that rows can merge. */
void timed_samples_add(struct timed_samples *samples, const struct trace_batch *batch);
/* Leaves the rows in order of thread, then time. */
void timed_samples_finish(struct timed_samples *samples);
