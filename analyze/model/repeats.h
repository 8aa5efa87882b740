/* Notices a trace that holds samples of an earlier one, as a merged trace and its part do. */
#pragma once

#include "format/streams.h"

/* A zeroed one is ready. Inputs are numbered from 1, and share one set of tables. */
struct repeats {
    struct map first_input_of_run, input_of_sample; /* the latter has only some samples */
};

void repeats_deinit(struct repeats *repeats);
bool repeats_run(struct repeats *repeats, uint32_t input, uint32_t run);
/* For each batch of samples. */
bool repeats_samples(struct repeats *repeats, uint32_t input, uint32_t run,
                     const struct trace_batch *batch);

#define REPEATED_SAMPLES_WARNING "%s repeats samples of an earlier trace, and they now count twice"
