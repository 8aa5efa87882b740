/* The unwinder's own view of an unwind_table. */
#pragma once

#include "record/unwind/cfi/row.h"

struct unwind_table {
    const struct elf_file *file;
    const struct cpu *cpu;                  /* NULL if the file cannot be unwound */
    struct cfi_entries *entries[CFI_KINDS]; /* each made on first use */
    struct cfi_bookmarks bookmarks;
    ARRAY(struct address_range) functions; /* made on first use */
};

bool unwind_table_entry(struct unwind_table *table, uint64_t address, struct cfi_entry *entry);
/* `function` gets the bounds of the row's entry. */
bool unwind_table_row(struct unwind_table *table, uint64_t address, struct cfi_row *row,
                      struct address_range *function);
bool unwind_table_follows_call(const struct unwind_table *table, uint64_t address);
