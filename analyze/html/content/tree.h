/* A call tree as the page holds it: its nodes depth first, in two columns. */
#pragma once

#include "analyze/html/page.h"
#include "common/containers/map.h"

/* A zeroed one has just the root, node 0. */
struct page_tree {
    u64_array rises;   /* how many levels a node stands above the previous node's children */
    u64_array callees; /* which of its caller's callees so far it is, from 1; 0 for a new one */
    u64_array firsts;  /* for each new one: 2 x its function, plus 1 if it is inlined */
    u32_array path;    /* the functions from the root down to the previous node, plus 1 */
    u32_array callee_counts;
    struct map callee_ranks;
};

/* The root's children have depth 1. Gives the node's number. */
uint32_t page_tree_add(struct page_tree *tree, uint32_t depth, uint32_t function, bool is_inlined);
json_t *page_tree_describe(const struct page_tree *tree, struct page *page);
void page_tree_deinit(struct page_tree *tree);
