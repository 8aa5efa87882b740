/*
 * Writes what a sample carries beside its stack, live or imported: its data address, latency and
 * source, its counter values and its branch stack.
 */
#pragma once

#include "common/text/name_array.h"
#include "record/pipeline/recording.h"

struct sample_detail {
    /* Set these in an otherwise zeroed one, before sample_detail_attach. */
    struct recording *recording;
    struct perf_event_attr attr;
    /* Of the counter at this position in the sample's group, which has this id. */
    const char *(*counter_name)(void *context, size_t position, uint64_t id);
    void *counter_context;
    size_t counter_count;

    char *columns;
    struct map last_count_of; /* by counter and thread: positions in `last_counts`, from 1 */
    u64_array last_counts;
};

bool sample_has_data_address(const struct perf_event_attr *attr);
bool sample_has_latency(const struct perf_event_attr *attr);
/* Whether it tells where the data came from, and that was not from beyond the first cache. */
bool sample_is_no_miss(const struct perf_event_attr *attr, const struct sample *sample);

/* Adds the columns to a stream. The detail must not move afterwards. */
void sample_detail_attach(struct sample_detail *detail, struct sample_stream *stream);
void sample_detail_deinit(struct sample_detail *detail);
