/*
 * The frames of some stacks. In a large table each step misses the cache, so walks go side by side.
 */
#pragma once

#include "format/tables.h"

enum {
    STACK_WALKS = 32
};

/* A zeroed one is ready. */
struct stack_walks {
    uint32_t stacks[STACK_WALKS];  /* set these; the walk uses them up */
    u32_array frames[STACK_WALKS]; /* leaf first. The empty stack has the one frame 0 */
};

void stack_walks_run(struct stack_walks *walks, const struct trace_tables *tables, size_t count);
void stack_walks_deinit(struct stack_walks *walks);
