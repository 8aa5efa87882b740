/*
 * A stack's number is above its caller's. So one sweep down the table sizes every subtree and one
 * sweep up places it, and both know far ahead which memory they will touch.
 */
#include "analyze/model/calls/call_layout.h"

enum {
    LOOK_AHEAD = 32,
    /* Sweeping a stack that is not needed is this much cheaper than copying one that is. */
    SWEEP_ADVANTAGE = 32,
};

struct sweep {
    struct profile *profile;
    bool inlines;
    const struct trace_stack *stacks;
    size_t count;
    /*
     * By stack; 0 if no cell needs it. First 1 + the calls in and under it. Then where its callees
     * end: they are placed backwards, so at last that is just after its own calls.
     */
    uint32_t *extents;
};

typedef ARRAY(struct trace_stack) stack_array;

/* For a small series: a table of just the stacks that it needs. Renumbers `wanted`. */
static void copy_stacks(struct profile *profile, uint32_t *wanted, size_t count, stack_array *copy)
{
    const struct trace_stack *stacks = profile->tables.stacks.items;
    AUTO(map_deinit) struct map copies = {};
    AUTO_ARRAY u32_array path = {};
    map_reserve(&copies, 4 * count);
    ARRAY_EXTEND(copy, 1);
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            __builtin_prefetch(&stacks[wanted[i + LOOK_AHEAD]]);
        if (i + LOOK_AHEAD / 2 < count)
            __builtin_prefetch(&stacks[stacks[wanted[i + LOOK_AHEAD / 2]].caller]);
        uint32_t caller = 0;
        for (uint32_t at = wanted[i]; at && !(caller = map_get(&copies, at));
             at = stacks[at].caller)
            ARRAY_PUSH(&path, at);
        for (; path.count; path.count--) {
            ARRAY_PUSH(copy, {caller, stacks[ARRAY_LAST(&path)].frame});
            caller = copy->count - 1;
            map_put(&copies, ARRAY_LAST(&path), caller);
        }
        wanted[i] = caller;
    }
}

static size_t functions_at(const struct sweep *sweep, size_t stack, const uint32_t **functions)
{
    return profile_frame_functions(sweep->profile, sweep->stacks[stack].frame, sweep->inlines,
                                   functions);
}

/* Gives the count of all calls, with the root. */
static size_t size_subtrees(const struct sweep *sweep)
{
    const struct trace_stack *stacks = sweep->stacks;
    uint32_t *extents = sweep->extents;
    bool is_one_a_frame = !sweep->inlines && !sweep->profile->options.filter.skip.count;
    uint64_t count = 1;
    for (size_t at = sweep->count - 1; at; at--) {
        if (at > LOOK_AHEAD)
            __builtin_prefetch(&extents[stacks[at - LOOK_AHEAD].caller], 1);
        if (at > LOOK_AHEAD && !is_one_a_frame)
            function_index_prefetch(sweep->profile, stacks[at - LOOK_AHEAD].frame);
        if (!extents[at])
            continue;
        const uint32_t *functions;
        size_t own = is_one_a_frame ? 1 : functions_at(sweep, at, &functions);
        count += own;
        extents[at] += own;
        extents[stacks[at].caller] = MAX(extents[stacks[at].caller], 1) + extents[at] - 1;
    }
    if (count >= INT32_MAX)
        out_of_memory();
    return count;
}

static void place_subtrees(const struct sweep *sweep, struct laid_call *calls)
{
    const struct trace_stack *stacks = sweep->stacks;
    uint32_t *extents = sweep->extents;
    for (size_t at = 1; at < sweep->count; at++) {
        if (at + LOOK_AHEAD < sweep->count) {
            __builtin_prefetch(&extents[stacks[at + LOOK_AHEAD].caller], 1);
            function_index_prefetch(sweep->profile, stacks[at + LOOK_AHEAD].frame);
            /* Only a guess: that caller may not have its place yet. */
            uint32_t caller = stacks[at + LOOK_AHEAD / 2].caller;
            __builtin_prefetch(
                &calls[extents[caller] - extents[at + LOOK_AHEAD / 2] * (caller < at)], 1);
        }
        if (!extents[at])
            continue;
        uint32_t end = extents[stacks[at].caller], first = end - (extents[at] - 1);
        extents[stacks[at].caller] = first;
        extents[at] = end;
        const uint32_t *functions;
        size_t own = functions_at(sweep, at, &functions);
        for (size_t i = 0; i < own; i++)
            calls[first + i] = (struct laid_call){2 * functions[i] + (i > 0), end};
    }
}

void call_layout_init(struct call_layout *layout, const struct series *series, bool inlines)
{
    struct profile *profile = series->profile;
    size_t cell_count = series_cell_count(series);
    uint32_t *cells = NEW_N(uint32_t, cell_count);
    for (size_t cell = 0; cell < cell_count; cell++)
        cells[cell] = series_cell_stack(series, cell);

    struct sweep sweep = {profile, inlines, profile->tables.stacks.items,
                          profile->tables.stacks.count};
    AUTO_ARRAY stack_array copy = {};
    if (cell_count < sweep.count / SWEEP_ADVANTAGE) {
        copy_stacks(profile, cells, cell_count, &copy);
        sweep.stacks = copy.items;
        sweep.count = copy.count;
    }
    AUTO_FREE uint32_t *extents = sweep.extents = NEW_N(uint32_t, sweep.count);
    for (size_t cell = 0; cell < cell_count; cell++) {
        const uint32_t *functions;
        while (profile->options.filter.skip.count && cells[cell] &&
               !functions_at(&sweep, cells[cell], &functions))
            cells[cell] = sweep.stacks[cells[cell]].caller;
        extents[cells[cell]] = 1;
    }
    size_t count = extents[0] = size_subtrees(&sweep);
    *layout = (struct call_layout){NEW_N(struct laid_call, count), count, cells};
    layout->calls[0].end = count;
    place_subtrees(&sweep, layout->calls);
    for (size_t cell = 0; cell < cell_count; cell++)
        cells[cell] = extents[cells[cell]] - 1;
}

void call_layout_deinit(struct call_layout *layout)
{
    free(layout->calls);
    free(layout->cell_calls);
}
