/*
 * The function table of the Go runtime, from Go 1.18 on. It survives stripping and, unlike Go's
 * .debug_frame, marks the functions that start a stack or switch to another.
 */
#pragma once

#include "record/unwind/cfi/row.h"

struct go_table {
    size_t count; /* 0 where the file has none */
    uint64_t text_address;
    bool has_start_lines;
    const struct go_index_item *index;
    struct cursor names, values, functions;
};

struct go_function {
    struct address_range range;
    struct cursor frame_sizes;
    bool is_root, switches_stack;
    bool is_injected; /* a signal handler has made up the call to it */
};

struct go_table go_table_of(const struct elf_file *file);
bool go_table_function_at(const struct go_table *table, size_t index, struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
bool go_function_row(const struct cpu *cpu, const struct go_function *function, uint64_t address,
                     struct cfi_row *row);
