/* The tables of --memory-usage: each process's sizes over time, and the machine's. */
#pragma once

#include "analyze/command/analysis.h"

/* A zeroed one is ready. */
struct memory_usage {
    u64_array readings; /* rows, end to end, with the process for the thread */
    struct sums nodes;  /* the first row of each */
};

void memory_usage_take(struct memory_usage *usage, struct profile *profile,
                       const struct trace_batch *batch);
/* Those that were recorded. */
void memory_usage_add_tables(struct memory_usage *usage, const struct analysis *analysis,
                             struct document *document);
void memory_usage_deinit(struct memory_usage *usage);
