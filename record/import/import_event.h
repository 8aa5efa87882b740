/* One of a perf recording's events, as a stream of samples under the measurement that it suits. */
#pragma once

#include "record/counters/sample_detail.h"
#include "record/import/perf/perf_header.h"

struct import_event {
    struct sample_stream stream, hits;
    struct sample_detail detail;
    const struct perf_header *header;
    name_array texts;
};

/* `first` is its first sample. Adds the measurements whose reports it serves. */
struct import_event *import_event_create(struct recording *recording,
                                         const struct perf_header *header, size_t position,
                                         const struct sample *first, name_array *measurements);
void import_event_destroy(struct import_event *event);
void import_event_add_sample(struct import_event *event, const struct sample *sample);
