#include "analyze/model/series.h"

#include "analyze/model/filters/filter.h"
#include "analyze/model/functions.h"
#include "analyze/model/wall_row.h"
#include "common/text/text.h"
#include "format/streams/cstack.h"

enum {
    BLOCK_ROWS = 512,
    LOOK_AHEAD = 16,
};

static const struct metric time_metrics[] = {
    {{"samples", "Samples", COLUMN_INTEGER}, SUM_SAMPLES},
    {{"seconds", "Seconds", COLUMN_SECONDS, COLUMN_OPTIONAL}, SUM_WEIGHT, .scale = 1e-9},
};
static const struct metric event_metrics[] = {
    {{"samples", "Samples", COLUMN_INTEGER}, SUM_SAMPLES},
    {{"events", "Events", COLUMN_INTEGER}, SUM_WEIGHT},
};

static struct series *series_new(struct profile *profile, struct series_type type)
{
    struct series *series = NEW(struct series);
    type.width = MAX(type.width, (size_t)SUM_OWN);
    if (!type.metrics) {
        bool is_time = type.unit && text_equal(type.unit, TRACE_UNIT_NANOSECONDS);
        type.metrics = is_time ? time_metrics : event_metrics;
        type.metric_count = LENGTH_OF(time_metrics);
    }
    series->is = type;
    series->profile = profile;
    series->leaf_frames = NEW(struct sums);
    series->cells.width = series->threads.width = series->other_threads.width = type.width;
    return series;
}

struct series *series_create(struct profile *profile, struct series_type type)
{
    struct series *series = series_new(profile, type);
    ARRAY_PUSH(&profile->owned_series, series);
    return series;
}

void series_destroy(struct series *series)
{
    sums_deinit(&series->cells);
    sums_deinit(&series->threads);
    sums_deinit(&series->other_threads);
    sums_deinit(series->leaf_frames);
    free(series->leaf_frames);
    free(series->waiting_keys.items);
    free(series->waiting_values.items);
    free(series);
}

static uint64_t cell_key(const struct series *series, uint32_t thread, uint32_t stack)
{
    return map_pair(series->profile->options.by_thread ? thread : 0, stack);
}

static void add_to_totals(struct series *series, uint32_t thread, const uint64_t *values)
{
    sums_add(&series->threads, thread, values);
    sums_accumulate(series->total, values, series->is.width);
}

static void add_waiting(struct series *series)
{
    sums_add_many(&series->cells, series->waiting_keys.items, series->waiting_values.items,
                  series->waiting_keys.count);
    series->waiting_keys.count = series->waiting_values.count = 0;
}

static bool passes(struct series *series, uint64_t time_ns, uint32_t thread, uint32_t stack,
                   const uint64_t *values)
{
    enum filter_verdict verdict = filter_judge(series->profile->filter, time_ns, thread, stack);
    if (verdict == FILTER_OTHER_THREAD)
        sums_add(&series->other_threads, thread, values);
    return verdict == FILTER_KEEP;
}

bool series_add(struct series *series, uint64_t time_ns, uint32_t trace_thread, uint32_t stack,
                const uint64_t *values)
{
    uint32_t thread = profile_thread_of(series->profile, trace_thread);
    series->recorded_samples += values[SUM_SAMPLES];
    series->recorded_weight += values[SUM_WEIGHT];
    if (!passes(series, time_ns, thread, stack, values))
        return false;
    add_to_totals(series, thread, values);
    ARRAY_PUSH(&series->waiting_keys, cell_key(series, thread, stack));
    ARRAY_APPEND(&series->waiting_values, values, series->is.width);
    if (series->waiting_keys.count == BLOCK_ROWS)
        add_waiting(series);
    return true;
}

/*
 * Samples that passed the filters. Its fixed width makes reading a tenth quicker than series_add.
 */
struct block {
    size_t count;
    uint64_t threads[BLOCK_ROWS], cells[BLOCK_ROWS];
    uint64_t values[BLOCK_ROWS][SUM_OWN];
};

static void filter_block(struct series *series, const struct trace_batch *batch, size_t first,
                         const uint64_t *counts, struct block *block)
{
    struct profile *profile = series->profile;
    const uint64_t *times = batch->columns[TRACE_SAMPLE_TIME],
                   *threads = batch->columns[TRACE_SAMPLE_THREAD],
                   *stacks = batch->columns[TRACE_SAMPLE_STACK],
                   *weights = batch->columns[TRACE_SAMPLE_WEIGHT];
    bool is_filtered = profile_is_filtered(profile);
    uint64_t samples = 0, weight = 0;
    size_t kept = 0, end = MIN(batch->rows, first + BLOCK_ROWS);
    filter_prefetch(profile->filter, stacks + first, end - first);
    for (size_t row = first; row < end; row++) {
        uint32_t thread = profile_thread_of(profile, threads[row]);
        uint64_t *values = block->values[kept];
        samples += values[SUM_SAMPLES] = counts ? counts[row] : 1;
        weight += values[SUM_WEIGHT] = weights[row];
        block->threads[kept] = thread;
        block->cells[kept] = cell_key(series, thread, stacks[row]);
        kept += !is_filtered || passes(series, times[row], thread, stacks[row], values);
    }
    block->count = kept;
    series->recorded_samples += samples;
    series->recorded_weight += weight;
}

static void add_cut_rows(struct series *series, const struct trace_batch *batch)
{
    uint64_t row[TRACE_MAX_COLUMNS];
    for (size_t at = 0; at < batch->rows; at++) {
        wall_row_read(series->profile, batch, at, row);
        series_add(series, row[TRACE_SAMPLE_TIME], row[TRACE_SAMPLE_THREAD],
                   row[TRACE_SAMPLE_STACK],
                   (uint64_t[SUM_OWN]){row[CSTACK_SAMPLES], row[TRACE_SAMPLE_WEIGHT]});
        series->recorded_samples += batch->columns[CSTACK_SAMPLES][at] - row[CSTACK_SAMPLES];
        series->recorded_weight +=
            batch->columns[TRACE_SAMPLE_WEIGHT][at] - row[TRACE_SAMPLE_WEIGHT];
    }
}

void series_add_batch(struct series *series, const struct trace_batch *batch)
{
    const struct filter_options *filter = &series->profile->options.filter;
    if ((filter->from_ns || filter->to_ns) &&
        trace_batch_is(&series->profile->tables, batch, TRACE_CSTACK)) {
        add_cut_rows(series, batch);
        return;
    }
    const uint64_t *counts = trace_batch_column(batch, SERIES_COUNT_COLUMN);
    struct block block;
    for (size_t first = 0; first < batch->rows; first += BLOCK_ROWS) {
        filter_block(series, batch, first, counts, &block);
        sums_add_many(&series->cells, block.cells, block.values[0], block.count);
        uint64_t total[SUM_OWN] = {};
        for (size_t i = 0; i < block.count; i++) {
            size_t row = sums_row(&series->threads, block.threads[i]);
            sums_accumulate(sums_at(&series->threads, row), block.values[i], SUM_OWN);
            sums_accumulate(total, block.values[i], SUM_OWN);
        }
        sums_accumulate(series->total, total, SUM_OWN);
    }
}

void series_finish(struct series *series)
{
    add_waiting(series);
    sums_drop_index(&series->cells);
    if (!profile_reshapes_stacks(series->profile))
        return;
    struct sums cells = {series->is.width};
    for (size_t cell = 0; cell < series_cell_count(series); cell++) {
        uint32_t stack = profile_shown_stack(series->profile, series_cell_stack(series, cell));
        sums_add(&cells, map_pair(series_cell_thread(series, cell), stack),
                 series_cell_sums(series, cell));
    }
    sums_deinit(&series->cells);
    series->cells = cells;
}

const struct sums *series_by_leaf_frame(const struct series *series)
{
    const struct trace_stack *stacks = series->profile->tables.stacks.items;
    struct sums *frames = series->leaf_frames;
    if (frames->width)
        return frames;
    frames->width = series->is.width;
    sums_expect(frames, series->profile->tables.frames.count, series_cell_count(series));
    for (size_t first = 0; first < series_cell_count(series); first += BLOCK_ROWS) {
        uint64_t leaves[BLOCK_ROWS];
        size_t count = MIN(series_cell_count(series) - first, BLOCK_ROWS);
        for (size_t i = 0; i < count; i++)
            leaves[i] = stacks[series_cell_stack(series, first + i)].frame;
        sums_add_many(frames, leaves, series_cell_sums(series, first), count);
    }
    return frames;
}

void series_sum_by_function(const struct series *series, bool inlines, struct sums *sums)
{
    const struct sums *frames = series_by_leaf_frame(series);
    sums->width = series->is.width;
    sums_expect(sums, profile_function_count(series->profile), sums_count(frames));
    for (size_t i = 0; i < sums_count(frames); i++) {
        if (i + LOOK_AHEAD < sums_count(frames))
            function_index_prefetch(series->profile, frames->keys.items[i + LOOK_AHEAD]);
        sums_add(sums, profile_leaf_function(series->profile, frames->keys.items[i], inlines),
                 sums_at(frames, i));
    }
}

struct group {
    uint32_t number;
    uint64_t cost;
    u32_array cells;
};

static int compare_groups(const void *first, const void *second)
{
    const struct group *a = first, *b = second;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->number, b->number);
}

/* Cells are distinct already, so the part needs no index of them. */
static struct series *part_of(const struct series *series, const u32_array *cells)
{
    struct series *part = series_new(series->profile, series->is);
    size_t width = series->is.width;
    part->period = series->period;
    ARRAY_EXTEND(&part->cells.keys, cells->count);
    ARRAY_EXTEND(&part->cells.values, cells->count * width);
    for (size_t i = 0; i < cells->count; i++) {
        if (i + LOOK_AHEAD < cells->count) {
            __builtin_prefetch(&series->cells.keys.items[cells->items[i + LOOK_AHEAD]]);
            __builtin_prefetch(series_cell_sums(series, cells->items[i + LOOK_AHEAD]));
        }
        const uint64_t *values = series_cell_sums(series, cells->items[i]);
        part->cells.keys.items[i] = series->cells.keys.items[cells->items[i]];
        sums_accumulate(sums_at(&part->cells, i), values, width);
        add_to_totals(part, series_cell_thread(part, i), values);
    }
    return part;
}

void series_split(const struct series *series, const uint32_t *group_of_thread,
                  void (*visit)(void *context, uint32_t group, const struct series *part),
                  void *context)
{
    AUTO_ARRAY ARRAY(struct group) groups = {};
    for (size_t cell = 0; cell < series_cell_count(series); cell++) {
        uint32_t number = group_of_thread[series_cell_thread(series, cell)];
        ARRAY_EXTEND(&groups, number + 1);
        struct group *group = &groups.items[number];
        group->number = number;
        group->cost += series_cell_sums(series, cell)[series->is.cost];
        ARRAY_PUSH(&group->cells, cell);
    }
    ARRAY_SORT(&groups, compare_groups);
    ARRAY_EACH (group, &groups) {
        if (group->number) {
            struct series *part = part_of(series, &group->cells);
            visit(context, group->number, part);
            series_destroy(part);
        }
        free(group->cells.items);
    }
}

struct value metric_value(const struct metric *metric, const uint64_t *sums)
{
    if (!metric->is_ratio && !metric->scale)
        return integer_value((int64_t)MIN(sums[metric->sum], (uint64_t)INT64_MAX));
    double value = (double)sums[metric->sum] * (metric->scale ? metric->scale : 1);
    return real_value(metric->is_ratio ? value / (double)sums[metric->per] : value);
}
