/*
 * The DWARF sections that lines and inlined frames need, and libdw over just those. Left to open a
 * file itself, libdw inflates every section, cannot read zstd or packages, and trusts whatever dwz
 * file it finds.
 */
#pragma once

#include "common/cursor.h"
#include "common/elf/elf_file.h"

#include <elfutils/libdw.h>

enum dwarf_section {
    SECTION_INFO,
    SECTION_ABBREV,
    SECTION_STR,
    SECTION_STR_OFFSETS,
    SECTION_LINE_STR,
    SECTION_ADDR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_LINE,
    SECTION_CU_INDEX,
    SECTION_COUNT,
};

struct dwarf_sections {
    struct cursor of[SECTION_COUNT];
    void *expanded[SECTION_COUNT];
};

/* The file must outlive them. `suffix` is "" or ".dwo". They need deinit after a failure too. */
[[nodiscard]] struct error *dwarf_sections_read(struct dwarf_sections *sections,
                                                const struct elf_file *file, const char *suffix);
void dwarf_sections_deinit(struct dwarf_sections *sections);
bool dwarf_sections_are_in(const struct elf_file *file);

/* The bytes must outlive the handle. nullptr if libdw refuses them. */
Dwarf *dwarf_sections_open(const struct dwarf_sections *sections);
void dwarf_sections_close(Dwarf *dwarf);
