#include "analyze/html/content/samples.h"

#include "format/streams/cstack.h"

enum {
    MOST_EXACT_ROWS = 1500000,
    /* A coarse grain still cuts the run into this many steps: one for each pixel of a timeline. */
    FEWEST_STEPS = 1000,
};

/* Of one thread. */
static int compare_rows(const void *first, const void *second)
{
    const struct timed_row *a = first, *b = second;
    if (a->time_ns != b->time_ns)
        return COMPARE(a->time_ns, b->time_ns);
    return COMPARE(map_pair(a->stack, a->state), map_pair(b->stack, b->state));
}

/* Keeps the order within each thread. */
static void group_by_thread(struct timed_samples *samples)
{
    size_t threads = samples->series->profile->threads.count, count = samples->rows.count;
    AUTO_FREE size_t *starts = NEW_N(size_t, threads + 1);
    ARRAY_EACH (row, &samples->rows)
        starts[row->thread + 1]++;
    for (size_t thread = 1; thread < threads; thread++)
        starts[thread] += starts[thread - 1];
    struct timed_row *grouped = memory_resize(nullptr, count, sizeof *grouped);
    ARRAY_EACH (row, &samples->rows)
        grouped[starts[row->thread]++] = *row;
    free(TAKE_LEAVING(samples->rows.items, grouped));
    samples->rows.capacity = count;
}

/*
 * A thread's samples mostly come in order of time, which leaves only those of one moment to sort.
 */
static void sort_thread(struct timed_row *rows, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (rows[i].time_ns < rows[i - 1].time_ns) {
            qsort(rows, count, sizeof *rows, compare_rows);
            return;
        }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end].time_ns == rows[first].time_ns)
            end++;
        if (end - first > 1)
            qsort(rows + first, end - first, sizeof *rows, compare_rows);
    }
}

static void sort_rows(struct timed_samples *samples)
{
    group_by_thread(samples);
    struct timed_row *rows = samples->rows.items;
    for (size_t first = 0, end = 0; first < samples->rows.count; first = end) {
        while (end < samples->rows.count && rows[end].thread == rows[first].thread)
            end++;
        sort_thread(rows + first, end - first);
    }
}

static void coarsen(struct timed_samples *samples)
{
    uint64_t end_ns = 0;
    ARRAY_EACH (row, &samples->rows)
        end_ns = MAX(end_ns, row->time_ns);
    while (end_ns / samples->grain_ns / 10 >= FEWEST_STEPS)
        samples->grain_ns *= 10;
    ARRAY_EACH (row, &samples->rows)
        row->time_ns -= row->time_ns % samples->grain_ns;
    sort_rows(samples);
    size_t kept = 0;
    struct timed_row *rows = samples->rows.items;
    ARRAY_EACH (row, &samples->rows) {
        if (kept && rows[kept - 1].thread == row->thread &&
            compare_rows(&rows[kept - 1], row) == 0) {
            rows[kept - 1].weight += row->weight;
            rows[kept - 1].samples += row->samples;
        } else {
            rows[kept++] = *row;
        }
    }
    samples->rows.count = samples->merged_rows = kept;
}

void timed_samples_add(struct timed_samples *samples, const struct trace_batch *batch)
{
    struct profile *profile = samples->series->profile;
    const uint64_t *const *columns = batch->columns;
    const uint64_t *counts = trace_batch_column(batch, "samples:number");
    const uint64_t *states =
        trace_batch_is(&profile->tables, batch, TRACE_CSTACK) ? columns[CSTACK_STATE] : nullptr;
    samples->has_states |= states != nullptr;
    samples->grain_ns = MAX(samples->grain_ns, NS_PER_US);
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t time_ns = columns[TRACE_SAMPLE_TIME][row];
        uint32_t thread = columns[TRACE_SAMPLE_THREAD][row];
        uint32_t stack = columns[TRACE_SAMPLE_STACK][row];
        if (profile_keeps(profile, time_ns, thread, stack))
            ARRAY_PUSH(&samples->rows,
                       {time_ns, columns[TRACE_SAMPLE_WEIGHT][row],
                        profile_thread_of(profile, thread), stack, counts ? counts[row] : 1,
                        states ? MIN(states[row], WALL_UNKNOWN) : 0});
    }
    if (samples->rows.count > MOST_EXACT_ROWS + 2 * samples->merged_rows)
        coarsen(samples);
}

void timed_samples_finish(struct timed_samples *samples)
{
    if (samples->merged_rows)
        coarsen(samples);
    else
        sort_rows(samples);
}
