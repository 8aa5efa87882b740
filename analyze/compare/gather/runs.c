#include "analyze/compare/gather/runs.h"

#include "analyze/model/wall_row.h"
#include "common/containers/sorted.h"
#include "common/text/text.h"
#include "format/streams/cstack.h"

enum {
    /* Blocks double in length whenever time outgrows them, so a run ends with 16 to 32. */
    BLOCK_BITS = 5,
    MAX_BLOCKS = 1 << BLOCK_BITS,
    FIRST_BLOCK_SHIFT = 20,
    LOOK_AHEAD = 16,
};

static const char *plain_event(const struct series *series)
{
    return text_equal(series->is.event, "task-clock") ? "cpu-clock" : series->is.event;
}

/* The first series of the profile that measures the same. */
static struct series *like_series(struct series *series)
{
    ARRAY_EACH (other, &series->profile->series)
        if ((*other)->is.name == series->is.name && (*other)->is.unit == series->is.unit &&
            text_equal(plain_event(*other), plain_event(series)))
            return *other;
    return series;
}

struct error *runs_wanted_series(const struct analysis *analysis, series_array *wanted)
{
    AUTO_ARRAY series_array named = {};
    if (analysis->options->event)
        TRY(analysis_choose_series(analysis, nullptr, &named));
    ARRAY_EACH (series, &named)
        *series = like_series(*series);
    ARRAY_EACH (series, &analysis->profile->series) {
        bool is_named = !named.count;
        ARRAY_EACH (other, &named)
            is_named |= *other == *series;
        if (is_named && like_series(*series) == *series)
            ARRAY_PUSH(wanted, *series);
    }
    return nullptr;
}

struct run_part *run_part_of(const struct compared_run *run, const struct series *series)
{
    ARRAY_EACH (part, &run->parts)
        if (part->series == series)
            return part;
    return nullptr;
}

uint64_t run_start(const struct runs *runs, const struct compared_run *run)
{
    const char *start = run_fact(runs, run, FACT_START);
    return start ? strtoull(start, nullptr, 10) + (run->samples ? run->first_ns : 0) : 0;
}

static struct run_part *part_of_stream(const struct runs *runs, struct compared_run *run,
                                       uint32_t stream)
{
    const struct series *series = like_series(profile_series_of(runs->profile, stream));
    if (!run_part_of(run, series))
        ARRAY_PUSH(&run->parts, {series, runs->profile->tables.streams.items[stream].period,
                                 .block_shift = FIRST_BLOCK_SHIFT});
    return run_part_of(run, series);
}

static uint64_t key_of(const struct run_cell *cell)
{
    return map_pair(cell->thread, cell->stack);
}

/* Samples come in about the order of time, so only the latest cell of a key is worth finding. */
static void add_cell(struct run_part *part, const struct run_cell *cell)
{
    uint32_t *position = map_entry(&part->latest_cells, key_of(cell));
    if (*position && part->cells.items[*position - 1].block == cell->block) {
        amount_add(&part->cells.items[*position - 1].amount, &cell->amount);
        return;
    }
    ARRAY_PUSH(&part->cells, *cell);
    *position = part->cells.count;
}

/* `cells` may lie among the part's own, at or past their end. Their cache misses overlap. */
static void add_cells(struct run_part *part, const struct run_cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOK_AHEAD < count) {
            map_prefetch(&part->latest_cells, key_of(&cells[i + 2 * LOOK_AHEAD]));
            uint32_t position = map_get(&part->latest_cells, key_of(&cells[i + LOOK_AHEAD]));
            if (position)
                __builtin_prefetch(&part->cells.items[position - 1]);
        }
        add_cell(part, &cells[i]);
    }
}

static void lengthen_blocks(struct run_part *part, unsigned doublings)
{
    part->block_shift = MIN(part->block_shift + doublings, 63U);
    map_clear(&part->latest_cells);
    ARRAY_EACH (cell, &part->cells)
        cell->block >>= MIN(doublings, BLOCK_BITS);
    add_cells(part, part->cells.items, TAKE_LEAVING(part->cells.count, 0));
}

/* 0 where the runs keep no blocks. */
static uint64_t offset_of(const struct runs *runs, uint64_t time_ns)
{
    return runs->closed ? 0 : minus_or_zero(time_ns, runs->profile->options.filter.from_ns);
}

static void note_kernel_frames(struct runs *runs)
{
    const struct trace_tables *tables = &runs->profile->tables;
    for (uint32_t frame = runs->is_kernel_frame.count; frame < tables->frames.count; frame++)
        ARRAY_PUSH(&runs->is_kernel_frame,
                   trace_frame_module(tables, frame)->kind == TRACE_MODULE_KERNEL);
}

static struct amount amount_of_sample(uint64_t weight, uint64_t period, bool is_systems)
{
    /* A row that weighs more than the period stands for that many samples. */
    double each = (double)(period ? MIN(weight, period) : weight);
    return (struct amount){(double)weight, (double)weight * each, is_systems ? (double)weight : 0,
                           each ? (double)weight / each : 1};
}

/* Into `kept`, and `kept_times`: the rows that pass the filters. */
static void keep_samples(struct runs *runs, const struct trace_batch *batch, uint64_t period)
{
    struct profile *profile = runs->profile;
    const struct trace_stack *stacks = profile->tables.stacks.items;
    const uint64_t *const *columns = batch->columns;
    bool is_filtered = profile_is_filtered(profile);
    bool is_wall_time = trace_batch_is(&profile->tables, batch, TRACE_CSTACK);
    note_kernel_frames(runs);
    runs->kept.count = runs->kept_times.count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        if (row + LOOK_AHEAD < batch->rows)
            __builtin_prefetch(&stacks[columns[TRACE_SAMPLE_STACK][row + LOOK_AHEAD]]);
        uint64_t time = columns[TRACE_SAMPLE_TIME][row], weight = columns[TRACE_SAMPLE_WEIGHT][row];
        if (is_wall_time && is_filtered)
            wall_row_cut(profile, &time, &weight);
        uint32_t thread = columns[TRACE_SAMPLE_THREAD][row],
                 stack = columns[TRACE_SAMPLE_STACK][row];
        if (is_filtered && !profile_keeps(profile, time, thread, stack))
            continue;
        bool is_systems = is_wall_time ? columns[CSTACK_STATE][row] == WALL_READY
                                       : runs->is_kernel_frame.items[stacks[stack].frame];
        ARRAY_PUSH(&runs->kept_times, time);
        ARRAY_PUSH(&runs->kept, {.thread = profile_thread_of(profile, thread),
                                 stack,
                                 .amount = amount_of_sample(weight, period, is_systems)});
    }
}

static void add_kept(struct runs *runs, struct run_part *part)
{
    uint64_t latest = 0;
    ARRAY_EACH (time, &runs->kept_times)
        latest = MAX(latest, offset_of(runs, *time));
    unsigned doublings = 0;
    while (latest >> (part->block_shift + doublings) >= MAX_BLOCKS)
        doublings++;
    if (doublings)
        lengthen_blocks(part, doublings);
    for (size_t i = 0; i < runs->kept.count; i++) {
        struct run_cell *cell = &runs->kept.items[i];
        cell->block = offset_of(runs, runs->kept_times.items[i]) >> part->block_shift;
        part->has_blocks |= cell->block;
        amount_add(&part->total, &cell->amount);
    }
    add_cells(part, runs->kept.items, runs->kept.count);
}

static void take_samples(struct runs *runs, struct compared_run *run,
                         const struct trace_batch *batch)
{
    const uint64_t *times = batch->columns[TRACE_SAMPLE_TIME];
    const uint64_t *counts = trace_batch_column(batch, "samples:number");
    for (size_t row = 0; row < batch->rows; row++) {
        run->samples += counts ? (double)counts[row] : 1;
        run->first_ns = MIN(run->first_ns, times[row]);
        run->last_ns = MAX(run->last_ns, times[row]);
    }
    struct run_part *part = part_of_stream(runs, run, batch->stream);
    keep_samples(runs, batch, part->period);
    add_kept(runs, part);
}

/* The profile's totals would count a run twice that is on both sides. */
static void take_totals(const struct runs *runs, struct compared_run *run,
                        const struct trace_batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        const char *name = profile_text(runs->profile, batch->columns[0][row]);
        uint64_t amount = batch->columns[1][row];
        if (text_equal(name, TOTAL_REAL_NS))
            run->real_ns += amount;
        else if (text_equal(name, TOTAL_CPU_NS))
            run->cpu_seconds += (double)amount / 1e9;
        else if (text_equal(name, TOTAL_INVOLUNTARY_SWITCHES))
            run->preemptions = fmax(run->preemptions, 0) + (double)amount;
        else if (text_equal(name, TOTAL_LOST_SAMPLES))
            run->lost_samples += (double)amount;
    }
}

static void take_facts(const struct runs *runs, struct compared_run *run,
                       const struct trace_batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        const char *key = profile_text(runs->profile, batch->columns[0][row]);
        const char *value = profile_text(runs->profile, batch->columns[1][row]);
        /* An import does not know how its target ended. */
        run->has_ending |= text_equal(key, FACT_ENDING) ||
                           (text_equal(key, FACT_SCOPE) && text_equal(value, "import"));
        if (text_equal(key, FACT_SEGMENT))
            ARRAY_PUSH(&run->segments, strtoul(value, nullptr, 10));
    }
}

static int compare_numbers(const void *first, const void *second)
{
    return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

bool run_lacks_segments(const struct compared_run *run)
{
    return run->segments.count && (!run->has_ending || run->segments.items[0] > 1 ||
                                   ARRAY_LAST(&run->segments) > run->segments.count);
}

bool run_is_window_by_nature(const struct runs *runs, const struct compared_run *run)
{
    const char *scope = run_fact(runs, run, FACT_SCOPE), *ending = run_fact(runs, run, FACT_ENDING);
    if (scope && (text_equal(scope, "attach") || text_equal(scope, "system")))
        return true;
    return (ending && !text_starts_with(ending, "exit") && !text_starts_with(ending, "signal") &&
            !text_ends_with(ending, "ended")) ||
           runs->profile->traces.items[run->trace].health.cut_short;
}

static bool is_window(const struct runs *runs, const struct compared_run *run)
{
    return run_is_window_by_nature(runs, run) || run_lacks_segments(run);
}

static double seconds_of(const struct runs *runs, const struct compared_run *run)
{
    const struct filter_options *filter = &runs->profile->options.filter;
    uint64_t sampled_ns = minus_or_zero(run->last_ns, run->first_ns);
    uint64_t length_ns = run->real_ns ? run->real_ns : sampled_ns;
    if (!filter->from_ns && !filter->to_ns)
        return (double)length_ns / 1e9;
    bool is_later_piece = run->segments.count && run->segments.items[0] > 1;
    if (is_later_piece && !run->samples)
        return 0;
    uint64_t start_ns = is_later_piece ? run->first_ns : 0;
    uint64_t end_ns =
        MIN(MAX(start_ns + length_ns, run->last_ns), filter->to_ns ? filter->to_ns : UINT64_MAX);
    return (double)minus_or_zero(end_ns, MAX(start_ns, filter->from_ns)) / 1e9;
}

/* By block, and then by stack, so that those who walk the stacks go through memory in order. */
static void sort_cells(struct run_part *part)
{
    size_t count = part->cells.count;
    const struct run_cell *cells = part->cells.items;
    AUTO_FREE struct span *order = NEW_N(struct span, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct span){map_pair(cells[i].block, cells[i].stack), .value = i};
    spans_sort(order, count);
    struct run_cell *sorted = NEW_N(struct run_cell, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = cells[order[i].value];
    free(TAKE_LEAVING(part->cells.items, sorted));
    part->cells.capacity = count;
}

static void close_part(struct run_part *part, bool keeps_blocks)
{
    if (!keeps_blocks && TAKE_LEAVING(part->has_blocks, false))
        lengthen_blocks(part, BLOCK_BITS);
    map_deinit(&part->latest_cells);
    sort_cells(part);
    part->whole_blocks = part->cells.count ? ARRAY_LAST(&part->cells).block : 0;
}

static void close_run(struct runs *runs, struct compared_run *run)
{
    run->was_closed = true;
    run->is_open = false;
    ARRAY_SORT(&run->segments, compare_numbers);
    run->is_window = is_window(runs, run);
    run->seconds = seconds_of(runs, run);
    ARRAY_EACH (part, &run->parts)
        close_part(part, run->is_window);
    if (runs->closed)
        runs->closed(runs->context, run);
}

static struct compared_run *open_run(struct runs *runs, uint32_t run)
{
    uint32_t trace = runs->profile->traces.count - 1;
    uint32_t *position = map_entry(&runs->by_trace_and_run, map_pair(trace, run));
    if (!*position) {
        ARRAY_PUSH(&runs->list, {trace, run, .preemptions = NAN, .first_ns = UINT64_MAX});
        *position = runs->list.count;
    }
    /* Runs may take turns within a trace, and their cells must not be gone over at each turn. */
    struct compared_run *left = &runs->list.items[runs->last];
    if (left->is_open && runs->last != *position - 1 && (!left->was_closed || runs->closed))
        close_run(runs, left);
    runs->last = *position - 1;
    runs->list.items[runs->last].is_open = true;
    return &runs->list.items[runs->last];
}

void runs_take_batch(struct runs *runs, const struct trace_batch *batch)
{
    const struct trace_tables *tables = &runs->profile->tables;
    uint32_t number = tables->streams.items[batch->stream].run;
    if (!number)
        return;
    struct compared_run *run = open_run(runs, number);
    if (profile_series_of(runs->profile, batch->stream))
        take_samples(runs, run, batch);
    else if (trace_batch_is(tables, batch, TRACE_TOTALS))
        take_totals(runs, run, batch);
    else if (trace_batch_is(tables, batch, TRACE_FACTS))
        take_facts(runs, run, batch);
}

/* An event that was sampled but never fired has a cost too: 0. */
static void add_silent_parts(struct runs *runs)
{
    const struct trace_tables *tables = &runs->profile->tables;
    AUTO_FREE uint32_t *last_of_run = NEW_N(uint32_t, tables->runs.count);
    AUTO_FREE uint32_t *previous = NEW_N(uint32_t, tables->streams.count);
    for (uint32_t stream = 1; stream < tables->streams.count; stream++)
        if (profile_series_of(runs->profile, stream))
            previous[stream] = TAKE_LEAVING(last_of_run[tables->streams.items[stream].run], stream);
    ARRAY_EACH (run, &runs->list)
        for (uint32_t stream = last_of_run[run->run]; stream; stream = previous[stream])
            part_of_stream(runs, run, stream);
}

void runs_finish(struct runs *runs)
{
    ARRAY_EACH (run, &runs->list)
        if (run->is_open)
            close_run(runs, run);
    add_silent_parts(runs);
}

/* The blocks of two pieces differ in length, so none remain. */
static void join_part(struct run_part *part, const struct run_part *piece)
{
    if (!piece->cells.count)
        return;
    amount_add(&part->total, &piece->total);
    size_t first = part->whole_blocks ? 0 : part->cells.count;
    ARRAY_APPEND(&part->cells, piece->cells.items, piece->cells.count);
    for (size_t i = first; i < part->cells.count; i++)
        part->cells.items[i].block = 0;
    part->whole_blocks = 0;
}

void runs_join(const struct runs *runs, struct compared_run *run, struct compared_run *piece)
{
    ARRAY_EACH (part, &piece->parts) {
        if (!run_part_of(run, part->series))
            ARRAY_PUSH(&run->parts, {part->series, part->period});
        join_part(run_part_of(run, part->series), part);
    }
    run->cpu_seconds += piece->cpu_seconds;
    if (!isnan(piece->preemptions))
        run->preemptions = fmax(run->preemptions, 0) + piece->preemptions;
    run->lost_samples += piece->lost_samples;
    run->samples += piece->samples;
    run->real_ns += piece->real_ns;
    run->first_ns = MIN(run->first_ns, piece->first_ns);
    run->last_ns = MAX(run->last_ns, piece->last_ns);
    run->seconds += piece->seconds;
    run->has_ending |= piece->has_ending;
    ARRAY_APPEND(&run->segments, piece->segments.items, piece->segments.count);
    ARRAY_SORT(&run->segments, compare_numbers);
    run->is_window = is_window(runs, run);
    ARRAY_PUSH(&run->later_traces, piece->trace);
    run_deinit(piece);
}

void run_deinit(struct compared_run *run)
{
    ARRAY_EACH (part, &run->parts) {
        free(part->cells.items);
        map_deinit(&part->latest_cells);
    }
    free(run->parts.items);
    free(run->later_traces.items);
    free(run->segments.items);
}

void runs_deinit(struct runs *runs)
{
    ARRAY_EACH (run, &runs->list)
        run_deinit(run);
    free(runs->list.items);
    free(runs->is_kernel_frame.items);
    free(runs->kept.items);
    free(runs->kept_times.items);
    map_deinit(&runs->by_trace_and_run);
}
