#include "analyze/model/calls/call_graph.h"

#include "common/background.h"

enum {
    BLOCK_NODES = 256,
    USUAL_ARCS = 1 << 15,
    NODES_WORTH_A_THREAD = 1 << 14,
};

/* Of one function. */
struct occurrences {
    uint32_t outermost_end; /* a node before this lies under the function */
    uint32_t last;
};

/* Any that has ended is passed over once, since the next search starts from `at`. */
static uint32_t nearest_above(const struct call_graph *graph, uint32_t last, uint32_t at)
{
    while (graph->tree->nodes.items[last].end <= at)
        last = graph->repeats[last];
    return last;
}

static void sum_functions(struct call_graph *graph)
{
    const struct call_tree *tree = graph->tree;
    AUTO_FREE struct occurrences *seen =
        NEW_N(struct occurrences, profile_function_count(tree->series->profile));
    sums_expect(&graph->total, profile_function_count(tree->series->profile), tree->nodes.count);
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        struct occurrences *same = &seen[node->function];
        if (at < same->outermost_end) {
            graph->repeats[at] = nearest_above(graph, same->last, at);
        } else {
            same->outermost_end = node->end;
            sums_add(&graph->total, node->function, call_tree_total(tree, at));
        }
        same->last = at;
    }
}

static void sum_own_costs(struct call_graph *graph)
{
    AUTO(sums_deinit) struct sums own = {};
    series_sum_by_function(graph->tree->series, graph->tree->flags & CALL_TREE_INLINES, &own);
    sums_expect(&graph->self, profile_function_count(graph->tree->series->profile),
                sums_count(&graph->total));
    ARRAY_EACH (function, &graph->total.keys)
        sums_row(&graph->self, *function);
    for (size_t row = 0; row < sums_count(&own); row++)
        if (sums_find(&graph->self, own.keys.items[row]))
            sums_add(&graph->self, own.keys.items[row], sums_at(&own, row));
}

/* For a node that repeats a function: whether its arc is above it too. */
static bool repeats_arc(const struct call_graph *graph, struct map *arc_ends, uint32_t at)
{
    const struct call_tree *tree = graph->tree;
    uint32_t above = graph->repeats[at];
    uint32_t *end = map_entry(arc_ends, call_tree_arc(tree, above));
    *end = MAX(*end, tree->nodes.items[above].end);
    return at < map_get(arc_ends, call_tree_arc(tree, at));
}

static void sum_every_arc(void *context)
{
    struct call_graph *graph = context;
    const struct call_tree *tree = graph->tree;
    sums_expect(&graph->arcs, UINT64_MAX, MIN(tree->nodes.count, USUAL_ARCS));
    for (uint32_t first = 1; first < tree->nodes.count; first += BLOCK_NODES) {
        uint64_t arcs[BLOCK_NODES];
        size_t count = MIN(tree->nodes.count - first, BLOCK_NODES);
        for (size_t i = 0; i < count; i++)
            arcs[i] = call_tree_arc(tree, first + i);
        sums_add_many(&graph->arcs, arcs, call_tree_total(tree, first), count);
    }
}

static void take_out_repeated_arcs(struct call_graph *graph)
{
    const struct call_tree *tree = graph->tree;
    AUTO(map_deinit) struct map arc_ends = {};
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        if (!graph->repeats[at] || !repeats_arc(graph, &arc_ends, at))
            continue;
        uint64_t *sums = sums_at(&graph->arcs, sums_row(&graph->arcs, call_tree_arc(tree, at)));
        for (size_t sum = 0; sum < tree->width; sum++)
            sums[sum] -= call_tree_total(tree, at)[sum];
    }
}

void call_graph_init(struct call_graph *graph, const struct call_tree *tree)
{
    *graph = (struct call_graph){tree, {tree->width}, {tree->width}, {tree->width}};
    graph->repeats = NEW_N(uint32_t, tree->nodes.count);
    struct background background;
    background_start(&background, tree->nodes.count > NODES_WORTH_A_THREAD, sum_every_arc, graph);
    sum_functions(graph);
    sum_own_costs(graph);
    background_wait(&background);
    take_out_repeated_arcs(graph);
}

void call_graph_deinit(struct call_graph *graph)
{
    sums_deinit(&graph->self);
    sums_deinit(&graph->total);
    sums_deinit(&graph->arcs);
    free(graph->repeats);
}
