/* The parts of wall-clock time that --event can name: off-cpu, blocked and on-cpu. */
#pragma once

#include "analyze/command/analysis.h"
#include "analyze/model/wall_row.h"

enum {
    WALL_PARTS = 3
};

/* A zeroed one is ready. The series are made at the first row, and belong to the profile. */
struct wall_parts {
    struct series *series[WALL_PARTS];
};

/* Each part is offered, but only the one that --event names is summed. */
void wall_parts_take_batch(struct wall_parts *parts, const struct analysis *analysis,
                           const struct trace_batch *batch);
/* Whether a state, as the trace has it, belongs to what --event names. With nullptr, all do. */
bool wall_parts_include(const char *event, uint64_t state);
