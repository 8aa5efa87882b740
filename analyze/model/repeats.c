#include "analyze/model/repeats.h"

enum {
    REMEMBERED_ONE_IN = 256
};

void repeats_deinit(struct repeats *repeats)
{
    map_deinit(&repeats->first_input_of_run);
    map_deinit(&repeats->input_of_sample);
}

bool repeats_run(struct repeats *repeats, uint32_t input, uint32_t run)
{
    uint32_t *first = map_entry(&repeats->first_input_of_run, run);
    *first = *first ? *first : input;
    return run && *first != input;
}

/* The files of a rotated run share its number, so only the samples themselves reveal a repeat. */
bool repeats_samples(struct repeats *repeats, uint32_t input, uint32_t run,
                     const struct trace_batch *batch)
{
    size_t step = repeats_run(repeats, input, run) ? 1 : REMEMBERED_ONE_IN;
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
