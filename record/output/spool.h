/*
 * The trace being written. It is a run of segments, each with tables of its own: a new one begins
 * when the tables grow large, a file rotates, or the flight recorder moves on. That happens only in
 * spool_advance and spool_dump, and makes every number in `tables` void.
 */
#pragma once

#include "format/writer.h"
#include "record/output/flight.h"

struct spool_options {
    const char *path;
    uint64_t rotate_ns, rotate_bytes, keep_files;
    uint64_t max_bytes;
    uint64_t min_free_bytes; /* UINT64_MAX for the default */
    uint64_t flight_ns;
    enum trace_effort effort;
};

/* A number in the tables, remembered for as long as it holds. Zeroed, it holds nothing. */
struct trace_id {
    uint32_t generation, number;
};

struct spool {
    struct trace_tables tables;
    uint32_t generation; /* of the tables, from 1 */
    uint32_t run;
    bool is_paused; /* empty files must not push out full ones */

    struct spool_options options;
    struct trace_writer *writer;
    struct destination destination;
    struct flight flight;
    uint64_t run_id;
    ARRAY(struct fact {
        char *key;
        char *value;
    }) facts; /* each segment repeats them */
    uint64_t segment_start_ns, file_start_ns, flushed_ns;
    uint64_t rows, flushed_estimate, largest_step, last_estimate, disk_room;
};

/* What spool_advance should do next. */
enum spool_need {
    SPOOL_NEEDS_NOTHING,
    SPOOL_NEEDS_FLUSH,
    SPOOL_NEEDS_SEGMENT,
    SPOOL_NEEDS_FILE,
    SPOOL_AT_MAX_SIZE, /* these two mean that recording must stop */
    SPOOL_AT_DISK_RESERVE,
};

[[nodiscard]] struct error *spool_init(struct spool *spool, const struct spool_options *options);
void spool_deinit(struct spool *spool);
/* Proves that the trace can be written, while an earlier one is still in place. */
[[nodiscard]] struct error *spool_check(struct spool *spool);
/* Recording has really begun. */
[[nodiscard]] struct error *spool_publish(struct spool *spool, uint64_t now_ns);
[[nodiscard]] struct error *spool_finish(struct spool *spool, uint64_t now_ns);

/* `cache_bytes` is other memory that a new segment would free. */
enum spool_need spool_need(struct spool *spool, uint64_t now_ns, size_t cache_bytes);
/* When time alone will next call for a new file or segment. */
uint64_t spool_next_due(const struct spool *spool);
[[nodiscard]] struct error *spool_advance(struct spool *spool, enum spool_need need,
                                          uint64_t now_ns);
/* Saves the flight recorder as the next file of a series. The caller frees `path`. */
[[nodiscard]] struct error *spool_dump(struct spool *spool, uint64_t now_ns, char **path);

PRINTF_LIKE(3) void spool_fact(struct spool *spool, const char *key, const char *format, ...);
/* A sentence for every report's header. A later one on the same topic replaces it. */
PRINTF_LIKE(3) void spool_note(struct spool *spool, const char *topic, const char *format, ...);
void spool_total(struct spool *spool, const char *name, uint64_t amount);
void spool_record(struct spool *spool, struct trace_stream_type type, const uint64_t *values);

static inline void spool_row(struct spool *spool, uint32_t stream, const uint64_t *values)
{
    spool->rows++;
    trace_writer_add(spool->writer, stream, values);
}

/* 0 if the id is from another generation. */
static inline uint32_t spool_recall(const struct spool *spool, struct trace_id id)
{
    return id.generation == spool->generation ? id.number : 0;
}

static inline uint32_t spool_remember(const struct spool *spool, struct trace_id *id,
                                      uint32_t number)
{
    *id = (struct trace_id){spool->generation, number};
    return number;
}
