/* DWARF sections, plain or compressed with zlib, GNU's older .zdebug scheme or zstd. */
#pragma once

#include "common/elf/elf_file.h"

struct debug_section {
    const char *name;
    const uint8_t *stored; /* in the file */
    size_t stored_size;
    size_t size;          /* once expanded; 0 where the section is absent */
    uint32_t compression; /* ELFCOMPRESS_*, or 0 */
};

/* By a name such as ".debug_line". Refuses a size that the stored bytes could not hold. */
[[nodiscard]] struct error *debug_section_find(const struct elf_file *file, const char *name,
                                               struct debug_section *section);
/* Writes the section's `size` bytes. Any thread may call it. */
[[nodiscard]] struct error *debug_section_expand(const struct debug_section *section, void *into);
