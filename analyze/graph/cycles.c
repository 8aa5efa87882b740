/*
 * A cycle is recursion that a stack really shows: the functions between two calls of one function,
 * joined with other such loops that share a member. Arcs of different stacks make no cycle.
 */
#include "analyze/reports/graph.h"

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
    for (size_t i = 0; i < graph->index_of.count; i++)
        leaders[i] = i;
    /* For the nodes on the current path: how many more levels a loop from below goes up. */
    AUTO_ARRAY u32_array reach_by_depth = {};
    for (size_t at = graph->tree.nodes.count - 1; at; at--) {
        uint32_t depth = nodes[at].depth, repeated = graph->calls.repeats[at];
        /* An excluded module is many functions, so to pass through it twice is no recursion. */
        if (repeated &&
            profile_function_module(graph->view->profile, nodes[at].function)->is_excluded)
            repeated = 0;
        ARRAY_EXTEND(&reach_by_depth, depth + 1);
        uint32_t *reach = &reach_by_depth.items[depth];
        uint32_t climb = MAX(*reach, repeated ? depth - nodes[repeated].depth : 0);
        *reach = 0;
        if (!climb)
            continue;
        reach[-1] = MAX(reach[-1], climb - 1);
        uint32_t leader = leader_of(leaders, nodes[nodes[at].parent].function);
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
    AUTO_FREE uint32_t *counted_to = NEW_N(uint32_t, count + 1); /* by cycle: a node's end */
    for (uint32_t cycle = 1; cycle <= count; cycle++)
        sums_row(&graph->cycles, cycle);
    for (uint32_t at = 1; count && at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        uint32_t cycle = graph->cycle_of.items[node->function];
        if (!cycle || cycle == GRAPH_RECURSIVE || at < counted_to[cycle])
            continue;
        counted_to[cycle] = node->end;
        uint32_t caller = call_tree_caller(tree, at);
        sums_add(&graph->cycles, cycle, call_tree_total(tree, at));
        sums_add(&graph->cycle_callers, map_pair(caller, cycle), call_tree_total(tree, at));
    }
}

void graph_find_cycles(struct graph *graph)
{
    graph->cycles.width = graph->cycle_callers.width = graph->tree.width;
    ARRAY_EXTEND(&graph->cycle_of, graph->index_of.count);
    AUTO_FREE uint32_t *leaders = join_loops(graph);
    sum_cycles(graph, number_cycles(graph, leaders));
}
