/*
 * The first step to a call tree: the calls in a series' stacks, laid out depth first. Calls of one
 * function from one caller are still apart, if they came from different addresses.
 */
#pragma once

#include "analyze/model/functions.h"

/* Call 0 is the root. All that lies under a call follows it, up to its `end`. */
struct laid_call {
    uint32_t callee; /* twice the function, plus 1 if it is inlined */
    uint32_t end;
};

struct call_layout {
    struct laid_call *calls;
    size_t count;
    uint32_t *cell_calls; /* by the series' cell: its innermost call */
};

void call_layout_init(struct call_layout *layout, const struct series *series, bool inlines);
void call_layout_deinit(struct call_layout *layout);
