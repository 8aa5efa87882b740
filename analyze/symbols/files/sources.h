/* Source files, checked against what was built. Modules and files are numbers in the tables. */
#pragma once

#include "analyze/symbols/files/debug_search.h"

struct source_text {
    byte_array bytes;
    u32_array line_starts;
};

static inline size_t source_line_count(const struct source_text *text)
{
    return text->line_starts.count;
}

/*
 * From 1, without its ending, and with spaces for tabs. The caller frees it. nullptr past the end.
 */
char *source_line(const struct source_text *text, uint32_t line);

[[nodiscard]] struct error *source_path_map_check(const char *map);

struct sources;

struct sources *sources_create(const struct trace_tables *tables,
                               const struct symbol_options *options, struct debug_search *search,
                               struct warnings *warnings);
void sources_destroy(struct sources *sources);

/* Rows of TRACE_PACKED_SOURCES. */
void sources_take_batch(struct sources *sources, const struct trace_batch *batch);
/* A debug file names it. `md5` may be nullptr, and must outlive `sources`. */
void sources_note(struct sources *sources, uint32_t module, uint32_t file, const uint8_t *md5);

/* nullptr, with a warning, for a file that has changed; nullptr too for one that is absent. */
const struct source_text *sources_read(struct sources *sources, uint32_t module, uint32_t file,
                                       const struct module_files *files);
