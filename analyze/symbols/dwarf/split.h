/* Split DWARF: the units that a binary's skeletons stand for, in .dwo files or a .dwp package. */
#pragma once

#include "analyze/symbols/dwarf/sections.h"

struct split_file {
    struct elf_file *file;
    struct dwarf_sections sections;
};

/* nullptr if it is absent or unreadable. */
struct split_file *split_file_open(const char *path);
void split_file_close(struct split_file *split);

/*
 * Opens the skeleton's unit, given the sections that hold the skeleton, and gives its entry.
 * nullptr if the file, which may be nullptr, has no unit with the skeleton's id. For
 * dwarf_sections_close.
 */
Dwarf *split_file_unit(const struct split_file *split, Dwarf_Die *skeleton,
                       const struct dwarf_sections *skeleton_sections, Dwarf_Die *unit);
