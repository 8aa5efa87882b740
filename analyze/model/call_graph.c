#include "analyze/model/call_graph.h"

struct step {
    uint32_t function_row, arc_row;
};

/* Counts a row's sums unless the row is already on the path from the root. */
static uint32_t enter(struct sums *sums, u32_array *on_path, uint64_t key, const uint64_t *values)
{
    uint32_t row = sums_row(sums, key);
    ARRAY_EXTEND(on_path, row + 1);
    if (!on_path->items[row]++)
        sums_accumulate(sums_at(sums, row), values, sums->width);
    return row;
}

void call_graph_init(struct call_graph *graph, const struct call_tree *tree)
{
    *graph = (struct call_graph){tree, {tree->width}, {tree->width}, {tree->width}};
    AUTO_ARRAY ARRAY(struct step) path = {0};
    AUTO_ARRAY u32_array functions_on_path = {0};
    AUTO_ARRAY u32_array arcs_on_path = {0};
    for (uint32_t at = 0; (at = call_tree_next(tree, at, true));) {
        const struct call_node *node = &tree->nodes.items[at];
        for (; path.count && path.count >= node->depth; path.count--) {
            functions_on_path.items[ARRAY_LAST(&path).function_row]--;
            arcs_on_path.items[ARRAY_LAST(&path).arc_row]--;
        }
        uint32_t caller = node->parent ? tree->nodes.items[node->parent].function : CALL_GRAPH_ROOT;
        const uint64_t *total = call_tree_total(tree, at);
        struct step step = {
            enter(&graph->total, &functions_on_path, node->function, total),
            enter(&graph->arcs, &arcs_on_path, map_pair(caller, node->function), total),
        };
        if (step.function_row == sums_count(&graph->self))
            sums_row(&graph->self, node->function);
        sums_accumulate(sums_at(&graph->self, step.function_row), call_tree_self(tree, at),
                        tree->width);
        ARRAY_PUSH(&path, step);
    }
}

void call_graph_deinit(struct call_graph *graph)
{
    sums_deinit(&graph->self);
    sums_deinit(&graph->total);
    sums_deinit(&graph->arcs);
}
