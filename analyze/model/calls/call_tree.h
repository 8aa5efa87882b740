/* A series' stacks as a tree of functions, built in time linear in the stacks' shared nodes. */
#pragma once

#include "analyze/model/functions.h"

enum call_tree_flag {
    CALL_TREE_INLINES = 1,
    CALL_TREE_BY_NAME = 2, /* functions with one name are one, as in a flame graph */
    CALL_TREE_INLINES_APART =
        4 | CALL_TREE_INLINES, /* an inlined call and a real one are two nodes */
};

/* Node 0 is the root, above the outermost functions. Nodes are numbered depth first. */
struct call_node {
    uint32_t parent, function;
    uint32_t first_child, next_sibling;  /* 0 for none */
    uint32_t depth : 31, is_inlined : 1; /* the latter with CALL_TREE_INLINES_APART */
};

struct call_tree {
    const struct series *series;
    size_t width;
    ARRAY(struct call_node) nodes;
    u64_array self, total; /* `width` sums for each node */
    u32_array cell_nodes;  /* by the series' cell */
};

void call_tree_init(struct call_tree *tree, const struct series *series, unsigned flags);
void call_tree_deinit(struct call_tree *tree);
/* Puts each node's children in order of falling total; with a negative `sum`, by name. */
void call_tree_sort(struct call_tree *tree, int sum);
/* One node's children, in that order. */
void call_tree_children(const struct call_tree *tree, uint32_t node, int sum, u32_array *children);

static inline const uint64_t *call_tree_self(const struct call_tree *tree, uint32_t node)
{
    return &tree->self.items[node * tree->width];
}

static inline const uint64_t *call_tree_total(const struct call_tree *tree, uint32_t node)
{
    return &tree->total.items[node * tree->width];
}

static inline const char *call_tree_name(const struct call_tree *tree, uint32_t node)
{
    return profile_function(tree->series->profile, tree->nodes.items[node].function)->name;
}

/* Depth first, from node 0 until it gives 0 again. Without `descend` it passes over the callees. */
static inline uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend)
{
    const struct call_node *nodes = tree->nodes.items;
    if (descend && nodes[node].first_child)
        return nodes[node].first_child;
    while (node && !nodes[node].next_sibling)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}
