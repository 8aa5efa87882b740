/* Reads an untrusted trace with memory for its tables and a few chunks. */
#pragma once

#include "format/streams.h"

/* `batch` and `unknown_part` are called one at a time, in order, but perhaps on another thread. */
struct trace_visitor {
    /* The batch is valid during the call. The tables hold all that it refers to. */
    struct error *(*batch)(void *context, const struct trace_batch *batch);
    /* Optional: an optional part of a later release. */
    void (*unknown_part)(void *context, const char *name, const void *bytes, size_t size);
    /*
     * Optional: called after each chunk, on the caller's thread, while the others may be running.
     */
    void (*progress)(void *context, uint64_t bytes_read);
    void *context;
    /* Optional: sees all the rows that refer to no stack, before `batch` sees any. */
    struct error *(*preview)(void *context, const struct trace_batch *batch);
};

struct trace_health {
    uint32_t version;
    uint64_t bytes, chunks, segments;
    uint64_t unread_bytes; /* passed over because of damage or a cut */
    bool cut_short;        /* a segment lacks its end */
    bool damaged;
};

/*
 * Adds a trace's entries to `tables`, which may hold other traces', and shows its rows to the
 * visitor. "-" is standard input. A trace that is cut short or damaged gives what is whole, with a
 * warning; it is an error only if nothing is.
 */
[[nodiscard]] struct error *trace_read(const char *path, struct trace_tables *tables,
                                       const struct trace_visitor *visitor,
                                       struct warnings *warnings, struct trace_health *health);

/* Whether the path is a regular file that starts as a trace does. */
bool trace_is_at(const char *path);
