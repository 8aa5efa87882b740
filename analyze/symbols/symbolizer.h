/*
 * Names, lines and inlined frames for a trace's frames. Names come from the trace; debug files add
 * the rest, and are looked for only when a frame of their module is asked about. Each frame is
 * resolved once. Strings are numbers in the tables' pool.
 */
#pragma once

#include "format/streams.h"

#include <argp.h>

struct symbol_options {
    const char *module_search_path;
    const char *source_path_map;
    bool offline;
};

/* Its input is a struct symbol_options. */
extern const struct argp symbol_argp;

/* The real function that holds a frame, or the variable. */
struct named_function {
    uint64_t start, size; /* both 0 where the bounds are unknown */
    uint32_t module;
    uint32_t name;     /* string, demangled; else "module+0xSTART", or "[module]" without bounds */
    uint32_t raw_name; /* string; 0 where there is no name */
};

struct source_location {
    uint32_t function; /* string, demangled */
    uint32_t file;     /* string; 0 if unknown */
    uint32_t line;
};

struct symbolizer;

/* Create it before reading, and show it each batch: traces can carry names and lines in rows. */
struct symbolizer *symbolizer_create(struct trace_tables *tables,
                                     const struct symbol_options *options,
                                     struct warnings *warnings);
void symbolizer_destroy(struct symbolizer *symbolizer);
void symbolizer_take_batch(struct symbolizer *symbolizer, const struct trace_batch *batch);

/* Reads no DWARF. A truncated stack's root is named "[truncated]". */
struct named_function symbolizer_function(struct symbolizer *symbolizer, uint32_t frame);

/*
 * Innermost first: the inlined functions, then always the real one, under the name that
 * symbolizer_function gives. Valid until the next call.
 */
size_t symbolizer_locations(struct symbolizer *symbolizer, uint32_t frame,
                            const struct source_location **locations);

/* What a module lacked among what was asked of it, and how to supply it; NULL if nothing. */
const char *symbolizer_module_gap(struct symbolizer *symbolizer, uint32_t module);
