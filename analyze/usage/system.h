/* The tables of --system-usage: run status, I/O and system calls. */
#pragma once

#include "analyze/command/analysis.h"

/* A zeroed one is ready. */
struct system_usage {
    struct sums run_status, io; /* by process */
    struct sums syscalls;       /* by program and name */
};

void system_usage_take(struct system_usage *usage, struct profile *profile,
                       const struct trace_batch *batch);
/* Those that were recorded. */
void system_usage_add_tables(struct system_usage *usage, const struct analysis *analysis,
                             struct document *document);
void system_usage_deinit(struct system_usage *usage);
