#include "analyze/model/calls/stack_walks.h"

void stack_walks_run(struct stack_walks *walks, const struct trace_tables *tables, size_t count)
{
    const struct trace_stack *stacks = tables->stacks.items;
    uint8_t active[STACK_WALKS];
    for (size_t walk = 0; walk < count; walk++) {
        active[walk] = walk;
        walks->frames[walk].count = 0;
        __builtin_prefetch(&stacks[walks->stacks[walk]]);
    }
    while (count) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            uint8_t walk = active[kept] = active[i];
            struct trace_stack stack = stacks[walks->stacks[walk]];
            __builtin_prefetch(&stacks[stack.caller]);
            ARRAY_PUSH(&walks->frames[walk], stack.frame);
            walks->stacks[walk] = stack.caller;
            kept += stack.caller != 0;
        }
        count = kept;
    }
}

void stack_walks_deinit(struct stack_walks *walks)
{
    for (size_t walk = 0; walk < STACK_WALKS; walk++)
        free(walks->frames[walk].items);
}
