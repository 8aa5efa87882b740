#include "analyze/model/repeats.h"

#include "common/text/text.h"

enum {
    REMEMBERED_ONE_IN = 256
};

void repeats_deinit(struct repeats *repeats)
{
    map_deinit(&repeats->first_input_of_run);
    map_deinit(&repeats->input_of_segment);
    map_deinit(&repeats->input_of_sample);
}

static bool came_earlier(struct map *first_inputs, uint64_t key, uint32_t input)
{
    uint32_t *first = map_entry(first_inputs, key);
    *first = *first ? *first : input;
    return *first != input;
}

static bool repeats_samples(struct repeats *repeats, uint32_t input, uint32_t run,
                            const struct trace_batch *batch)
{
    size_t step = came_earlier(&repeats->first_input_of_run, run, input) ? 1 : REMEMBERED_ONE_IN;
    for (size_t row = 0; row < batch->rows; row += step) {
        uint64_t sample = hash_u64(batch->columns[TRACE_SAMPLE_TIME][row]) ^
                          map_pair(run, batch->columns[TRACE_SAMPLE_STACK][row]);
        uint32_t earlier = map_get(&repeats->input_of_sample, sample);
        if (earlier && earlier != input)
            return true;
        if (row % REMEMBERED_ONE_IN == 0)
            map_put(&repeats->input_of_sample, sample, input);
    }
    return false;
}

/* The files of a rotated run share its number, so only its segments or samples reveal a repeat. */
bool repeats_earlier_input(struct repeats *repeats, uint32_t input,
                           const struct trace_tables *tables, const struct trace_batch *batch)
{
    const struct trace_stream *stream = &tables->streams.items[batch->stream];
    if (stream->measurement)
        return repeats_samples(repeats, input, stream->run, batch);
    bool is_repeat = false;
    for (size_t row = 0; row < batch->rows && trace_batch_is(tables, batch, TRACE_FACTS); row++)
        if (text_equal(trace_string(tables, batch->columns[0][row]), FACT_SEGMENT))
            is_repeat |= came_earlier(&repeats->input_of_segment,
                                      map_pair(stream->run, batch->columns[1][row]), input);
    return is_repeat;
}
