#include "format/reading/merger.h"

enum {
    /* A few milliseconds of work, beside which starting a thread is little. */
    FULL_PARCEL_BYTES = 2 * MIB,
};

static uint32_t renumbered(const struct renumbering *numbers, size_t own)
{
    return own < numbers->unchanged ? own : numbers->others.items[own - numbers->unchanged];
}

static void add_number(struct renumbering *numbers, uint32_t in_tables)
{
    if (in_tables == numbers->unchanged && !numbers->others.count)
        numbers->unchanged++;
    else
        ARRAY_PUSH(&numbers->others, in_tables);
}

static void renumber_column(const struct merger *merger, int type, uint64_t *values, size_t count)
{
    if (type >= TRACE_TABLE_COUNT || !merger->numbers[type].others.count)
        return;
    const struct renumbering numbers = merger->numbers[type];
    for (size_t i = 0; i < count; i++)
        values[i] = renumbered(&numbers, values[i]);
}

static void start_segment(struct merger *merger)
{
    for (int table = 0; table < TRACE_TABLE_COUNT; table++) {
        merger->numbers[table].unchanged = 1;
        merger->numbers[table].others.count = 0;
    }
    merger->owns_stacks = merger->tables->stacks.count == 1;
}

static void merge_strings(struct merger *merger, const uint64_t *sizes, size_t count,
                          const uint8_t *bytes)
{
    for (size_t i = 0; i < count; bytes += sizes[i++])
        add_number(&merger->numbers[TRACE_STRINGS],
                   trace_add_bytes(merger->tables, bytes, sizes[i]));
}

static size_t number_count(const struct renumbering *numbers)
{
    return numbers->unchanged + numbers->others.count;
}

/*
 * Each segment repeats many stacks of those before. Finding one misses the cache, and its callee
 * must wait for that, so a block's chains are followed side by side, as far as they are known.
 */
static void find_known_stacks(const struct merger *merger, const uint64_t *callers,
                              const uint64_t *frames, size_t count, uint32_t *found)
{
    struct chain {
        uint32_t at;
        struct trace_stack stack;
    } chains[TABLE_BLOCK_ENTRIES];
    const struct renumbering *numbers = &merger->numbers[TRACE_STACKS];
    size_t first = number_count(numbers), active = 0;
    for (size_t i = 0; i < count; i++) {
        chains[active] = (struct chain){i, {callers[i], frames[i]}};
        active += callers[i] < first;
    }
    for (size_t i = 0; i < active; i++)
        chains[i].stack.caller = renumbered(numbers, chains[i].stack.caller);
    while (active) {
        for (size_t i = 0; i < active; i++)
            table_prefetch_stack(merger->tables, chains[i].stack);
        size_t kept = 0;
        for (size_t i = 0; i < active; i++) {
            uint32_t at = chains[i].at;
            found[at] = table_find_stack(merger->tables, chains[i].stack);
            if (found[at] && at + 1 < count && callers[at + 1] == first + at)
                chains[kept++] = (struct chain){at + 1, {found[at], frames[at + 1]}};
        }
        active = kept;
    }
}

static void merge_stack_block(struct merger *merger, const uint64_t *callers,
                              const uint64_t *frames, size_t count)
{
    struct renumbering *numbers = &merger->numbers[TRACE_STACKS];
    uint32_t found[TABLE_BLOCK_ENTRIES] = {};
    find_known_stacks(merger, callers, frames, count, found);
    for (size_t i = 0; i < count; i++)
        add_number(numbers, found[i] ? found[i]
                                     : trace_add_stack(merger->tables,
                                                       renumbered(numbers, callers[i]), frames[i]));
}

static void merge_stacks(struct merger *merger, const uint64_t *callers, uint64_t *frames,
                         size_t count)
{
    struct trace_tables *tables = merger->tables;
    struct renumbering *numbers = &merger->numbers[TRACE_STACKS];
    renumber_column(merger, TRACE_FRAMES, frames, count);
    if (merger->owns_stacks) {
        for (size_t i = 0; i < count; i++) {
            ARRAY_PUSH(&tables->stacks, {renumbered(numbers, callers[i]), frames[i]});
            add_number(numbers, tables->stacks.count - 1);
        }
        return;
    }
    for (size_t first = 0; first < count; first += TABLE_BLOCK_ENTRIES)
        merge_stack_block(merger, callers + first, frames + first,
                          MIN(count - first, TABLE_BLOCK_ENTRIES));
}

static void merge_entries(struct merger *merger, const struct part *part, uint64_t *values)
{
    const struct field_layout *fields = table_layouts[part->of].fields;
    for (size_t f = 0; fields[f].size; f++)
        renumber_column(merger, fields[f].type, values + f * part->count, part->count);
    for (size_t first = 0; first < part->count; first += TABLE_BLOCK_ENTRIES) {
        union table_entry entries[TABLE_BLOCK_ENTRIES];
        uint32_t numbers[TABLE_BLOCK_ENTRIES];
        size_t count = MIN(part->count - first, TABLE_BLOCK_ENTRIES);
        for (size_t i = 0; i < count; i++)
            entries[i] = part_entry(part, values, first + i);
        table_add_entries(merger->tables, part->of, entries, count, numbers);
        for (size_t i = 0; i < count; i++)
            add_number(&merger->numbers[part->of], numbers[i]);
    }
}

static struct error *merge_table(struct merger *merger, const struct part *part, uint64_t *values,
                                 const uint8_t *bytes)
{
    size_t size = trace_table_count(merger->tables, part->of) + part->count;
    TRY(error_context(table_check_size(part->of, size), "cannot read %s", merger->trace_name));
    if (part->of == TRACE_STRINGS)
        merge_strings(merger, values, part->count, bytes);
    else if (part->of == TRACE_STACKS)
        merge_stacks(merger, values, values + part->count, part->count);
    else
        merge_entries(merger, part, values);
    return nullptr;
}

static struct error *show_rows(const struct merger *merger, const struct part *part,
                               uint64_t *values)
{
    const struct trace_tables *tables = merger->tables;
    struct trace_batch batch = {renumbered(&merger->numbers[TRACE_STREAMS], part->of), part->count};
    TRY(trace_schema_parse(trace_string(tables, tables->streams.items[batch.stream].columns),
                           &batch.schema));
    for (size_t i = 0; i < batch.schema.count; i++, values += batch.rows) {
        renumber_column(merger, batch.schema.columns[i].type, values, batch.rows);
        batch.columns[i] = values;
    }
    return merger->visitor->batch(merger->visitor->context, &batch);
}

static struct error *merge_part(struct merger *merger, const struct part *part)
{
    const struct trace_visitor *visitor = merger->visitor;
    uint64_t *values = merger->merging.values.items + part->first_value;
    const uint8_t *bytes = merger->merging.bytes.items + part->first_byte;
    const char *name = (const char *)bytes;
    if (part->kind == PART_OF_TABLE)
        return merge_table(merger, part, values, bytes);
    if (part->kind == PART_OF_ROWS)
        return show_rows(merger, part, values);
    if (part->kind == PART_OF_SEGMENT_START)
        start_segment(merger);
    else if (visitor->unknown_part)
        visitor->unknown_part(visitor->context, name, name + strlen(name) + 1, part->count);
    return nullptr;
}

static void merge_parcel(void *context)
{
    struct merger *merger = context;
    for (size_t i = 0; i < merger->merging.parts.count && !merger->outcome; i++)
        merger->outcome = merge_part(merger, &merger->merging.parts.items[i]);
}

/* False if merging has failed. */
static bool swap_parcels(struct merger *merger)
{
    background_wait(&merger->background);
    merger->has_failed = merger->outcome;
    struct parcel merged = merger->merging;
    merged.parts.count = merged.values.count = merged.bytes.count = 0;
    merger->merging = merger->filling;
    merger->filling = merged;
    return !merger->has_failed;
}

uint64_t *merger_room(struct merger *merger, size_t value_count)
{
    u64_array *values = &merger->filling.values;
    ARRAY_RESERVE(values, values->count + value_count);
    return values->items + values->count;
}

void merger_add(struct merger *merger, struct part part, size_t value_count, const void *bytes,
                size_t byte_count)
{
    struct parcel *parcel = &merger->filling;
    ARRAY_RESERVE(&parcel->values, parcel->values.count + value_count);
    part.first_value = parcel->values.count;
    part.first_byte = parcel->bytes.count;
    parcel->values.count += value_count;
    ARRAY_APPEND(&parcel->bytes, bytes, byte_count);
    ARRAY_PUSH(&parcel->parts, part);
    size_t size = parcel->values.count * sizeof(uint64_t) + parcel->bytes.count +
                  parcel->parts.count * sizeof part;
    if (size >= FULL_PARCEL_BYTES && swap_parcels(merger))
        background_start(&merger->background, true, merge_parcel, merger);
}

static void parcel_deinit(struct parcel *parcel)
{
    free(parcel->parts.items);
    free(parcel->values.items);
    free(parcel->bytes.items);
}

struct error *merger_finish(struct merger *merger)
{
    if (swap_parcels(merger))
        merge_parcel(merger);
    parcel_deinit(&merger->filling);
    parcel_deinit(&merger->merging);
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        free(merger->numbers[table].others.items);
    return TAKE(merger->outcome);
}
