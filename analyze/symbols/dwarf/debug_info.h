/* Lines and inlined frames from one file's DWARF. A unit is read when it is first hit. */
#pragma once

#include "analyze/symbols/files/debug_search.h"

/* What could not be read. */
enum debug_flaw {
    DEBUG_DAMAGED = 1,
    DEBUG_LACKS_SPLIT_UNIT = 2,
    DEBUG_LACKS_DWZ_FILE = 4,
};

struct debug_location {
    uint32_t raw_function; /* string; 0 in the last, which is the real function's */
    uint32_t file;         /* string, or 0 */
    uint32_t line;
    const uint8_t *md5; /* of the file, or nullptr */
};

typedef ARRAY(struct debug_location) debug_locations;

struct debug_info;

/* The DWARF is that of files->of[FILE_WITH_DWARF]. All arguments must outlive the result. */
[[nodiscard]] struct error *debug_info_open(struct debug_search *search,
                                            const struct module_files *files,
                                            struct string_pool *strings, struct debug_info **info);
void debug_info_close(struct debug_info *info);

/* DW_AT_producer of the unit that holds the address, or nullptr. */
const char *debug_info_producer(struct debug_info *info, uint64_t address);
/* Replaces `chain` with at least one location, innermost first. Gives the debug_flaw bits met. */
unsigned debug_info_locate(struct debug_info *info, uint64_t address, debug_locations *chain);
