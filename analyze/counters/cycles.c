/* The cycles report: a profile of cycles, and what each block of code took, from branch stacks. */
#include "analyze/counters/model/code_place.h"
#include "analyze/reports/flat.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

enum {
    BLOCK_RUNS,
    BLOCK_CYCLES,
    BLOCK_SUMS,
};

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    struct sums *blocks = state;
    struct profile *profile = analysis->profile;
    const uint64_t *const *columns = batch->columns;
    if (!trace_batch_is(&profile->tables, batch, TRACE_BRANCHES))
        return nullptr;
    blocks->width = BLOCK_SUMS;
    for (size_t row = 0; row < batch->rows; row++) {
        uint32_t end = profile->tables.stacks.items[columns[BRANCH_FROM][row]].frame;
        if (!columns[BRANCH_BLOCK][row] || !columns[BRANCH_CYCLES][row] ||
            !profile_keeps(profile, columns[BRANCH_TIME][row], columns[BRANCH_THREAD][row],
                           columns[BRANCH_FROM][row]))
            continue;
        size_t block = sums_row(blocks, map_pair(columns[BRANCH_BLOCK][row], end));
        sums_at(blocks, block)[BLOCK_RUNS]++;
        sums_at(blocks, block)[BLOCK_CYCLES] += columns[BRANCH_CYCLES][row];
    }
    return nullptr;
}

static void add_blocks(struct analysis *analysis, const struct sums *blocks,
                       struct document *document)
{
    struct profile *profile = analysis->profile;
    struct table *table = document_add_table(document, "blocks", "Cycles by Block");
    TABLE_COLUMNS(table, {"cycles", "Sampled\nCycles", COLUMN_INTEGER},
                  {"runs", "Sampled\nRuns", COLUMN_INTEGER},
                  {"cycles_per_run", "Cycles\nper Run", COLUMN_REAL},
                  {"last_address", "Last\nAddress", COLUMN_ADDRESS});
    code_place_add_columns(table);
    for (size_t i = 0; i < sums_count(blocks); i++) {
        const uint64_t *sums = sums_at(blocks, i);
        uint64_t key = blocks->keys.items[i];
        struct row *row =
            TABLE_ROW(table, integer_value((int64_t)sums[BLOCK_CYCLES]),
                      integer_value((int64_t)sums[BLOCK_RUNS]),
                      real_value((double)sums[BLOCK_CYCLES] / (double)sums[BLOCK_RUNS]),
                      integer_value((int64_t)trace_frame_address(&profile->tables, (uint32_t)key)));
        row->cost = (double)sums[BLOCK_CYCLES];
        code_place_fill(table, code_place_of(profile, (uint32_t)(key >> 32), document));
    }
    table_rank(table, (struct ranking){0, &analysis->options->summary_cutoff,
                                       analysis->options->percent_columns});
    table_add_note(table,
                   "A block runs from the target of one taken branch to the next taken branch.");
}

/* An import keeps its samples of cycles under fprof. */
static struct error *choose_series(const struct analysis *analysis, series_array *chosen)
{
    bool is_own = false;
    ARRAY_EACH (series, &analysis->profile->series)
        is_own |= text_equal((*series)->is.measurement, "cycles");
    if (is_own || analysis->options->event)
        return analysis_choose_series(analysis, is_own ? "cycles" : nullptr, chosen);
    ARRAY_EACH (series, &analysis->profile->series)
        if (strstr((*series)->is.event, "cycles") && !strstr((*series)->is.event, "stalled"))
            ARRAY_PUSH(chosen, *series);
    return nullptr;
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    AUTO_ARRAY series_array chosen = {};
    TRY(choose_series(analysis, &chosen));
    TRY(view_each_series(analysis, &chosen, nullptr, document, flat_build, nullptr));
    if (sums_count(state))
        add_blocks(analysis, state, document);
    else
        document_add_note(
            document,
            "No branch stacks with cycle counts were recorded, so there are no cycles by block.");
    return nullptr;
}

static void deinit(void *state)
{
    sums_deinit(state);
}

static const struct report cycles_report = {
    .name = "cycles",
    .summary = "Cycles by function, line and block, after the cycle breakdown",
    .flags = REPORT_FLAT,
    .measurement = "cycles",
    .state_size = sizeof(struct sums),
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, cycles_report);
