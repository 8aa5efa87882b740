/* Makes one stack in the trace from a sample's kernel chain and its unwound user frames. */
#pragma once

#include "record/pipeline/code/sites.h"

struct stacks {
    struct unwinder *unwinder;
    size_t chain_limit; /* the kernel's, in frames */

    uint32_t *frames; /* of the stack in hand, leaf first */
    size_t count;
    /* The last stack, root first. The next mostly shares its root, and so skips those look-ups. */
    ARRAY(struct trace_stack) last; /* `caller` holds the number of the stack that ends here */
    uint32_t generation;
    bool has_filled_gap; /* among the frames of running code; for the owner to clear */
};

void stacks_init(struct stacks *stacks);
void stacks_deinit(struct stacks *stacks);

/* 0 for a sample in calrec's own code. */
uint32_t stacks_of_sample(struct stacks *stacks, struct site_view *view,
                          const struct sample *sample);
/* From a copy of the stack that the caller took. */
uint32_t stacks_of_snapshot(struct stacks *stacks, struct site_view *view,
                            const struct registers *registers, const uint8_t *stack,
                            size_t stack_size);
