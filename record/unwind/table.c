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
    map_deinit(&table->frame_size_at);
    free(table->functions.items);
    free(table);
}

static struct cfi_entries *entries_of(struct unwind_table *table, enum cfi_kind kind)
{
    if (!table->entries[kind])
        table->entries[kind] = cfi_entries_create(table->file, kind);
    return table->entries[kind];
}

static const struct go_table *go_of(struct unwind_table *table)
{
    if (!table->has_looked_for_go)
        table->go = go_table_of(table->file);
    table->has_looked_for_go = true;
    return &table->go;
}

struct description {
    bool is_go;
    struct go_function go;
    struct cfi_entry entry;
};

/* .debug_frame comes last, as it must be unpacked and sorted. */
static bool describe(struct unwind_table *table, uint64_t address, struct description *found)
{
    found->is_go = false;
    if (cfi_entries_find(entries_of(table, CFI_EH_FRAME), address, &found->entry))
        return true;
    found->is_go = go_table_find(go_of(table), address, &found->go);
    return found->is_go ||
           cfi_entries_find(entries_of(table, CFI_DEBUG_FRAME), address, &found->entry);
}

bool unwind_table_row(struct unwind_table *table, uint64_t address, struct table_row *found)
{
    struct description described;
    if (!describe(table, address, &described))
        return false;
    found->function = described.is_go ? described.go.range : described.entry.range;
    found->is_go = described.is_go;
    found->switches_stack = described.is_go && described.go.switches_stack;
    return described.is_go
               ? go_function_row(table->cpu, &described.go, address, &found->row)
               : cfi_row_at(table->cpu, &described.entry, address, &table->bookmarks, &found->row);
}

struct code unwind_table_code(const struct unwind_table *table, uint64_t address)
{
    ARRAY_EACH (segment, &table->file->segments) {
        size_t size = 0;
        if (address - segment->p_vaddr >= segment->p_filesz)
            continue;
        const uint8_t *bytes = elf_file_bytes_at(table->file, segment->p_vaddr, &size);
        return (struct code){bytes, segment->p_vaddr, size};
    }
    return (struct code){};
}

bool unwind_table_function(struct unwind_table *table, uint64_t address,
                           struct address_range *range)
{
    struct description described;
    if (!describe(table, address, &described))
        return false;
    *range = described.is_go ? described.go.range : described.entry.range;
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
    struct go_function function;
    for (size_t i = 0; i < go_of(table)->count; i++)
        if (go_table_function_at(&table->go, i, &function))
            ARRAY_PUSH(&table->functions, function.range);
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
                                                      : (struct address_range){};
}
