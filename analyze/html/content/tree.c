#include "analyze/html/content/tree.h"

/* Most functions have few callees, so ranks among them deflate far better than their numbers. */
uint32_t page_tree_add(struct page_tree *tree, uint32_t depth, uint32_t function, bool is_inlined)
{
    ARRAY_EXTEND(&tree->path, 1);
    ARRAY_PUSH(&tree->rises, tree->path.count - depth);
    tree->path.count = depth;
    uint32_t caller = ARRAY_LAST(&tree->path), call = 2 * function + is_inlined;
    uint32_t *rank = map_entry(&tree->callee_ranks, map_pair(caller, call));
    ARRAY_PUSH(&tree->callees, *rank);
    if (!*rank) {
        ARRAY_EXTEND(&tree->callee_counts, caller + 1);
        *rank = ++tree->callee_counts.items[caller];
        ARRAY_PUSH(&tree->firsts, call);
    }
    ARRAY_PUSH(&tree->path, function + 1);
    return tree->rises.count;
}

json_t *page_tree_describe(const struct page_tree *tree, struct page *page)
{
    json_t *columns = json_object();
    json_object_set_new(columns, "rises", page_add_column(page, &tree->rises));
    json_object_set_new(columns, "callees", page_add_column(page, &tree->callees));
    json_object_set_new(columns, "firsts", page_add_column(page, &tree->firsts));
    return columns;
}

void page_tree_deinit(struct page_tree *tree)
{
    free(tree->rises.items);
    free(tree->callees.items);
    free(tree->firsts.items);
    free(tree->path.items);
    free(tree->callee_counts.items);
    map_deinit(&tree->callee_ranks);
}
