#include "analyze/model/calls/call_graph.h"

enum {
    LOOK_AHEAD = 16
};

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
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        if (at + LOOK_AHEAD < tree->nodes.count)
            map_prefetch(&graph->arcs.rows, call_tree_arc(tree, at + LOOK_AHEAD));
        for (; path.count && path.count >= node->depth; path.count--) {
            functions_on_path.items[ARRAY_LAST(&path).function_row]--;
            arcs_on_path.items[ARRAY_LAST(&path).arc_row]--;
        }

        const uint64_t *total = call_tree_total(tree, at);
        struct step step = {
            enter(&graph->total, &functions_on_path, node->function, total),
            enter(&graph->arcs, &arcs_on_path, call_tree_arc(tree, at), total),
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
