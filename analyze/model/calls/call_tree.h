/* A series' stacks as a tree of functions, built in time linear in the stacks' shared nodes. */
#pragma once

#include "analyze/model/functions.h"

enum call_tree_flag {
    CALL_TREE_INLINES = 1,
    CALL_TREE_BY_NAME = 2, /* as in a flame graph: namesakes are one, and callees sorted by name */
    CALL_TREE_INLINES_APART =
        4 | CALL_TREE_INLINES, /* an inlined call and a real one are two nodes */
};

/*
 * Node 0 is the root, above the outermost functions. Nodes are numbered depth first, so all that
 * lies under one follows it, up to its `end`.
 */
struct call_node {
    uint32_t parent, function, end;
    uint32_t depth : 31, is_inlined : 1; /* the latter with CALL_TREE_INLINES_APART */
};

struct call_tree {
    const struct series *series;
    size_t width;
    unsigned flags;
    ARRAY(struct call_node) nodes;
    uint64_t *totals;     /* `width` sums for each node */
    uint32_t *cell_nodes; /* by the series' cell */
};

void call_tree_init(struct call_tree *tree, const struct series *series, unsigned flags);
void call_tree_deinit(struct call_tree *tree);

#define CALL_TREE_EACH_CHILD(child, tree, node)                                                    \
    for (uint32_t child = (node) + 1; (child) < (tree)->nodes.items[node].end;                     \
         (child) = (tree)->nodes.items[child].end)

static inline const uint64_t *call_tree_total(const struct call_tree *tree, uint32_t node)
{
    return &tree->totals[node * tree->width];
}

/* The node's own cost, in time linear in its children. */
static inline uint64_t call_tree_self(const struct call_tree *tree, uint32_t node, unsigned sum)
{
    uint64_t self = call_tree_total(tree, node)[sum];
    CALL_TREE_EACH_CHILD (child, tree, node)
        self -= call_tree_total(tree, child)[sum];
    return self;
}

/* The same for all `width` sums. False if they are all 0. */
static inline bool call_tree_self_sums(const struct call_tree *tree, uint32_t node, uint64_t *self)
{
    uint64_t any = 0;
    for (unsigned sum = 0; sum < tree->width; sum++)
        any |= self[sum] = call_tree_self(tree, node, sum);
    return any;
}

static inline const char *call_tree_name(const struct call_tree *tree, uint32_t node)
{
    return profile_function(tree->series->profile, tree->nodes.items[node].function)->name;
}
