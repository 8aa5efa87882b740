/*
 * A cycle is recursion that a stack really shows: the functions between two calls of one function,
 * joined with other such loops that share a member. Arcs of different stacks make no cycle.
 */
#include "analyze/reports/graph.h"

static void find_repeats(struct graph *graph)
{
    const struct call_tree *tree = &graph->tree;
    AUTO_FREE uint32_t *depth_of = NEW_N(uint32_t, graph->index_of.count); /* on the path */
    AUTO_ARRAY u32_array path = {0};
    ARRAY_EXTEND(&graph->repeats, tree->nodes.count);
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        for (; path.count && path.count >= node->depth; path.count--)
            depth_of[tree->nodes.items[ARRAY_LAST(&path)].function] =
                graph->repeats.items[ARRAY_LAST(&path)];
        graph->repeats.items[at] = depth_of[node->function];
        depth_of[node->function] = node->depth;
        ARRAY_PUSH(&path, at);
    }
}

static uint32_t leader_of(uint32_t *leaders, uint32_t function)
{
    while (leaders[function] != function)
        function = leaders[function] = leaders[leaders[function]];
    return function;
}

/* A call is within a loop if something at or under it repeats a function above it. */
static uint32_t *join_loops(struct graph *graph)
{
    const struct call_node *nodes = graph->tree.nodes.items;
    uint32_t *leaders = NEW_N(uint32_t, graph->index_of.count);
    AUTO_FREE uint32_t *reach = NEW_N(uint32_t, graph->tree.nodes.count);
    for (size_t i = 0; i < graph->index_of.count; i++)
        leaders[i] = i;
    for (size_t at = 0; at < graph->tree.nodes.count; at++)
        reach[at] = graph->repeats.items[at] ? graph->repeats.items[at] : UINT32_MAX;
    for (size_t at = graph->tree.nodes.count - 1; at; at--) {
        if (reach[at] >= nodes[at].depth)
            continue;
        uint32_t parent = nodes[at].parent, leader = leader_of(leaders, nodes[parent].function);
        reach[parent] = MIN(reach[parent], reach[at]);
        leaders[leader_of(leaders, nodes[at].function)] = leader;
        graph->cycle_of.items[nodes[at].function] = GRAPH_RECURSIVE;
    }
    return leaders;
}

/* In the order of their costliest members. Gives their count. */
static uint32_t number_cycles(struct graph *graph, uint32_t *leaders)
{
    uint32_t count = 0, *cycle_of = graph->cycle_of.items;
    ARRAY_EACH (row, &graph->ranked) {
        uint32_t function = graph->calls.total.keys.items[*row];
        uint32_t leader = leader_of(leaders, function);
        if (leader == function)
            continue;
        if (!cycle_of[leader] || cycle_of[leader] == GRAPH_RECURSIVE)
            cycle_of[leader] = ++count;
        cycle_of[function] = cycle_of[leader];
    }
    return count;
}

static void sum_cycles(struct graph *graph, uint32_t count)
{
    const struct call_tree *tree = &graph->tree;
    AUTO_FREE uint32_t *entered_at = NEW_N(uint32_t, count + 1); /* by cycle: a node */
    AUTO_ARRAY u32_array path = {0};
    for (uint32_t cycle = 1; cycle <= count; cycle++)
        sums_row(&graph->cycles, cycle);
    for (uint32_t at = 1; count && at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        ARRAY_EXTEND(&path, node->depth + 1);
        path.items[node->depth] = at;
        uint32_t cycle = graph->cycle_of.items[node->function];
        if (!cycle || cycle == GRAPH_RECURSIVE)
            continue;
        uint32_t entry = entered_at[cycle], depth = tree->nodes.items[entry].depth;
        if (entry && depth < node->depth && path.items[depth] == entry)
            continue;
        entered_at[cycle] = at;
        uint32_t caller = call_tree_caller(tree, at);
        sums_add(&graph->cycles, cycle, call_tree_total(tree, at));
        sums_add(&graph->cycle_callers, map_pair(caller, cycle), call_tree_total(tree, at));
    }
}

void graph_find_cycles(struct graph *graph)
{
    graph->cycles.width = graph->cycle_callers.width = graph->tree.width;
    ARRAY_EXTEND(&graph->cycle_of, graph->index_of.count);
    find_repeats(graph);
    AUTO_FREE uint32_t *leaders = join_loops(graph);
    sum_cycles(graph, number_cycles(graph, leaders));
}
