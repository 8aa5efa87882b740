/* The text of `perf script -F +pid`, as Firefox Profiler and speedscope read it. */
#pragma once

#include "analyze/model/profile.h"

struct script_sample {
    uint64_t time_ns, weight;
    uint32_t stream, thread, stack, cpu; /* the trace's numbers */
};

typedef ARRAY(struct script_sample) script_sample_array;

/* While loading. They are all kept, as they must be put in order of time. */
void perf_script_take(script_sample_array *samples, struct profile *profile,
                      const struct trace_batch *batch);
/* Once: the samples of one of the profile's own series. */
void perf_script_write(script_sample_array *samples, const struct series *series, bool inlines,
                       FILE *out);
