#include "analyze/reports/graph.h"

static int compare_totals(const void *first, const void *second, void *context)
{
    const struct graph *graph = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    unsigned cost = graph->view->cost;
    int result =
        COMPARE(sums_at(&graph->calls.total, b)[cost], sums_at(&graph->calls.total, a)[cost]);
    /* Rows were made depth first, so of two with one cost the caller comes first. */
    return result ? result : COMPARE(a, b);
}

static void rank_functions(struct graph *graph)
{
    const struct view *view = graph->view;
    const struct sums *total = &graph->calls.total;
    ARRAY_RESERVE(&graph->ranked, sums_count(total));
    for (size_t row = 0; row < sums_count(total); row++)
        ARRAY_PUSH(&graph->ranked, row);
    qsort_r(graph->ranked.items, graph->ranked.count, sizeof(uint32_t), compare_totals, graph);
    ARRAY_EXTEND(&graph->index_of, profile_function_count(view->profile));
    double before = 0; /* inclusive costs do not add up, so the cumulative limit follows self */
    for (size_t rank = 0; rank < graph->ranked.count; rank++) {
        uint32_t row = graph->ranked.items[rank];
        graph->index_of.items[total->keys.items[row]] = rank + 1;
        graph->shown +=
            graph->shown == rank && cutoff_keeps(&view->options->graph_cutoff, rank,
                                                 view_percent(view, sums_at(total, row)), before);
        before += view_percent(view, sums_at(&graph->calls.self, row));
    }
}

void graph_init(struct graph *graph, const struct view *view)
{
    *graph = (struct graph){view};
    call_tree_init(&graph->tree, view->series,
                   view->options->profile.inlines ? CALL_TREE_INLINES : 0);
    call_graph_init(&graph->calls, &graph->tree);
    rank_functions(graph);
    graph_find_cycles(graph);
    graph->labels = NEW_N(const char *, graph->index_of.count);
}

void graph_deinit(struct graph *graph)
{
    call_tree_deinit(&graph->tree);
    call_graph_deinit(&graph->calls);
    free(graph->ranked.items);
    free(graph->index_of.items);
    free(graph->cycle_of.items);
    free(graph->labels);
    sums_deinit(&graph->cycles);
    sums_deinit(&graph->cycle_callers);
}

const char *graph_name(const struct graph *graph, uint32_t function)
{
    return function == CALL_GRAPH_ROOT ? "*ROOT*"
                                       : profile_function(graph->view->profile, function)->name;
}

const char *graph_module(const struct graph *graph, uint32_t function)
{
    const struct profile *profile = graph->view->profile;
    return function == CALL_GRAPH_ROOT || profile_function(profile, function)->is_truncation
               ? nullptr
               : profile_function_module(profile, function)->name;
}

static const char *make_label(const struct graph *graph, uint32_t function)
{
    bool is_inlined = function && profile_function(graph->view->profile, function)->is_only_inlined;
    char cycle_text[32] = "", index_text[32] = "";
    uint32_t cycle = graph->cycle_of.items[function], index = graph->index_of.items[function];
    if (cycle)
        snprintf(cycle_text, sizeof cycle_text,
                 cycle == GRAPH_RECURSIVE ? " <recursive>" : " <cycle %u>", cycle);
    if (index <= graph->shown)
        snprintf(index_text, sizeof index_text, " [%u]", index);
    return document_text(graph->view->document, "%s%s%s%s", graph_name(graph, function),
                         is_inlined ? " {inline}" : "", cycle_text, index_text);
}

const char *graph_label(const struct graph *graph, uint32_t function)
{
    if (function == CALL_GRAPH_ROOT)
        return graph_name(graph, function);
    if (!graph->labels[function])
        graph->labels[function] = make_label(graph, function);
    return graph->labels[function];
}

void graph_add_index(const struct graph *graph)
{
    struct table *table =
        document_add_table(graph->view->document, "function_index", "Function Indexes");
    TABLE_COLUMNS(table, {"index", "Index", COLUMN_INTEGER}, {"module", "Module"},
                  {"function", "Function"});
    bool wants_all = view_wants_all_rows(graph->view, &graph->view->options->graph_cutoff);
    for (size_t rank = 0; rank < (wants_all ? graph->ranked.count : graph->shown); rank++) {
        uint32_t function = graph->calls.total.keys.items[graph->ranked.items[rank]];
        TABLE_ROW(table, integer_value(rank + 1), text_value(graph_module(graph, function)),
                  text_value(graph_name(graph, function)))
            ->id = function;
    }
    table_sort(table, "function");
}

static void add_tables(const struct graph *graph)
{
    flat_add_inclusive_functions(graph->view, &graph->calls);
    graph_add_routes(graph);
    graph_add_call_paths(graph);
    graph_add_call_graph(graph);
    graph_add_cycles(graph);
    graph_add_trees(graph);
    graph_add_index(graph);
}

static struct error *build_part(const struct view *view, void *)
{
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, view);
    add_tables(&graph);
    return nullptr;
}

struct error *graph_add_report(const struct graph *graph)
{
    flat_add_tasks(graph->view);
    flat_add_modules(graph->view);
    add_tables(graph);
    return view_each_part(graph->view, build_part, nullptr);
}

struct error *graph_build(const struct view *view, void *)
{
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, view);
    return graph_add_report(&graph);
}
