#include "analyze/html/content/samples.h"

#include "format/streams/cstack.h"

enum {
    MOST_EXACT_ROWS = 1500000,
    /* A coarse grain still cuts the run into this many steps: one for each pixel of a timeline. */
    FEWEST_STEPS = 1000,
};

static int compare_rows(const void *first, const void *second)
{
    const struct timed_row *a = first, *b = second;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->time_ns != b->time_ns)
        return COMPARE(a->time_ns, b->time_ns);
    return COMPARE(map_pair(a->stack, a->state), map_pair(b->stack, b->state));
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
    ARRAY_SORT(&samples->rows, compare_rows);
    size_t kept = 0;
    struct timed_row *rows = samples->rows.items;
    ARRAY_EACH (row, &samples->rows) {
        if (kept && compare_rows(&rows[kept - 1], row) == 0) {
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
        trace_batch_is(&profile->tables, batch, TRACE_CSTACK) ? columns[CSTACK_STATE] : NULL;
    samples->has_states |= states != NULL;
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
        ARRAY_SORT(&samples->rows, compare_rows);
}
