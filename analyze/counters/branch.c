/* The branch report: mispredictions by function, and each branch's outcomes from branch stacks. */
#include "analyze/counters/model/code_place.h"
#include "analyze/reports/flat.h"
#include "common/containers/sorted.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

enum {
    SUM_MISPREDICTED = SUM_OWN,
    SUM_JUDGED, /* some CPUs do not tell whether a branch was predicted */
    SUM_COUNT,
};

static const struct metric stack_metrics[] = {
    {{"samples", "Sampled\nTaken", COLUMN_INTEGER}, SUM_SAMPLES},
    {{"mispredicts", "Mispre-\ndicted", COLUMN_INTEGER}, SUM_MISPREDICTED},
    {{"mispredict_percent", "% Mispre-\ndicted", COLUMN_PERCENT},
     SUM_MISPREDICTED,
     true,
     SUM_JUDGED,
     100},
};
static const struct metric event_metrics[] = {
    {{"samples", "Sampled\nMispredicts", COLUMN_INTEGER}, SUM_SAMPLES},
    {{"mispredicts", "Estimated\nMispredicts", COLUMN_INTEGER}, SUM_WEIGHT},
};

struct branch_report {
    struct series *taken;
    struct sums branches; /* by the frames of the branch and its target */
    struct sums blocks;   /* how often the code between two frames ran straight through */
};

/* From this address on, so many more of the blocks run. */
struct block_edge {
    uint32_t module;
    uint64_t address;
    int64_t change;
};
typedef ARRAY(struct block_edge) edge_array;

static struct error *start(struct analysis *analysis, void *state)
{
    struct branch_report *branch = state;
    branch->taken = series_create(
        analysis->profile,
        (struct series_type){"branches", "branch", "branch stacks", TRACE_UNIT_EVENTS, SUM_COUNT,
                             SUM_MISPREDICTED, stack_metrics, LENGTH_OF(stack_metrics)});
    branch->branches.width = SUM_COUNT;
    branch->blocks.width = 1;
    return nullptr;
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    struct branch_report *branch = state;
    const struct trace_tables *tables = &analysis->profile->tables;
    const uint64_t *const *columns = batch->columns;
    if (!trace_batch_is(tables, batch, TRACE_BRANCHES))
        return nullptr;
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t outcome = columns[BRANCH_OUTCOME][row];
        uint64_t values[SUM_COUNT] = {1, 1, outcome == BRANCH_MISPREDICTED,
                                      outcome != BRANCH_OUTCOME_UNKNOWN};
        uint32_t from = tables->stacks.items[columns[BRANCH_FROM][row]].frame;
        if (!series_add(branch->taken, columns[BRANCH_TIME][row], columns[BRANCH_THREAD][row],
                        columns[BRANCH_FROM][row], values))
            continue;
        sums_add(&branch->branches, map_pair(from, columns[BRANCH_TO][row]), values);
        if (columns[BRANCH_BLOCK][row])
            sums_add(&branch->blocks, map_pair(columns[BRANCH_BLOCK][row], from), values);
    }
    return nullptr;
}

static struct block_edge edge_at(const struct trace_tables *tables, uint32_t frame, int64_t change)
{
    return (struct block_edge){trace_frame_symbol(tables, frame)->module,
                               trace_frame_address(tables, frame), change};
}

static int compare_edges(const void *first, const void *second)
{
    const struct block_edge *a = first, *b = second;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->address, b->address);
}

/* In order, each with the sum of the changes so far. */
static edge_array running_blocks(const struct branch_report *branch,
                                 const struct trace_tables *tables)
{
    edge_array edges = {};
    for (size_t i = 0; i < sums_count(&branch->blocks); i++) {
        uint64_t key = branch->blocks.keys.items[i];
        int64_t runs = (int64_t)(*sums_at(&branch->blocks, i) & UINT32_MAX);
        struct block_edge first = edge_at(tables, (uint32_t)(key >> 32), runs);
        struct block_edge last = edge_at(tables, (uint32_t)key, -runs);
        if (first.module == last.module && first.address < last.address) {
            ARRAY_PUSH(&edges, first);
            ARRAY_PUSH(&edges, last);
        }
    }
    ARRAY_SORT(&edges, compare_edges);
    for (size_t i = 1; i < edges.count; i++)
        edges.items[i].change += edges.items[i - 1].change;
    return edges;
}

/* A stack holds only taken branches; one inside a block that ran straight through was not taken. */
static int64_t times_not_taken(const edge_array *edges, struct block_edge place)
{
    size_t before =
        PARTITION_POINT(edges->count, at, compare_edges(&edges->items[at], &place) <= 0);
    return before ? edges->items[before - 1].change : 0;
}

static void add_branches(const struct view *view, const struct branch_report *branch)
{
    struct profile *profile = view->profile;
    AUTO_ARRAY edge_array edges = running_blocks(branch, &profile->tables);
    struct table *table = view_add_table(view, "branches", "Branches");
    TABLE_COLUMNS(table, {"not_taken", "Not\nTaken", COLUMN_INTEGER}, {"target", "Target"});
    code_place_add_columns(table);
    for (size_t i = 0; i < sums_count(&branch->branches); i++) {
        uint64_t key = branch->branches.keys.items[i];
        uint32_t from = (uint32_t)(key >> 32);
        VIEW_ROW(view, table, i, sums_at(&branch->branches, i),
                 edges.count
                     ? integer_value(times_not_taken(&edges, edge_at(&profile->tables, from, 0)))
                     : UNAVAILABLE_VALUE,
                 text_value(code_place_text(profile, (uint32_t)key, view->document)));
        code_place_fill(table, code_place_of(profile, from, view->document));
    }
    view_rank(view, table, &view->options->summary_cutoff);
    table_add_note(table, "A branch stack shows a misprediction only where the branch was taken.");
}

static struct error *choose_event_series(struct analysis *analysis, series_array *chosen)
{
    bool has_event = false;
    ARRAY_EACH (series, &analysis->profile->series)
        has_event |= text_equal((*series)->is.name, "branch");
    if (!has_event)
        return nullptr;
    AUTO_ARRAY series_array recorded = {};
    TRY(analysis_choose_series(analysis, "branch", &recorded));
    ARRAY_EACH (series, &recorded) {
        if (text_equal((*series)->is.name, STREAM_BRANCH_STACKS))
            continue;
        (*series)->is.metrics = event_metrics;
        (*series)->is.metric_count = LENGTH_OF(event_metrics);
        ARRAY_PUSH(chosen, *series);
    }
    return nullptr;
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct branch_report *branch = state;
    struct series *taken = branch->taken;
    if (taken->recorded_samples && !taken->total[SUM_JUDGED]) {
        taken->is.cost = SUM_SAMPLES;
        taken->is.metric_count = 1;
        document_add_note(document,
                          "These branch stacks do not tell which branches were mispredicted.");
    }
    AUTO_ARRAY series_array chosen = {};
    TRY(choose_event_series(analysis, &chosen));
    if (!chosen.count)
        ARRAY_PUSH(&chosen, taken);
    TRY(view_each_series(analysis, &chosen, nullptr, document, flat_build, nullptr));
    if (!taken->recorded_samples) {
        document_add_note(
            document, "No branch stacks were recorded, so there are no outcomes for each branch.");
        return nullptr;
    }
    struct view view;
    TRY(view_init(&view, analysis, taken, nullptr, document));
    add_branches(&view, branch);
    return nullptr;
}

static void deinit(void *state)
{
    struct branch_report *branch = state;
    sums_deinit(&branch->branches);
    sums_deinit(&branch->blocks);
}

static const struct report branch_report = {
    .name = "branch",
    .summary = "Branch mispredictions by function, line and branch",
    .flags = REPORT_FLAT,
    .measurement = "branch",
    .state_size = sizeof(struct branch_report),
    .start = start,
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, branch_report);
