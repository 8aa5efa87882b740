/*
 * One unit's part of .debug_line, in DWARF 2 to 5. libdw is not used for it: it sorts the rows of
 * all sequences together, so that those of functions which the linker discarded, and left at
 * address 0, lend their lines to real code. It also drops the files' checksums.
 */
#pragma once

#include "analyze/symbols/dwarf/sections.h"
#include "common/containers/sorted.h"

enum {
    MD5_BYTES = 16
};

struct line_file {
    const char *name;
    uint64_t folder;
    const uint8_t *md5; /* of its text, or nullptr */
    uint32_t path;      /* the caller's to use; 0 at first */
};

typedef ARRAY(struct line_file) line_files;

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

struct line_table {
    line_files folders; /* the first is where the compiler ran */
    line_files files;
    ARRAY(struct line_row) rows;
    ARRAY(struct span) sequences; /* values are positions in `first_rows` */
    u32_array first_rows;         /* of each sequence, and then the end of the last */
};

/*
 * Leaves out sequences that start below `lowest_address`. False, and an empty table, if it is
 * damaged. `build_folder` may be nullptr. The table points into it and into the sections.
 */
bool line_table_read(struct line_table *table, const struct dwarf_sections *sections,
                     uint64_t offset, const char *build_folder, uint64_t lowest_address);
void line_table_deinit(struct line_table *table);

/* nullptr if no row covers the address. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);
/* The caller frees it. */
char *line_table_path(const struct line_table *table, const struct line_file *file);
