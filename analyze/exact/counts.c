#include "analyze/exact/counts.h"

#include "analyze/model/filters/filter.h"
#include "format/streams/exact.h"

void exact_counts_deinit(void *state)
{
    struct exact_counts *counts = state;
    free(counts->frames.items);
    free(counts->functions.items);
    free(counts->listed.items);
    sums_deinit(&counts->by_return);
    sums_deinit(&counts->by_jump);
    sums_deinit(&counts->made);
    sums_deinit(&counts->returning);
}

static void take_calls(struct exact_counts *counts, const struct trace_batch *batch, size_t row)
{
    uint32_t callee = batch->columns[EXACT_FUNCTION][row];
    uint32_t returns_to = batch->columns[EXACT_RETURNS_TO][row];
    uint32_t jumped_from = batch->columns[EXACT_JUMPED_FROM][row];
    uint64_t calls = batch->columns[EXACT_CALLS][row];
    const uint64_t sums[ARC_WIDTH] = {calls, jumped_from ? calls : 0};
    counts->frames.items[callee].calls += calls;
    counts->by_return.width = counts->by_jump.width = ARC_WIDTH;
    sums_add(&counts->by_return, map_pair(returns_to, callee), sums);
    sums_add(&counts->by_jump, map_pair(jumped_from ? jumped_from : returns_to, callee), sums);
}

struct error *exact_counts_take(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    struct exact_counts *counts = state;
    const struct trace_tables *tables = &analysis->profile->tables;
    bool is_list = trace_batch_is(tables, batch, TRACE_EXACT_FUNCTIONS);
    bool has_calls = trace_batch_is(tables, batch, TRACE_EXACT_CALLS);
    if (!is_list && !has_calls && !trace_batch_is(tables, batch, TRACE_EXACT_REACHED))
        return nullptr;
    ARRAY_EXTEND(&counts->frames, tables->frames.count);
    for (size_t row = 0; row < batch->rows; row++) {
        struct function_count *count = &counts->frames.items[batch->columns[EXACT_FUNCTION][row]];
        count->is_listed = true;
        count->is_reached |= !is_list;
        if (is_list && batch->columns[EXACT_OBSTACLE][row])
            count->obstacle = trace_string(tables, batch->columns[EXACT_OBSTACLE][row]);
        if (has_calls)
            take_calls(counts, batch, row);
    }
    return nullptr;
}

static void resolve_arcs(struct sums *by_function, const struct sums *by_frame,
                         struct profile *profile)
{
    by_function->width = ARC_WIDTH;
    for (size_t i = 0; i < sums_count(by_frame); i++) {
        uint64_t frames = by_frame->keys.items[i];
        uint32_t caller = profile_leaf_function(profile, frames >> 32, profile->options.inlines);
        sums_add(by_function, map_pair(caller, profile_frame_function(profile, (uint32_t)frames)),
                 sums_at(by_frame, i));
    }
}

static bool is_kept(const struct profile *profile, uint32_t function)
{
    unsigned matches = profile_function(profile, function)->matches;
    return !profile_function_module(profile, function)->is_excluded &&
           !(matches & (FILTER_IGNORED | FILTER_SKIPPED)) &&
           (!profile->options.filter.focus.count || matches & FILTER_FOCUSED);
}

void exact_counts_resolve(struct exact_counts *counts, struct profile *profile)
{
    if (counts->functions.count)
        return;
    for (uint32_t frame = 1; frame < counts->frames.count; frame++) {
        const struct function_count *part = &counts->frames.items[frame];
        if (!part->is_listed)
            continue;
        uint32_t function = profile_frame_function(profile, frame);
        if (!is_kept(profile, function))
            continue;
        ARRAY_EXTEND(&counts->functions, function + 1);
        struct function_count *count = &counts->functions.items[function];
        if (!count->is_listed)
            ARRAY_PUSH(&counts->listed, function);
        *count = (struct function_count){count->calls + part->calls,
                                         part->obstacle ? part->obstacle : count->obstacle, true,
                                         count->is_reached || part->is_reached};
    }
    resolve_arcs(&counts->made, &counts->by_jump, profile);
    resolve_arcs(&counts->returning, &counts->by_return, profile);
}

struct error *exact_counts_prepare(struct exact_counts *counts, struct analysis *analysis)
{
    const struct filter_options *filter = &analysis->options->profile.filter;
    if (filter->processes.count || filter->threads.count || filter->from_ns || filter->to_ns)
        return error_new(ERROR_USAGE,
                         "exact counts are sums over the whole run, so they cannot be split by "
                         "process, thread or time; choose with --module-include or --focus");
    exact_counts_resolve(counts, analysis->profile);
    return nullptr;
}
