/*
 * Copies traces into a new one, which appears whole or not at all. Streams and optional parts that
 * this release does not know are copied too. Memory follows the tables, not the rows.
 */
#pragma once

#include "analyze/command/delivery/output.h"
#include "analyze/model/repeats.h"
#include "format/writer.h"

struct trace_copy {
    struct trace_tables *tables;
    struct warnings *warnings;
    struct trace_writer *writer; /* the caller may add rows of its own */
    struct output output;

    uint32_t inputs;
    struct repeats repeats;
    const char *repeating; /* the path of the first input that repeats samples, or nullptr */
    bool replaces_input;
};

/* "-" is standard output. It needs deinit after a failure too, and must not move. */
[[nodiscard]] struct error *trace_copy_open(struct trace_copy *copy, const char *path,
                                            struct trace_tables *tables, struct warnings *warnings);
void trace_copy_deinit(struct trace_copy *copy);

/*
 * Of a trace that is cut short or damaged, what is whole is copied, with a note that says so. It is
 * refused if the copy would replace it. The path must outlive the copy.
 */
[[nodiscard]] struct error *trace_copy_add(struct trace_copy *copy, const char *path);
/* Samples that two inputs share count twice: a warning, or an error if an input would be lost. */
[[nodiscard]] struct error *trace_copy_commit(struct trace_copy *copy);
