/* An untrusted perf recording: a file, a pipe, or the folder of `perf record --threads`. */
#pragma once

#include "record/import/perf/perf_order.h"

#include <time.h>

struct perf_file_part {
    struct perf_source *source;
    uint64_t latest_ns;
};

struct perf_file {
    struct perf_header header; /* that of a pipe fills up while it is read */
    struct timespec written_at;
    bool is_stream; /* so `written_at` is only when it was opened */

    /* What reading found. */
    uint64_t bad_records;    /* passed over */
    bool has_hardware_trace; /* Intel PT, Arm SPE and the like, which is not decoded */
    bool has_counts;         /* from `perf stat record` */
    struct error *damage;    /* what ended the reading early */

    ARRAY(struct cursor) mappings;
    size_t resident_bytes; /* of those, since their pages were last released */
    ARRAY(struct perf_file_part) parts;
    struct perf_order order;
    int own_fd; /* or -1 */
};

/* Each leaves a file to deinitialize, also on failure. "-" is standard input. */
[[nodiscard]] struct error *perf_file_open(struct perf_file *file, const char *path);
/* The bytes must outlive the file. */
[[nodiscard]] struct error *perf_file_open_bytes(struct perf_file *file, const void *bytes,
                                                 size_t size);
void perf_file_deinit(struct perf_file *file);

/*
 * The kernel's next record by time, valid until the next call; nullptr at the end. What came before
 * any damage is given.
 */
const struct perf_record *perf_file_next(struct perf_file *file);

/* Whether it was written on this host since it booted, as far as its name and date tell. */
bool perf_file_is_of_this_boot(const struct perf_file *file);
