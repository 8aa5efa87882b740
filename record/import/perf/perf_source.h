/* The records of one file or pipe in the order written, with compressed ones unpacked. */
#pragma once

#include "record/import/perf/perf_header.h"

struct perf_source;

/* The bytes must outlive the source. */
struct perf_source *perf_source_over(struct cursor bytes);
/* Reads on from where the descriptor stands. It stays the caller's. */
struct perf_source *perf_source_from_fd(int fd);
void perf_source_destroy(struct perf_source *source);

struct perf_source_record {
    const struct perf_event_header *record; /* aligned and whole; nullptr at the end */
    bool is_lasting;                        /* else it is valid until the next call */
};

/* After an error nothing more can be read. */
[[nodiscard]] struct error *perf_source_next(struct perf_source *source,
                                             struct perf_source_record *next);
