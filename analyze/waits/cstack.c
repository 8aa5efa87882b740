#include "analyze/reports/graph.h"
#include "analyze/waits/primitives/primitives.h"

enum {
    KEY_PRIM_CUTOFF = 0x100
};

struct cstack {
    struct waits waits;
    struct cutoff cutoff;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct cstack *cstack = state->input;
    if (key == ARGP_KEY_INIT)
        cstack->cutoff = (struct cutoff){"--prim-cutoff", 1, 100, 10};
    else if (key == KEY_PRIM_CUTOFF)
        return report_option(cutoff_parse(&cstack->cutoff, text));
    return key == ARGP_KEY_INIT ? 0 : ARGP_ERR_UNKNOWN;
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    waits_take_batch(&((struct cstack *)state)->waits, analysis, batch);
    return nullptr;
}

static void add_states(const struct view *view)
{
    const uint64_t *total = view->series->total;
    struct table *table = document_add_table(view->document, "states", "Thread Time by State");
    TABLE_COLUMNS(table, {"percent", "% Total", COLUMN_PERCENT},
                  {"seconds", "Seconds", COLUMN_SECONDS}, {"state", "State"});
    for (int state = 0; state < WALL_STATES; state++) {
        uint64_t ns = total[WALL_SUM_RUNNING + state];
        if (ns || state != WALL_UNKNOWN)
            TABLE_ROW(table, percent_value(ns, total[SUM_WEIGHT]), seconds_value(ns),
                      text_value(waits_state_name(state)));
    }
    if (total[WALL_SUM_UNKNOWN])
        table_add_note(table, "[unknown: threads that ended before the first look at them]");
}

/* Its tables but for those of processes and threads, for all threads or for a part of them. */
static struct error *add_profile(const struct view *view, void *context)
{
    struct cstack *cstack = context;
    AUTO(primitives_deinit) struct primitives primitives;
    AUTO(graph_deinit) struct graph graph;
    primitives_init(&primitives, &cstack->waits, view, &cstack->cutoff);
    graph_init(&graph, view);
    primitives_add_summaries(&primitives);
    if (!view->is_part)
        flat_add_modules(view);
    flat_add_inclusive_functions(view, &graph.calls);
    graph_add_call_paths(&graph);
    primitives_tag_paths(&primitives, ARRAY_LAST(&view->document->tables));
    primitives_add_details(&primitives);
    graph_add_call_graph(&graph);
    graph_add_cycles(&graph);
    graph_add_index(&graph);
    return nullptr;
}

static struct error *add_report(const struct view *view, void *context)
{
    struct cstack *cstack = context;
    waits_add_deadlocks(&cstack->waits, view);
    add_states(view);
    flat_add_tasks(view);
    TRY(add_profile(view, context));
    TRY(view_each_part(view, add_profile, context));
    return view_add_sections(view, SECTION_DETAILS);
}

/* Programs still find the usual tables. */
static struct error *add_snapshot(const struct view *view, void *context)
{
    struct cstack *cstack = context;
    struct document *document = view->document;
    waits_add_deadlocks(&cstack->waits, view);
    waits_add_snapshot(&cstack->waits, view);
    size_t first = document->tables.count;
    document->main_table = "stacks";
    flat_add_tasks(view);
    TRY(add_profile(view, context));
    for (size_t i = first; i < document->tables.count; i++)
        document->tables.items[i]->data_only = true;
    return nullptr;
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct cstack *cstack = state;
    const struct profile *profile = analysis->profile;
    waits_finish(&cstack->waits, analysis);
    AUTO_ARRAY series_array series = {};
    TRY(analysis_choose_series(analysis, CSTACK_NAME, &series)); /* refuses a wrong --event */
    series.items[0] = cstack->waits.wall;
    series.count = 1;
    bool is_snapshot = profile->runs.count == 2 && profile_fact(profile, 0, FACT_CSTACK_SNAPSHOT);
    return view_each_series(analysis, &series, nullptr, document,
                            is_snapshot ? add_snapshot : add_report, cstack);
}

static void deinit(void *state)
{
    waits_deinit(&((struct cstack *)state)->waits);
}

static const struct argp_option options[] = {
    {"prim-cutoff", KEY_PRIM_CUTOFF, "CUTOFF", 0,
     "Primitives, and their holders and waiters, in percent of the blocked time (default "
     "1,100,10)"},
    {},
};

static const struct report cstack_report = {
    .name = CSTACK_NAME,
    .summary = "Wall-clock time: where threads run and wait, on what, and who holds it",
    .description = "--sort-by takes seconds, running, ready, blocked or wait, among others. "
                   "--event off-cpu, blocked or on-cpu keeps only that time.",
    .examples = "  calrep cstack run.clt\n"
                "  calrep cstack --sort-by blocked --ignore '^epoll_wait$' run.clt\n"
                "  calrep cstack --thread all --percent-sample=threads run.clt\n"
                "  calrep export --event off-cpu -o off-cpu.svg run.clt\n",
    .flags = REPORT_GRAPH,
    .measurement = CSTACK_NAME,
    .argp = &(const struct argp){options, parse_option},
    .state_size = sizeof(struct cstack),
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, cstack_report);
