/* Reads an untrusted trace in one pass, with memory for its tables and one chunk. */
#pragma once

#include "format/streams.h"

struct trace_visitor {
    /* The batch is valid during the call. The tables hold all that it refers to. */
    struct error *(*batch)(void *context, const struct trace_batch *batch);
    /* Optional: an optional part of a later release. */
    void (*unknown_part)(void *context, const char *name, const void *bytes, size_t size);
    /* Optional: called after each chunk. */
    void (*progress)(void *context, uint64_t bytes_read);
    void *context;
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
MUST_USE struct error *trace_read(const char *path, struct trace_tables *tables,
                                  const struct trace_visitor *visitor, struct warnings *warnings,
                                  struct trace_health *health);

/* Whether the path is a regular file that starts as a trace does. */
bool trace_is_at(const char *path);
