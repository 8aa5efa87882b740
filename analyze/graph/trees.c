/*
 * The top-down and bottom-up trees. For people a row is indented only where the tree forks, so
 * that deep stacks fit: "+" starts a branch, and a row without it continues the one above.
 */
#include "analyze/reports/graph.h"

/* A row that is still to be added. */
struct branch {
    uint32_t function;
    uint32_t depth, indent;
    bool forks;
    uint64_t sums[SERIES_MAX_SUMS];
    double root_percent;
    uint32_t node;      /* top-down */
    struct sums leaves; /* bottom-up: the cost that has climbed to each of the function's nodes */
};

typedef ARRAY(struct branch) branch_array;

struct tree_table {
    const struct graph *graph;
    struct table *table;
    branch_array waiting; /* the next is last */
    size_t cut_branches;
};

static struct tree_table tree_table_of(const struct graph *graph, const char *key,
                                       const char *title)
{
    struct table *table = view_add_table(graph->view, key, title);
    TABLE_COLUMNS(table, {"percent", "% Total", COLUMN_PERCENT, COLUMN_LEADING},
                  {"depth", "Depth", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"label", "Function", .flags = COLUMN_DISPLAY_ONLY | COLUMN_INDENTED},
                  {"module", "Module", .flags = COLUMN_DATA_ONLY},
                  {"function", "Function", .flags = COLUMN_DATA_ONLY});
    return (struct tree_table){graph, table};
}

static bool is_worth_a_row(const struct view *view, const uint64_t *sums,
                           const struct branch *parent, size_t rank)
{
    const struct cutoff *cutoff = &view->options->graph_cutoff;
    if (!parent)
        return view_percent(view, sums) > cutoff->percent || rank < cutoff->min_count;
    /* In a flat profile no branch would pass, so a tenth of the root does too. */
    return view_percent(view, sums) > cutoff->percent ||
           (!cutoff->given && view_percent(view, sums) > parent->root_percent / 10);
}

/* Turns the branches that were added from `first` on, costliest first, into a parent's children. */
static void adopt(struct tree_table *tree, size_t first, const struct branch *parent)
{
    size_t count = tree->waiting.count - first;
    struct branch *children = count ? &tree->waiting.items[first] : nullptr;
    for (size_t i = 0; i < count; i++) {
        children[i].depth = parent ? parent->depth + 1 : 0;
        children[i].root_percent =
            parent ? parent->root_percent : view_percent(tree->graph->view, children[i].sums);
        children[i].forks = count > 1 || !parent;
        children[i].indent = parent ? parent->indent + children[i].forks : 0;
    }
    for (size_t i = 0; i < count / 2; i++) {
        struct branch swapped = children[i];
        children[i] = children[count - 1 - i];
        children[count - 1 - i] = swapped;
    }
}

static void add_row(const struct tree_table *tree, const struct branch *branch)
{
    const struct graph *graph = tree->graph;
    const char *label = document_text(graph->view->document, "%s %s", branch->forks ? "+" : " ",
                                      graph_label(graph, branch->function));
    struct row *row =
        VIEW_ROW(graph->view, tree->table, branch->function, branch->sums,
                 real_value(view_percent(graph->view, branch->sums)), integer_value(branch->depth),
                 text_value(label), text_value(graph_module(graph, branch->function)),
                 text_value(graph_name(graph, branch->function)));
    row->depth = MIN(branch->indent, UINT16_MAX);
}

static void finish(struct tree_table *tree)
{
    if (tree->cut_branches)
        table_add_note(
            tree->table, "[%zu more %s left out by %s]", tree->cut_branches,
            tree->cut_branches == 1 ? "branch" : "branches",
            cutoff_text(&tree->graph->view->options->graph_cutoff, tree->table->document));
    free(tree->waiting.items);
}

static int compare_callees(const void *first, const void *second, void *context)
{
    const struct graph *graph = context;
    const struct call_tree *tree = &graph->tree;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    unsigned cost = graph->view->cost;
    int result = COMPARE(call_tree_total(tree, b)[cost], call_tree_total(tree, a)[cost]);
    if (!result)
        result = strcmp(call_tree_name(tree, a), call_tree_name(tree, b));
    return result ? result : COMPARE(a, b);
}

static void queue_callees(struct tree_table *tree, const struct branch *parent)
{
    const struct call_tree *calls = &tree->graph->tree;
    size_t first = tree->waiting.count;
    AUTO_ARRAY u32_array callees = {};
    uint32_t node = parent ? parent->node : 0;
    CALL_TREE_EACH_CHILD (callee, calls, node)
        ARRAY_PUSH(&callees, callee);
    if (callees.count)
        qsort_r(callees.items, callees.count, sizeof node, compare_callees, (void *)tree->graph);
    ARRAY_EACH (at, &callees) {
        const uint64_t *sums = call_tree_total(calls, *at);
        if (!is_worth_a_row(tree->graph->view, sums, parent, at - callees.items)) {
            tree->cut_branches++;
            continue;
        }
        ARRAY_PUSH(&tree->waiting, {calls->nodes.items[*at].function, .node = *at});
        sums_accumulate(ARRAY_LAST(&tree->waiting).sums, sums, calls->width);
    }
    adopt(tree, first, parent);
}

static void add_top_down(const struct graph *graph)
{
    struct tree_table tree =
        tree_table_of(graph, "top_down", "Top-Down Tree: callees under callers");
    AUTO_ARRAY u32_array nodes = {};
    for (queue_callees(&tree, nullptr); tree.waiting.count;) {
        struct branch branch = tree.waiting.items[--tree.waiting.count];
        add_row(&tree, &branch);
        ARRAY_PUSH(&nodes, branch.node);
        queue_callees(&tree, &branch);
    }
    size_t column = table_find_column(tree.table, "percent") + 1;
    table_insert_column(tree.table, column,
                        (struct column){"self_percent", "% Self", COLUMN_PERCENT, COLUMN_LEADING});
    for (size_t row = 0; row < nodes.count; row++) {
        double self = (double)call_tree_self(&graph->tree, nodes.items[row], graph->view->cost);
        table_set(tree.table, row, column,
                  real_value(graph->view->whole ? 100 * self / graph->view->whole : 0));
    }
    finish(&tree);
}

static int compare_functions(const void *first, const void *second, void *context)
{
    const struct sums *functions = ((const void **)context)[0];
    unsigned cost = *(const unsigned *)((const void **)context)[1];
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int result = COMPARE(sums_at(functions, b)[cost], sums_at(functions, a)[cost]);
    return result ? result : COMPARE(a, b);
}

/* Queues a branch for each function that is worth it. */
static void queue_functions(struct tree_table *tree, const struct sums *functions,
                            const struct branch *parent)
{
    const struct view *view = tree->graph->view;
    AUTO_FREE uint32_t *order = NEW_N(uint32_t, sums_count(functions) + 1);
    for (size_t i = 0; i < sums_count(functions); i++)
        order[i] = i;
    qsort_r(order, sums_count(functions), sizeof *order, compare_functions,
            (const void *[]){functions, &view->cost});
    for (size_t rank = 0; rank < sums_count(functions); rank++) {
        const uint64_t *sums = sums_at(functions, order[rank]);
        if (!is_worth_a_row(view, sums, parent, rank)) {
            tree->cut_branches += sums[SUM_SAMPLES] != 0;
            continue;
        }
        if (!sums[SUM_SAMPLES] && !sums[view->cost])
            continue;
        ARRAY_PUSH(&tree->waiting,
                   {functions->keys.items[order[rank]], .leaves = {functions->width}});
        sums_accumulate(ARRAY_LAST(&tree->waiting).sums, sums, functions->width);
    }
}

static void queue_leaves(struct tree_table *tree)
{
    const struct call_tree *calls = &tree->graph->tree;
    queue_functions(tree, &tree->graph->calls.self, nullptr);
    AUTO_FREE uint32_t *place_of = NEW_N(uint32_t, tree->graph->index_of.count);
    ARRAY_EACH (branch, &tree->waiting)
        place_of[branch->function] = branch - tree->waiting.items + 1;
    for (uint32_t node = 1; tree->waiting.items && node < calls->nodes.count; node++) {
        uint32_t place = place_of[calls->nodes.items[node].function];
        uint64_t self[SERIES_MAX_SUMS];
        if (place && call_tree_self_sums(calls, node, self))
            sums_add(&tree->waiting.items[place - 1].leaves, node, self);
    }
    adopt(tree, 0, nullptr);
}

static void queue_callers(struct tree_table *tree, const struct branch *parent)
{
    const struct call_node *nodes = tree->graph->tree.nodes.items;
    const struct sums *leaves = &parent->leaves;
    AUTO(sums_deinit) struct sums callers = {leaves->width};
    for (size_t i = 0; i < sums_count(leaves); i++)
        if (nodes[leaves->keys.items[i]].parent)
            sums_add(&callers, nodes[nodes[leaves->keys.items[i]].parent].function,
                     sums_at(leaves, i));
    size_t first = tree->waiting.count;
    queue_functions(tree, &callers, parent);
    AUTO(map_deinit) struct map places = {}; /* by function, plus 1 */
    for (size_t place = first; place < tree->waiting.count; place++)
        map_put(&places, tree->waiting.items[place].function, place + 1);
    for (size_t i = 0; i < sums_count(leaves); i++) {
        uint32_t caller = nodes[leaves->keys.items[i]].parent;
        uint32_t place = caller ? map_get(&places, nodes[caller].function) : 0;
        if (place)
            sums_add(&tree->waiting.items[place - 1].leaves, caller, sums_at(leaves, i));
    }
    adopt(tree, first, parent);
}

static void add_bottom_up(const struct graph *graph)
{
    struct tree_table tree = tree_table_of(
        graph, "bottom_up", "Bottom-Up Tree: each function's own cost, by its callers");
    size_t limit = graph->view->options->frame_depth;
    bool is_limited = false;
    for (queue_leaves(&tree); tree.waiting.count;) {
        struct branch branch = tree.waiting.items[--tree.waiting.count];
        add_row(&tree, &branch);
        if (branch.depth + 1 != limit)
            queue_callers(&tree, &branch);
        else
            is_limited = true;
        sums_deinit(&branch.leaves);
    }
    if (is_limited)
        table_add_note(tree.table, "[callers are followed up to --frame-depth %zu]", limit);
    finish(&tree);
}

void graph_add_trees(const struct graph *graph)
{
    add_top_down(graph);
    add_bottom_up(graph);
}
