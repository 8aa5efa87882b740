/* Hot call paths. All of them would take stacks x depth, so the cutoff holds in every format. */
#include "analyze/reports/graph.h"

struct path {
    uint64_t cost;
    uint32_t node;
};

static int compare_paths(const void *first, const void *second)
{
    const struct path *a = first, *b = second;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->node, b->node);
}

/* Leaf first. A function that calls itself takes one line, and a deep path loses its middle. */
static struct value labels_of(const struct graph *graph, struct table *table, uint32_t leaf)
{
    const struct call_node *nodes = graph->tree.nodes.items;
    size_t limit = graph->view->options->frame_depth;
    AUTO_ARRAY text_array labels = {};
    for (uint32_t at = leaf; at;) {
        uint32_t function = nodes[at].function, calls = 0;
        if (limit && labels.count == limit && nodes[at].depth > 2) {
            ARRAY_PUSH(&labels,
                       document_text(table->document, "(%u more frames)", nodes[at].depth - 1));
            while (nodes[at].parent)
                at = nodes[at].parent;
            continue;
        }
        for (; at && nodes[at].function == function; at = nodes[at].parent)
            calls++;
        const char *label = graph_label(graph, function);
        ARRAY_PUSH(&labels,
                   calls > 1 ? document_text(table->document, "%s x%u", label, calls) : label);
    }
    return table_list_value(table, labels.items, labels.count);
}

static struct value names_of(const struct graph *graph, struct table *table, uint32_t leaf)
{
    AUTO_ARRAY text_array names = {};
    for (uint32_t at = leaf; at; at = graph->tree.nodes.items[at].parent)
        ARRAY_PUSH(&names, call_tree_name(&graph->tree, at));
    return table_list_value(table, names.items, names.count);
}

typedef ARRAY(struct path) path_array;

/* In order, all that the cutoff could keep, and a few more. Gives the count of all paths. */
static size_t find_hottest(const struct graph *graph, path_array *paths)
{
    const struct view *view = graph->view;
    const struct cutoff *cutoff = &view->options->callpath_cutoff;
    const struct call_tree *tree = &graph->tree;
    double passing = view->whole * cutoff->percent / 100;
    size_t count = 0, room = 1024;
    struct path floor = {.node = UINT32_MAX};
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct path path = {call_tree_self(tree, node, view->cost), node};
        if (!path.cost && !call_tree_self(tree, node, SUM_SAMPLES))
            continue;
        count++;
        if ((double)path.cost > passing || compare_paths(&path, &floor) < 0)
            ARRAY_PUSH(paths, path);
        if (paths->count < room)
            continue;
        ARRAY_SORT(paths, compare_paths);
        while (paths->count > cutoff->min_count && (double)ARRAY_LAST(paths).cost <= passing)
            floor = paths->items[--paths->count];
        room = MAX(room, 2 * paths->count);
    }
    ARRAY_SORT(paths, compare_paths);
    return count;
}

/* Turns the rows' ids from nodes into cells. */
static void find_cells(const struct call_tree *tree, struct table *table)
{
    AUTO(map_deinit) struct map rows = {};
    for (size_t row = 0; row < table->rows.count; row++)
        map_put(&rows, table->rows.items[row].id, row + 1);
    for (size_t cell = 0; rows.count && cell < series_cell_count(tree->series); cell++) {
        uint32_t row = map_get(&rows, tree->cell_nodes[cell]);
        if (row) {
            table->rows.items[row - 1].id = cell;
            map_remove(&rows, tree->cell_nodes[cell]);
        }
    }
}

void graph_add_call_paths(const struct graph *graph)
{
    const struct view *view = graph->view;
    const struct call_tree *tree = &graph->tree;
    AUTO_ARRAY path_array paths = {};
    size_t count = find_hottest(graph, &paths);
    struct table *table = view_add_table(view, "call_paths", "Hot Call Paths");
    TABLE_COLUMNS(table, {"index", "Index", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"labels", "Path, leaf first", COLUMN_LIST, COLUMN_DISPLAY_ONLY},
                  {"path", "Path", COLUMN_LIST, COLUMN_DATA_ONLY});
    const struct cutoff *cutoff = &view->options->callpath_cutoff;
    double before = 0;
    ARRAY_EACH (path, &paths) {
        uint64_t sums[SERIES_MAX_SUMS] = {};
        call_tree_self_sums(tree, path->node, sums);
        if (!cutoff_keeps(cutoff, table->rows.count, view_percent(view, sums), before))
            break;
        before += view_percent(view, sums);
        VIEW_ROW(view, table, path->node, sums, integer_value(table->rows.count),
                 labels_of(graph, table, path->node), names_of(graph, table, path->node))
            ->flags = ROW_STARTS_GROUP;
    }
    find_cells(tree, table);
    view_extend(view, table);
    table_rank(table, (struct ranking){view->whole, .columns = view->options->percent_columns});
    if (count > table->rows.count)
        table_add_note(table, "[%s]",
                       cutoff_note(cutoff, view->document, count - table->rows.count,
                                   MAX(view_percent(view, view->series->total) - before, 0)));
}
