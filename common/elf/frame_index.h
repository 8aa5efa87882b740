/* Where functions begin and end, from the sorted table in .eh_frame_hdr. Stripping keeps it. */
#pragma once

#include "common/elf/elf_file.h"

struct frame_index {
    const struct elf_file *file;
    const uint8_t *entries;
    size_t count; /* 0 where the file has no usable table */
    uint64_t base;
};

struct frame_index frame_index_of(const struct elf_file *file);
/* The start of the first function that begins above the address, or UINT64_MAX. */
uint64_t frame_index_next_start(const struct frame_index *index, uint64_t address);
bool frame_index_bounds(const struct frame_index *index, uint64_t address, uint64_t *start,
                        uint64_t *size);
