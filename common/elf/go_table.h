/*
 * The function table of the Go runtime, from Go 1.18 on. It survives stripping, has every name
 * and, unlike Go's .debug_frame, marks the functions that start a stack or switch to another.
 */
#pragma once

#include "common/elf/cfi_entries.h"

struct go_table {
    size_t count; /* 0 where the file has none */
    uint64_t text_address;
    uint8_t instruction_unit;
    bool has_start_lines;
    const struct go_index_item *index;
    struct cursor names, values, functions;
};

struct go_function {
    const char *name; /* in the file */
    struct address_range range;
    struct cursor frame_sizes;
    uint8_t instruction_unit;
    bool is_top_frame, switches_stack;
};

struct go_table go_table_of(const struct elf_file *file);
bool go_table_function_at(const struct go_table *table, size_t index, struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
/* How far the stack pointer is below where it was at the function's entry. */
bool go_function_frame_size(const struct go_function *function, uint64_t address, int32_t *size);
