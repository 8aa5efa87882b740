/* The unwinder's own view of an unwind_table. */
#pragma once

#include "record/unwind/cfi/go_row.h"

struct unwind_table {
    const struct elf_file *file;
    const struct cpu *cpu; /* nullptr if the file cannot be unwound */
    /* Each of these is made on first use. */
    struct cfi_entries *entries[CFI_KINDS];
    struct cfi_bookmarks bookmarks;
    struct go_table go;
    bool has_looked_for_go;
    ARRAY(struct address_range) functions;
    struct map frame_size_at; /* see rule_frame_size; the size plus 1 */
    struct landmarks {
        bool are_known;
        struct address_range entry_code;
        uint64_t resolver_jump;
    } landmarks;
};

struct table_row {
    struct cfi_row row;
    struct address_range function;
    bool is_go, switches_stack;
};

bool unwind_table_row(struct unwind_table *table, uint64_t address, struct table_row *found);
/* The segment that holds the address; empty if there is none. */
struct code unwind_table_code(const struct unwind_table *table, uint64_t address);
