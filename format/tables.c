#include "format/layout.h"

#define TABLE(array, entry) #array, offsetof(struct trace_tables, array), sizeof(struct entry)
#define FIELD(entry, member, type)                                                                 \
    {offsetof(struct entry, member), sizeof((struct entry *)0)->member, type}

const struct table_layout table_layouts[TRACE_TABLE_COUNT] = {
    [TRACE_STRINGS] = {"strings"},
    [TRACE_RUNS] = {TABLE(runs, trace_run), {FIELD(trace_run, id, TRACE_TYPE_NUMBER)}},
    [TRACE_MODULES] = {TABLE(modules, trace_module),
                       {
                           FIELD(trace_module, kind, TRACE_TYPE_NUMBER),
                           FIELD(trace_module, path, TRACE_STRINGS),
                           FIELD(trace_module, build_id, TRACE_STRINGS),
                           FIELD(trace_module, content_hash, TRACE_TYPE_NUMBER),
                           FIELD(trace_module, machine, TRACE_TYPE_NUMBER),
                       }},
    [TRACE_SYMBOLS] = {TABLE(symbols, trace_symbol),
                       {
                           FIELD(trace_symbol, module, TRACE_MODULES),
                           FIELD(trace_symbol, name, TRACE_STRINGS),
                           FIELD(trace_symbol, start, TRACE_TYPE_NUMBER),
                           FIELD(trace_symbol, size, TRACE_TYPE_NUMBER),
                       }},
    [TRACE_FRAMES] = {TABLE(frames, trace_frame),
                      {
                          FIELD(trace_frame, symbol, TRACE_SYMBOLS),
                          FIELD(trace_frame, offset, TRACE_TYPE_NUMBER),
                      }},
    [TRACE_STACKS] = {TABLE(stacks, trace_stack)},
    [TRACE_PROCESSES] = {TABLE(processes, trace_process),
                         {
                             FIELD(trace_process, run, TRACE_RUNS),
                             FIELD(trace_process, serial, TRACE_TYPE_DELTA),
                             FIELD(trace_process, parent_serial, TRACE_TYPE_DELTA),
                             FIELD(trace_process, start_ns, TRACE_TYPE_TIME),
                             FIELD(trace_process, pid, TRACE_TYPE_DELTA),
                             FIELD(trace_process, parent_pid, TRACE_TYPE_DELTA),
                             FIELD(trace_process, origin, TRACE_TYPE_NUMBER),
                             FIELD(trace_process, name, TRACE_STRINGS),
                             FIELD(trace_process, path, TRACE_STRINGS),
                         }},
    [TRACE_THREADS] = {TABLE(threads, trace_thread),
                       {
                           FIELD(trace_thread, process, TRACE_PROCESSES),
                           FIELD(trace_thread, serial, TRACE_TYPE_DELTA),
                           FIELD(trace_thread, start_ns, TRACE_TYPE_TIME),
                           FIELD(trace_thread, tid, TRACE_TYPE_DELTA),
                           FIELD(trace_thread, name, TRACE_STRINGS),
                       }},
    [TRACE_STREAMS] = {TABLE(streams, trace_stream),
                       {
                           FIELD(trace_stream, run, TRACE_RUNS),
                           FIELD(trace_stream, name, TRACE_STRINGS),
                           FIELD(trace_stream, columns, TRACE_STRINGS),
                           FIELD(trace_stream, measurement, TRACE_STRINGS),
                           FIELD(trace_stream, event, TRACE_STRINGS),
                           FIELD(trace_stream, unit, TRACE_STRINGS),
                           FIELD(trace_stream, period, TRACE_TYPE_NUMBER),
                       }},
};

/* A table seen without its type. It is copied in and out, since a cast would break aliasing. */
static byte_array array_of(const struct trace_tables *tables, enum trace_table table)
{
    byte_array array;
    memcpy(&array, (const char *)tables + table_layouts[table].array_offset, sizeof array);
    return array;
}

static uint32_t append_entry(struct trace_tables *tables, enum trace_table table, const void *entry)
{
    size_t size = table_layouts[table].entry_size;
    byte_array array = array_of(tables, table);
    if (array.count == array.capacity)
        array.items = array_grow(array.items, &array.capacity, array.count + 1, size);
    memcpy(array.items + array.count++ * size, entry, size);
    memcpy((char *)tables + table_layouts[table].array_offset, &array, sizeof array);
    return array.count - 1;
}

void trace_tables_init(struct trace_tables *tables)
{
    static const uint8_t none[MAX_ENTRY_BYTES];
    *tables = (struct trace_tables){.indexed_stacks = 1};
    for (int table = TRACE_RUNS; table < TRACE_TABLE_COUNT; table++)
        append_entry(tables, table, none);
}

void trace_tables_deinit(struct trace_tables *tables)
{
    string_pool_deinit(&tables->strings);
    for (int table = TRACE_RUNS; table < TRACE_TABLE_COUNT; table++) {
        free(array_of(tables, table).items);
        map_deinit(&tables->index[table]);
    }
    *tables = (struct trace_tables){};
}

size_t trace_table_count(const struct trace_tables *tables, enum trace_table table)
{
    return table == TRACE_STRINGS ? string_pool_count(&tables->strings)
                                  : array_of(tables, table).count;
}

size_t trace_tables_memory(const struct trace_tables *tables)
{
    size_t bytes = tables->strings.total_size;
    for (int table = TRACE_RUNS; table < TRACE_TABLE_COUNT; table++)
        bytes += array_of(tables, table).count * table_layouts[table].entry_size +
                 tables->index[table].capacity * sizeof(struct map_slot);
    return bytes;
}

const uint8_t *table_entry(const struct trace_tables *tables, enum trace_table table, size_t number)
{
    return array_of(tables, table).items + number * table_layouts[table].entry_size;
}

struct error *table_check_size(enum trace_table table, size_t entries)
{
    if (entries <= MAX_TABLE_ENTRIES)
        return nullptr;
    return error_new(ERROR_LIMIT, "more than %d %s; report on fewer traces at a time",
                     MAX_TABLE_ENTRIES, table_layouts[table].name);
}

struct entry_search {
    const uint8_t *entries;
    const void *wanted;
    size_t size;
};

static bool is_same_entry(const void *context, uint32_t number)
{
    const struct entry_search *search = context;
    return memcmp(search->entries + number * search->size, search->wanted, search->size) == 0;
}

static uint32_t add_hashed_entry(struct trace_tables *tables, enum trace_table table,
                                 const void *entry, uint64_t hash)
{
    struct entry_search search = {array_of(tables, table).items, entry,
                                  table_layouts[table].entry_size};
    uint32_t *number = map_intern(&tables->index[table], hash, is_same_entry, &search);
    if (!*number)
        *number = append_entry(tables, table, entry);
    return *number;
}

uint32_t table_add_entry(struct trace_tables *tables, enum trace_table table, const void *entry)
{
    return add_hashed_entry(tables, table, entry,
                            hash_bytes(entry, table_layouts[table].entry_size));
}

void table_add_entries(struct trace_tables *tables, enum trace_table table,
                       const union table_entry *entries, size_t count, uint32_t *numbers)
{
    const struct map *index = &tables->index[table];
    uint64_t hashes[TABLE_BLOCK_ENTRIES];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_bytes(&entries[i], table_layouts[table].entry_size);
        map_prefetch(index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(table_entry(tables, table, map_get(index, hashes[i])));
    for (size_t i = 0; i < count; i++)
        numbers[i] = add_hashed_entry(tables, table, &entries[i], hashes[i]);
}

uint32_t trace_add_bytes(struct trace_tables *tables, const void *bytes, size_t size)
{
    return string_pool_add_bytes(&tables->strings, bytes,
                                 MIN(size, (size_t)TRACE_MAX_STRING_BYTES));
}

uint32_t trace_add_string(struct trace_tables *tables, const char *text)
{
    return text ? trace_add_bytes(tables, text, strlen(text)) : 0;
}

uint32_t trace_add_run(struct trace_tables *tables, struct trace_run run)
{
    return table_add_entry(tables, TRACE_RUNS, &run);
}

uint32_t trace_add_module(struct trace_tables *tables, struct trace_module module)
{
    return table_add_entry(tables, TRACE_MODULES, &module);
}

uint32_t trace_add_symbol(struct trace_tables *tables, struct trace_symbol symbol)
{
    return table_add_entry(tables, TRACE_SYMBOLS, &symbol);
}

uint32_t trace_add_frame(struct trace_tables *tables, uint32_t symbol, uint64_t address)
{
    struct trace_frame frame = {address - tables->symbols.items[symbol].start, symbol, 0};
    return table_add_entry(tables, TRACE_FRAMES, &frame);
}

uint32_t trace_append_frame(struct trace_tables *tables, uint32_t symbol, uint64_t address)
{
    ARRAY_PUSH(&tables->frames, {address - tables->symbols.items[symbol].start, symbol});
    return tables->frames.count - 1;
}

/*
 * New stacks come in chains, so most stand just after their caller. Those are found there, with no
 * cache miss, and only the others are indexed.
 */
uint32_t trace_add_stack(struct trace_tables *tables, uint32_t caller, uint32_t frame)
{
    const struct trace_stack *stacks = tables->stacks.items;
    size_t count = tables->stacks.count;
    if (caller + 1 < count) /* so that the two misses overlap */
        map_prefetch(&tables->index[TRACE_STACKS], map_pair(caller, frame));
    if (caller + 1 < count && stacks[caller + 1].caller == caller &&
        stacks[caller + 1].frame == frame)
        return caller + 1;
    if (caller + 1 < count) {
        struct map *index = &tables->index[TRACE_STACKS];
        for (size_t i = tables->indexed_stacks; i < count; i++)
            if (stacks[i].caller + 1 != i)
                map_put(index, map_pair(stacks[i].caller, stacks[i].frame), i);
        tables->indexed_stacks = count;
        uint32_t *number = map_entry(index, map_pair(caller, frame));
        if (*number)
            return *number;
        *number = tables->indexed_stacks++;
    }
    ARRAY_PUSH(&tables->stacks, {caller, frame});
    return count;
}

/* Times are rounded as the file rounds them, so that an entry equals its copy from a file. */
uint32_t trace_add_process(struct trace_tables *tables, struct trace_process process)
{
    process.start_ns -= process.start_ns % NS_PER_US;
    return table_add_entry(tables, TRACE_PROCESSES, &process);
}

uint32_t trace_add_thread(struct trace_tables *tables, struct trace_thread thread)
{
    thread.start_ns -= thread.start_ns % NS_PER_US;
    return table_add_entry(tables, TRACE_THREADS, &thread);
}

uint32_t trace_add_stream(struct trace_tables *tables, struct trace_stream stream)
{
    return table_add_entry(tables, TRACE_STREAMS, &stream);
}
