/*
 * Who calls whom, at what cost as the stacks measured it. A function or an arc that occurs several
 * times in one stack counts once. Built in time linear in the call tree.
 */
#pragma once

#include "analyze/model/calls/call_tree.h"

/* The caller of the outermost functions. */
constexpr uint32_t CALL_GRAPH_ROOT = UINT32_MAX;

static inline uint32_t call_tree_caller(const struct call_tree *tree, uint32_t node)
{
    uint32_t parent = tree->nodes.items[node].parent;
    return parent ? tree->nodes.items[parent].function : CALL_GRAPH_ROOT;
}

static inline uint64_t call_tree_arc(const struct call_tree *tree, uint32_t node)
{
    return map_pair(call_tree_caller(tree, node), tree->nodes.items[node].function);
}

struct call_graph {
    const struct call_tree *tree;
    struct sums self, total; /* by function; a function has the same row in both */
    struct sums arcs;        /* by map_pair(caller, callee): the samples with that call in them */
    uint32_t *repeats;       /* by node: the nearest one above it of the same function, or 0 */
};

void call_graph_init(struct call_graph *graph, const struct call_tree *tree);
void call_graph_deinit(struct call_graph *graph);
