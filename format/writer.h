/*
 * Writes one segment of a trace: a file header, then chunks. A segment stands alone, and a trace is
 * one or more segments end to end. docs/format.md gives the bytes.
 */
#pragma once

#include "format/streams.h"

/* Gets whole chunks, the first with the file header. */
struct trace_sink {
    struct error *(*write)(void *context, const void *bytes, size_t size);
    void *context;
};

enum trace_effort {
    TRACE_EFFORT_RECORDING, /* little CPU */
    TRACE_EFFORT_ARCHIVE,   /* little space */
};

struct trace_writer;

/* Every entry of `tables` is written, also those added later. They must outlive the writer. */
struct trace_writer *trace_writer_create(const struct trace_tables *tables, struct trace_sink sink,
                                         enum trace_effort effort);
void trace_writer_destroy(struct trace_writer *writer);

/*
 * One value for each of the stream's columns. Adding writes a chunk when enough rows wait; the next
 * flush reports a failure of that. After a failure nothing more is written.
 */
void trace_writer_add(struct trace_writer *writer, uint32_t stream, const uint64_t *values);
void trace_writer_add_batch(struct trace_writer *writer, const struct trace_batch *batch);
/* Keeps an optional part that the reader did not know. */
void trace_writer_add_part(struct trace_writer *writer, const char *name, const void *bytes,
                           size_t size);

[[nodiscard]] struct error *trace_writer_flush(struct trace_writer *writer);
/* Flushes, and marks the segment as complete. */
[[nodiscard]] struct error *trace_writer_finish(struct trace_writer *writer);
