/* Counts of events, and what samples of hardware events carry beside their stack. */
#pragma once

#include "format/streams.h"

/*
 * What one event counted in the `span` nanoseconds of measuring before `time`. The rows of one
 * reading have the same time. `pmu` and `family` tell the kind of core, and are empty for the
 * kernel's own events. `level` is "user", "kernel" or "all". The target ran for `enabled`
 * nanoseconds on that kind of core, and the event had a counter for `running` of them.
 */
#define TRACE_COUNTS                                                                               \
    ((struct trace_stream_type){"counts", "time:time span:number event:string pmu:string "         \
                                          "family:string level:string count:number "               \
                                          "enabled:number running:number"})
enum {
    COUNT_TIME,
    COUNT_SPAN,
    COUNT_EVENT,
    COUNT_PMU,
    COUNT_FAMILY,
    COUNT_LEVEL,
    COUNT_VALUE,
    COUNT_ENABLED,
    COUNT_RUNNING,
};
#define FACT_EVENT_SETS "event_sets"         /* joined by spaces */
#define FACT_MISSING_SETS "missing_sets"     /* those that the machine could not count */
#define FACT_SMT "smt"                       /* yes where cores run several threads */
#define FACT_COUNT_INTERVAL "count_interval" /* nanoseconds between the readings of -m cpu */

/*
 * Optional columns of a stream of samples. `variable` is the data address as a frame, where it lies
 * in a module's image; else `region` names its mapping. `latency` is in cycles, 0 if unknown, and
 * `source` is the kernel's perf_mem_data_src.
 */
#define SAMPLE_DATA_ADDRESS "address:delta"
#define SAMPLE_VARIABLE "variable:frame"
#define SAMPLE_REGION "region:string"
#define SAMPLE_LATENCY "latency:number"
#define SAMPLE_SOURCE "source:number"
/* With %zu from 0: an event, and its count since the sample before on that thread and CPU. */
#define SAMPLE_COUNTER_NAME "counter%zu:string"
#define SAMPLE_COUNTER_VALUE "count%zu:number"
enum {
    SAMPLE_MAX_COUNTERS = 24
};

/* Names of streams of samples whose events are not what their measurement is about. */
#define STREAM_DCACHE_HITS "dcache_hits"     /* accesses that did not miss */
#define STREAM_BRANCH_STACKS "branch_stacks" /* samples that were taken for their branch stack */
#define DCACHE_HITS_SUFFIX " (no miss)"      /* after the name of the event of those */

/*
 * One taken branch of a sample's branch stack. `from` is a stack of the one frame. `block` is where
 * the run of code that ends in this branch began, and `cycles` how long it took; each may be 0.
 */
#define TRACE_BRANCHES                                                                             \
    ((struct trace_stream_type){"branches", "time:time thread:thread from:stack to:frame "         \
                                            "block:frame outcome:number cycles:number"})
enum {
    BRANCH_TIME,
    BRANCH_THREAD,
    BRANCH_FROM,
    BRANCH_TO,
    BRANCH_BLOCK,
    BRANCH_OUTCOME,
    BRANCH_CYCLES,
};
enum branch_outcome {
    BRANCH_OUTCOME_UNKNOWN,
    BRANCH_PREDICTED,
    BRANCH_MISPREDICTED,
};
