/* scgprof's tables, with exact calls beside what the stacks measured. */
#include "analyze/exact/arcs.h"
#include "analyze/reports/graph.h"
#include "common/text/text.h"

struct cgprof {
    const struct exact_counts *counts;
    const struct call_graph *graph; /* while a series is built whose samples match the counts */
    bool has_counts;
    const char *partial_path; /* of a trace whose counts stop before its samples, or nullptr */
};

/* Adds columns before the names, and gives the position of the first. */
static size_t insert_columns(struct table *table, const struct column *columns, size_t count)
{
    size_t at = 0;
    while (at < table->columns.count && table->columns.items[at].is.type != COLUMN_TEXT &&
           table->columns.items[at].is.type != COLUMN_ADDRESS)
        at++;
    for (size_t i = 0; i < count; i++)
        table_insert_column(table, at + i, columns[i]);
    return at;
}

static struct value calls_value(struct function_count count, uint64_t calls)
{
    return !count.is_listed ? BLANK_VALUE
           : count.obstacle ? UNAVAILABLE_VALUE
                            : integer_value((int64_t)calls);
}

/* Without a sample, the cost is not known to be 0. */
static struct value per_call(const struct cgprof *cgprof, const struct sums *costs, uint64_t key,
                             struct value calls)
{
    if (cgprof->partial_path)
        return UNAVAILABLE_VALUE;
    const uint64_t *sums = sums_find(costs, key);
    return sums && sums[SUM_SAMPLES] && value_number(calls)
               ? real_value((double)sums[SUM_WEIGHT] / value_number(calls))
               : BLANK_VALUE;
}

static const char *per_call_title(const struct view *view, const char *kind)
{
    bool is_time = text_equal(view->series->is.unit, TRACE_UNIT_NANOSECONDS);
    return document_text(view->document, "%s %s\nper Call", kind, is_time ? "ns" : "Events");
}

static void add_unsampled(const struct cgprof *cgprof, const struct view *view, struct table *table)
{
    static const uint64_t nothing[SERIES_MAX_SUMS];
    ARRAY_EACH (function, &cgprof->counts->listed) {
        if (!exact_count_of(cgprof->counts, *function).calls ||
            sums_find(&cgprof->graph->total, *function))
            continue;
        view_add_row(view, table, *function, nothing, nullptr, 0);
        exact_set_names(table, view->profile, *function);
        for (size_t column = 0; column < table->columns.count; column++) {
            const struct column *is = &table->columns.items[column].is;
            if (text_starts_with(is->key, "inclusive_"))
                table_set(table, table->rows.count - 1, column,
                          is->type == COLUMN_INTEGER ? integer_value(0) : real_value(0));
        }
    }
}

static void extend_functions(const struct cgprof *cgprof, const struct view *view,
                             struct table *table)
{
    const struct column columns[] = {
        {"calls", "Calls", COLUMN_INTEGER, COLUMN_COMPARED | COLUMN_EXACT},
        {"self_per_call", per_call_title(view, "Self"), COLUMN_REAL},
        {"inclusive_per_call", per_call_title(view, "In or Under"), COLUMN_REAL, COLUMN_OPTIONAL},
    };
    size_t at = insert_columns(table, columns, LENGTH_OF(columns));
    for (size_t row = 0; row < table->rows.count; row++) {
        uint32_t function = table->rows.items[row].id;
        struct function_count count = exact_count_of(cgprof->counts, function);
        struct value calls = calls_value(count, count.calls);
        table_set(table, row, at, calls);
        table_set(table, row, at + 1, per_call(cgprof, &cgprof->graph->self, function, calls));
        table_set(table, row, at + 2, per_call(cgprof, &cgprof->graph->total, function, calls));
    }
}

/* Arcs are as the stacks show them, so a tail call counts for the function that it returns to. */
static void extend_graph(const struct cgprof *cgprof, const struct view *view, struct table *table)
{
    const struct exact_counts *counts = cgprof->counts;
    const struct column columns[] = {
        {"calls", "Calls", COLUMN_INTEGER},
        {"tail_calls", "Through\nTail Calls", COLUMN_INTEGER, COLUMN_DATA_ONLY},
        {"inclusive_per_call", per_call_title(view, "In or Under"), COLUMN_REAL},
    };
    size_t at = insert_columns(table, columns, LENGTH_OF(columns));
    for (size_t row = 0; row < table->rows.count; row++) {
        uint64_t id = table->rows.items[row].id;
        bool is_own = table->rows.items[row].flags & ROW_STRONG;
        struct function_count callee = exact_count_of(counts, (uint32_t)id);
        const uint64_t *arc = is_own ? nullptr : sums_find(&counts->returning, id);
        if (!is_own && !arc && !callee.obstacle)
            continue;
        struct value calls = calls_value(callee, arc ? arc[ARC_CALLS] : callee.calls);
        table_set(table, row, at, calls);
        table_set(
            table, row, at + 2,
            per_call(cgprof, is_own ? &cgprof->graph->total : &cgprof->graph->arcs, id, calls));
        if (arc && arc[ARC_TAIL_CALLS]) {
            table_set(table, row, at + 1, calls_value(callee, arc[ARC_TAIL_CALLS]));
            table->columns.items[at + 1].is.flags = 0;
        }
    }
}

static void extend(void *context, const struct view *view, struct table *table)
{
    const struct cgprof *cgprof = context;
    if (!cgprof->graph || view->is_part)
        return;
    if (text_equal(table->key, "functions"))
        add_unsampled(cgprof, view, table);
    if (text_equal(table->key, "functions") || text_equal(table->key, "module_functions"))
        extend_functions(cgprof, view, table);
    else if (text_equal(table->key, "call_graph"))
        extend_graph(cgprof, view, table);
}

static struct error *build_series(const struct view *view, void *context)
{
    struct cgprof *cgprof = context;
    if (!cgprof->has_counts)
        return graph_build(view, nullptr);
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, view);
    cgprof->graph = &graph.calls;
    struct error *error = graph_add_report(&graph);
    cgprof->graph = nullptr;
    arcs_add_misleading(view, cgprof->counts, &graph.calls);
    arcs_add_calls(view, cgprof->counts);
    return error;
}

/* Caliper's names for the new columns. */
static const char *own_sort_key(const char *key)
{
    if (key && strcasecmp(key, "call-count") == 0)
        return "calls";
    return key && strcasecmp(key, "msecs-per-call") == 0 ? "self_per_call" : key;
}

static struct error *build(struct analysis *analysis, void *counts, struct document *document)
{
    AUTO_ARRAY series_array series = {};
    TRY(analysis_choose_series(analysis, "cgprof", &series));
    exact_counts_resolve(counts, analysis->profile);
    struct cgprof cgprof = {counts, .has_counts = !profile_is_filtered(analysis->profile),
                            profile_partial_trace(analysis->profile)};
    if (cgprof.partial_path)
        document_add_note(document,
                          "%s is not whole, so its calls stop before its samples do, and no cost "
                          "per call is given.",
                          cgprof.partial_path);
    if (!cgprof.has_counts)
        document_add_note(document, "Calls are left out: they are sums over the whole run, and "
                                    "cannot follow a filter by process, thread, time or stack.");
    struct view_extension extension = {
        extend, &cgprof,
        (const char *const[]){"calls", "self_per_call", "inclusive_per_call", nullptr}};
    struct report_options options = *analysis->options;
    struct analysis renamed = *analysis;
    options.sort_by = own_sort_key(options.sort_by);
    renamed.options = &options;
    TRY(view_each_series(&renamed, &series, &extension, document, build_series, &cgprof));
    exact_add_gaps(counts, analysis->profile, document);
    return nullptr;
}

/* In a merge, the calls of a run without samples would make each call look cheaper. */
static struct error *take_batch(struct analysis *analysis, void *counts,
                                const struct trace_batch *batch)
{
    const struct profile *profile = analysis->profile;
    uint32_t run = profile->tables.streams.items[batch->stream].run;
    const char *measurements = profile_fact(profile, run, FACT_MEASUREMENTS);
    return !measurements || strstr(measurements, "cgprof")
               ? exact_counts_take(analysis, counts, batch)
               : nullptr;
}

static const struct report cgprof_report = {
    .name = "cgprof",
    .summary = "scgprof's call graph, with exact calls and time per call",
    .description =
        "A callee's cost goes to each caller as the stacks measured it. Where sharing it "
        "by call counts, as gprof does, would be far off, both figures are shown.",
    .examples = "  calrec -m cgprof -o run.clt ./app\n"
                "  calrep cgprof --sort-by calls run.clt\n"
                "  calrep cgprof --table arcs --format csv run.clt\n",
    .flags = REPORT_GRAPH,
    .measurement = "cgprof",
    .state_size = sizeof(struct exact_counts),
    .batch = take_batch,
    .build = build,
    .deinit = exact_counts_deinit,
};
REGISTER(reports, cgprof_report);
