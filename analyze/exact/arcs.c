#include "analyze/exact/arcs.h"

#include <math.h>

/* A difference matters if it is this large in each of three ways. */
static constexpr double MIN_PERCENT_OF_RUN = 1.0;
static constexpr double MIN_PERCENT_OF_CALLEE = 10.0;
static constexpr double MIN_STANDARD_ERRORS = 3.0;

static void add_end_columns(struct table *table)
{
    TABLE_COLUMNS(table, {"caller", "Caller"}, {"callee", "Callee"},
                  {"caller_module", "Caller's Module", .flags = COLUMN_DATA_ONLY},
                  {"callee_module", "Callee's Module", .flags = COLUMN_DATA_ONLY});
}

/* They are the last four columns. */
static void set_ends(struct table *table, const struct profile *profile, uint64_t arc)
{
    const uint32_t ends[] = {arc >> 32, (uint32_t)arc};
    size_t row = table->rows.count - 1, first = table->columns.count - 4;
    table->rows.items[row].id = arc;
    for (size_t i = 0; i < LENGTH_OF(ends); i++) {
        table_set(table, row, first + i,
                  text_value(ends[i] ? profile_function(profile, ends[i])->name : "[unknown]"));
        table_set(table, row, first + 2 + i,
                  text_value(profile_function_module(profile, ends[i])->name));
    }
}

void arcs_add_calls(const struct view *view, const struct exact_counts *counts)
{
    struct table *table = document_add_table(view->document, "arcs", "Calls by Caller and Callee");
    TABLE_COLUMNS(table, {"calls", "Calls", COLUMN_INTEGER},
                  {"tail_calls", "As Tail\nCalls", COLUMN_INTEGER},
                  {"callee_percent", "% of Callee's\nCalls", COLUMN_PERCENT});
    add_end_columns(table);
    for (size_t i = 0; i < sums_count(&counts->made); i++) {
        uint64_t arc = counts->made.keys.items[i];
        const int64_t *sums = (const int64_t *)sums_at(&counts->made, i);
        struct function_count callee = exact_count_of(counts, (uint32_t)arc);
        if (!function_is_counted(callee))
            continue;
        TABLE_ROW(table, integer_value(sums[ARC_CALLS]), integer_value(sums[ARC_TAIL_CALLS]),
                  percent_value((double)sums[ARC_CALLS], (double)callee.calls))
            ->cost = (double)sums[ARC_CALLS];
        set_ends(table, view->profile, arc);
    }
    table_rank(table,
               (struct ranking){0, &view->options->summary_cutoff, view->options->percent_columns});
}

enum {
    SHARE_CALLS,
    SHARE_SAMPLES,
    SHARE_COST,
    SHARE_WIDTH,
};

/* By callee, over its callers. A function's calls of itself pass no cost on. */
static void sum_callers(const struct view *view, const struct exact_counts *counts,
                        const struct call_graph *graph, struct sums *arcs, struct sums *callees)
{
    for (size_t i = 0; i < sums_count(&counts->returning); i++) {
        uint64_t arc = counts->returning.keys.items[i];
        uint32_t caller = arc >> 32, callee = (uint32_t)arc;
        if (!caller || caller == callee || !function_is_counted(exact_count_of(counts, callee)))
            continue;
        const uint64_t *sampled = sums_find(&graph->arcs, arc);
        const uint64_t share[SHARE_WIDTH] = {sums_at(&counts->returning, i)[ARC_CALLS],
                                             sampled ? sampled[SUM_SAMPLES] : 0,
                                             sampled ? sampled[view->cost] : 0};
        sums_accumulate(sums_at(arcs, sums_row(arcs, arc)), share, SHARE_WIDTH);
        sums_accumulate(sums_at(callees, sums_row(callees, callee)), share, SHARE_WIDTH);
    }
}

void arcs_add_misleading(const struct view *view, const struct exact_counts *counts,
                         const struct call_graph *graph)
{
    AUTO(sums_deinit) struct sums arcs = {SHARE_WIDTH};
    AUTO(sums_deinit) struct sums callees = {SHARE_WIDTH};
    sum_callers(view, counts, graph, &arcs, &callees);
    struct table *table =
        document_add_table(view->document, "misleading_counts", "Where Call Counts Mislead");
    TABLE_COLUMNS(table, {"measured_percent", "% Total,\nMeasured", COLUMN_PERCENT},
                  {"by_calls_percent", "% Total, if\nShared by Calls", COLUMN_PERCENT},
                  {"calls", "Calls", COLUMN_INTEGER});
    add_end_columns(table);
    for (size_t i = 0; i < sums_count(&arcs); i++) {
        const uint64_t *own = sums_at(&arcs, i);
        const uint64_t *all = sums_find(&callees, (uint32_t)arcs.keys.items[i]);
        if (!all[SHARE_COST] || !all[SHARE_CALLS] || !all[SHARE_SAMPLES])
            continue;
        double by_calls = (double)own[SHARE_CALLS] / (double)all[SHARE_CALLS];
        double measured = (double)own[SHARE_COST] / (double)all[SHARE_COST];
        double gap = fabs(measured - by_calls),
               of_run = 100 * (double)all[SHARE_COST] / view->whole;
        double middle = (measured + by_calls) / 2;
        if (gap * of_run < MIN_PERCENT_OF_RUN || 100 * gap < MIN_PERCENT_OF_CALLEE ||
            gap < MIN_STANDARD_ERRORS * sqrt(middle * (1 - middle) / (double)all[SHARE_SAMPLES]))
            continue;
        TABLE_ROW(table, real_value(measured * of_run), real_value(by_calls * of_run),
                  integer_value((int64_t)own[SHARE_CALLS]))
            ->cost = gap * of_run;
        set_ends(table, view->profile, arcs.keys.items[i]);
    }
    table_sort(table, nullptr);
    table->data_only = !table->rows.count;
    table_add_note(table,
                   "[Sharing these callees' time by call counts, as gprof does, would be wrong]");
    table_add_note(table, "[Every other table uses the measured figure]");
}
