#include "analyze/model/series.h"

#include "analyze/model/filter.h"
#include "analyze/model/functions.h"
#include "common/text.h"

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
    free(series);
}

static uint64_t cell_key(const struct series *series, uint32_t thread, uint32_t stack)
{
    return map_pair(series->profile->options.by_thread ? thread : 0, stack);
}

void series_add_cell(struct series *series, uint32_t thread, uint32_t stack, const uint64_t *values)
{
    sums_add(&series->cells, cell_key(series, thread, stack), values);
    sums_add(&series->threads, thread, values);
    sums_accumulate(series->total, values, series->is.width);
}

bool series_add(struct series *series, uint64_t time_ns, uint32_t trace_thread, uint32_t stack,
                const uint64_t *values)
{
    struct profile *profile = series->profile;
    uint32_t thread = profile_thread_of(profile, trace_thread);
    enum filter_verdict verdict = filter_judge(profile->filter, time_ns, thread, stack);
    series->recorded_samples += values[SUM_SAMPLES];
    series->recorded_weight += values[SUM_WEIGHT];
    if (verdict == FILTER_KEEP)
        series_add_cell(series, thread, stack, values);
    else if (verdict == FILTER_OTHER_THREAD)
        sums_add(&series->other_threads, thread, values);
    return verdict == FILTER_KEEP;
}

/* With a million stacks, each sample misses the cache twice: in the map, then in the sums. */
static void prefetch(const struct series *series, const struct trace_batch *batch, size_t row)
{
    enum {
        AHEAD = 12
    };
    const uint64_t *threads = batch->columns[TRACE_SAMPLE_THREAD];
    const uint64_t *stacks = batch->columns[TRACE_SAMPLE_STACK];
    size_t near = row + AHEAD, far = near + AHEAD;
    if (far >= batch->rows)
        return;
    const struct profile *profile = series->profile;
    map_prefetch(&series->cells.rows,
                 cell_key(series, profile_thread_of(profile, threads[far]), stacks[far]));
    __builtin_prefetch(sums_find(
        &series->cells, cell_key(series, profile_thread_of(profile, threads[near]), stacks[near])));
}

void series_add_batch(struct series *series, const struct trace_batch *batch)
{
    const uint64_t *const *columns = batch->columns;
    const uint64_t *counts = trace_batch_column(batch, SERIES_COUNT_COLUMN);
    bool is_large = series_cell_count(series) > 16 * KIB;
    for (size_t row = 0; row < batch->rows; row++) {
        if (is_large)
            prefetch(series, batch, row);
        series_add(
            series, columns[TRACE_SAMPLE_TIME][row], columns[TRACE_SAMPLE_THREAD][row],
            columns[TRACE_SAMPLE_STACK][row],
            (uint64_t[SUM_OWN]){counts ? counts[row] : 1, columns[TRACE_SAMPLE_WEIGHT][row]});
    }
}

void series_finish(struct series *series)
{
    if (!series->profile->options.filter.skip.count)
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
    for (size_t cell = 0; cell < series_cell_count(series); cell++)
        sums_add(frames, stacks[series_cell_stack(series, cell)].frame,
                 series_cell_sums(series, cell));
    return frames;
}

void series_sum_by_function(const struct series *series, bool inlines, struct sums *sums)
{
    const struct sums *frames = series_by_leaf_frame(series);
    sums->width = series->is.width;
    for (size_t i = 0; i < sums_count(frames); i++)
        sums_add(sums, profile_leaf_function(series->profile, frames->keys.items[i], inlines),
                 sums_at(frames, i));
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

void series_split(const struct series *series, const uint32_t *group_of_thread,
                  void (*visit)(void *context, uint32_t group, const struct series *part),
                  void *context)
{
    AUTO_ARRAY ARRAY(struct group) groups = {0};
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
            struct series *part = series_new(series->profile, series->is);
            part->period = series->period;
            ARRAY_EACH (cell, &group->cells)
                series_add_cell(part, series_cell_thread(series, *cell),
                                series_cell_stack(series, *cell), series_cell_sums(series, *cell));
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
