/*
 * Names, lines and inlined frames for a trace's frames. Names come from the trace; debug files add
 * the rest, and are looked for only when a frame of their module is asked about. Each frame is
 * resolved once. Strings are numbers in the tables' pool.
 */
#pragma once

#include "common/cursor.h"
#include "common/text/name_array.h"
#include "format/streams.h"

#include <argp.h>

enum {
    SYMBOL_OPTION_REPEATS = 32
};

/* The lists hold each use of the option, and end in nullptr. */
struct symbol_options {
    const char *module_search_paths[SYMBOL_OPTION_REPEATS + 1];
    const char *source_path_maps[SYMBOL_OPTION_REPEATS + 1];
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

struct source_text;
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

/* For listings: the real function's own line at any address of it, given one of its frames. */
struct source_location symbolizer_statement(struct symbolizer *symbolizer, uint32_t frame,
                                            uint64_t address);
/* For listings: the function that a branch in the module leads to. Its name is 0 if unknown. */
struct named_function symbolizer_target(struct symbolizer *symbolizer, uint32_t module,
                                        uint64_t address);
/* The bytes of the frame's function, from its start. Empty where they are not to be had. */
struct cursor symbolizer_code(struct symbolizer *symbolizer, uint32_t frame);
/*
 * A file that a location in the module named. nullptr where it is absent, or is not what was built.
 */
const struct source_text *symbolizer_source(struct symbolizer *symbolizer, uint32_t module,
                                            uint32_t file);

struct build_traits {
    const char *producer; /* the compiler, as the debug information names it, or nullptr */
    struct cursor code;
};

/* Of the frame's function, from the files that are already open: none is looked for. */
struct build_traits symbolizer_build_traits(struct symbolizer *symbolizer, uint32_t frame);

/* Whether files that were checked have answered all that was asked about the module so far. */
bool symbolizer_module_is_whole(struct symbolizer *symbolizer, uint32_t module);
/*
 * What it lacked and how to supply that, which the caller frees; nullptr if nothing worth a word.
 */
char *symbolizer_module_gap(struct symbolizer *symbolizer, uint32_t module);
/* The same for all modules, as a report's notes. */
name_array symbolizer_gaps(const struct symbolizer *symbolizer);
/* For a module that the report does not show: it is not worth a download. */
void symbolizer_keep_local(struct symbolizer *symbolizer, uint32_t module);
