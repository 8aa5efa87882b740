#include "analyze/exact/counts.h"

enum {
    FUNCTIONS_SHOWN = 50 /* at least, of those that ran */
};

enum {
    MODULE_CALLS,
    MODULE_FUNCTIONS,
    MODULE_COUNTED,
    MODULE_CALLED,
    MODULE_WIDTH,
};

static void add_modules(const struct exact_counts *counts, const struct analysis *analysis,
                        struct document *document)
{
    AUTO(sums_deinit) struct sums modules = {MODULE_WIDTH};
    ARRAY_EACH (function, &counts->listed) {
        struct function_count count = exact_count_of(counts, *function);
        sums_add(&modules, profile_function(analysis->profile, *function)->module,
                 (uint64_t[]){count.obstacle ? 0 : count.calls, 1, !count.obstacle,
                              !count.obstacle && count.calls});
    }
    struct table *table = document_add_table(document, "modules", "Load Module Summary");
    TABLE_COLUMNS(table, {"calls", "Calls", COLUMN_INTEGER},
                  {"functions", "Functions", COLUMN_INTEGER},
                  {"counted", "Counted", COLUMN_INTEGER}, {"called", "Called", COLUMN_INTEGER},
                  {"module", "Module"}, {"path", "Path", .flags = COLUMN_DATA_ONLY});
    for (size_t i = 0; i < sums_count(&modules); i++) {
        const struct profile_module *module =
            profile_module(analysis->profile, modules.keys.items[i]);
        const int64_t *sums = (const int64_t *)sums_at(&modules, i);
        TABLE_ROW(table, integer_value(sums[MODULE_CALLS]), integer_value(sums[MODULE_FUNCTIONS]),
                  integer_value(sums[MODULE_COUNTED]), integer_value(sums[MODULE_CALLED]),
                  text_value(module->name), text_value(module->path))
            ->cost = (double)sums[MODULE_CALLS];
    }
    table_rank(table, (struct ranking){.columns = analysis->options->percent_columns});
}

static void add_functions(const struct exact_counts *counts, struct analysis *analysis,
                          const char *order_by, struct document *document)
{
    struct table *table = document_add_table(document, "functions", "Function Counts");
    TABLE_COLUMNS(table, {"calls", "Calls", COLUMN_INTEGER, COLUMN_COMPARED | COLUMN_EXACT},
                  {"not_counted", "Not Counted", .flags = COLUMN_DATA_ONLY});
    exact_add_name_columns(table, order_by);
    ARRAY_EACH (function, &counts->listed) {
        struct function_count count = exact_count_of(counts, *function);
        TABLE_ROW(table, count.obstacle ? UNAVAILABLE_VALUE : integer_value((int64_t)count.calls),
                  text_value(count.obstacle))
            ->cost = count.obstacle ? 0 : (double)count.calls;
        exact_set_names(table, analysis->profile, *function);
    }
    /* A function that ran once can matter as much as any, so more are shown than elsewhere. */
    struct cutoff cutoff = analysis->options->summary_cutoff;
    if (!cutoff.given) {
        size_t called = 0;
        ARRAY_EACH (row, &table->rows)
            called += row->cost > 0;
        cutoff.min_count = MIN(called, FUNCTIONS_SHOWN);
    }
    table_rank(table, (struct ranking){0, &cutoff, analysis->options->percent_columns, order_by});
    exact_add_sources(table, analysis);
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    const char *order_by;
    TRY(exact_choose_order(analysis->options, (const char *[]){"calls", "name", "address", nullptr},
                           &order_by));
    TRY(exact_counts_prepare(state, analysis));
    add_modules(state, analysis, document);
    add_functions(state, analysis, order_by, document);
    exact_add_gaps(state, analysis->profile, document);
    return nullptr;
}

static const struct report fcount_report = {
    .name = "fcount",
    .summary = "Exact number of calls of each function",
    .description = "Tail calls count; loops and inlined calls do not. The counts are sums over all "
                   "threads and processes.",
    .examples = "  calrec -m fcount -o run.clt ./app\n"
                "  calrep fcount --summary-cutoff 0 run.clt\n"
                "  calrep fcount --focus '^parse_' --format csv run.clt\n",
    .flags = REPORT_RANKED,
    .measurement = "fcount",
    .served_by = (const char *const[]){"cgprof", nullptr},
    .state_size = sizeof(struct exact_counts),
    .batch = exact_counts_take,
    .build = build,
    .deinit = exact_counts_deinit,
};
REGISTER(reports, fcount_report);
