/* Notices a trace that holds a part of an earlier one, as a merged trace and its part do. */
#pragma once

#include "format/streams.h"

/* A zeroed one is ready. Inputs are numbered from 1, and share one set of tables. */
struct repeats {
    struct map first_input_of_run, input_of_segment;
    struct map input_of_sample; /* it has only some samples */
};

void repeats_deinit(struct repeats *repeats);
/* For each batch. */
bool repeats_earlier_input(struct repeats *repeats, uint32_t input,
                           const struct trace_tables *tables, const struct trace_batch *batch);

#define REPEATED_SAMPLES_WARNING                                                                   \
    "%s repeats samples or counts of an earlier trace, and they now count twice"
