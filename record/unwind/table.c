#include "record/unwind/table.h"

struct unwind_table *unwind_table_create(const struct elf_file *file)
{
    struct unwind_table *table = NEW(struct unwind_table);
    table->file = file;
    table->cpu = cpu_of_machine(file->header.e_machine);
    return table;
}

void unwind_table_destroy(struct unwind_table *table)
{
    if (!table)
        return;
    for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++)
        cfi_entries_destroy(table->entries[kind]);
    cfi_bookmarks_deinit(&table->bookmarks);
    free(table->functions.items);
    free(table);
}

static struct cfi_entries *entries_of(struct unwind_table *table, enum cfi_kind kind)
{
    if (!table->entries[kind])
        table->entries[kind] = cfi_entries_create(table->file, kind);
    return table->entries[kind];
}

bool unwind_table_entry(struct unwind_table *table, uint64_t address, struct cfi_entry *entry)
{
    for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++)
        if (cfi_entries_find(entries_of(table, kind), address, entry))
            return true;
    return false;
}

bool unwind_table_row(struct unwind_table *table, uint64_t address, struct cfi_row *row,
                      struct address_range *function)
{
    struct cfi_entry entry;
    if (!unwind_table_entry(table, address, &entry))
        return false;
    *function = entry.range;
    return cfi_row_at(table->cpu, &entry, address, &table->bookmarks, row);
}

bool unwind_table_follows_call(const struct unwind_table *table, uint64_t address)
{
    for (size_t size = LONGEST_CALL_BYTES, available; size > 0; size--) {
        const uint8_t *code = elf_file_bytes_at(table->file, address - size, &available);
        if (code && available >= size)
            return table->cpu->ends_with_call(code, size);
    }
    return false;
}

bool unwind_table_function(struct unwind_table *table, uint64_t address,
                           struct address_range *range)
{
    struct cfi_entry entry;
    if (!unwind_table_entry(table, address, &entry))
        return false;
    *range = entry.range;
    return true;
}

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const struct address_range *)a)->start,
                   ((const struct address_range *)b)->start);
}

static void list_functions(struct unwind_table *table)
{
    ARRAY_RESERVE(&table->functions, 1);
    for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++) {
        struct cfi_entries *entries = entries_of(table, kind);
        struct cfi_entry entry;
        for (size_t i = 0; i < cfi_entries_count(entries); i++)
            if (cfi_entries_at(entries, i, &entry))
                ARRAY_PUSH(&table->functions, entry.range);
    }
    ARRAY_SORT(&table->functions, compare_ranges);
    size_t distinct = 0;
    ARRAY_EACH (range, &table->functions)
        if (!distinct || range->start != table->functions.items[distinct - 1].start)
            table->functions.items[distinct++] = *range;
    table->functions.count = distinct;
}

size_t unwind_table_function_count(struct unwind_table *table)
{
    if (!table->functions.items)
        list_functions(table);
    return table->functions.count;
}

struct address_range unwind_table_function_at(struct unwind_table *table, size_t index)
{
    return index < unwind_table_function_count(table) ? table->functions.items[index]
                                                      : (struct address_range){0};
}
