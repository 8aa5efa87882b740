#include "format/segment.h"

#include "common/text/text.h"

enum {
    STACK_BLOCK = 256
};

void segment_init(struct segment *segment, struct trace_tables *tables,
                  const struct trace_visitor *visitor)
{
    *segment = (struct segment){tables, visitor, .owns_stacks = tables->stacks.count == 1};
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        segment->numbers[table].unchanged = 1;
    ARRAY_PUSH(&segment->callee_pool, 0);
    ARRAY_PUSH(&segment->stack_frames, 0);
    ARRAY_PUSH(&segment->stack_depths, 0);
}

void segment_deinit(struct segment *segment)
{
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        free(segment->numbers[table].others.items);
    free(segment->callee_pool.items);
    free(segment->callees.items);
    free(segment->stack_frames.items);
    free(segment->stack_depths.items);
    free(segment->values.items);
    *segment = (struct segment){0};
}

static size_t entry_count(const struct segment *segment, enum trace_table table)
{
    return segment->numbers[table].unchanged + segment->numbers[table].others.count;
}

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

/* Room for the columns of a part. Each value takes at least a byte, which bounds the memory. */
static uint64_t *room_for(struct segment *segment, struct cursor *in, uint64_t count,
                          size_t columns)
{
    if (count > cursor_left(in) || count * columns > MAX_PART_VALUES) {
        cursor_fail(in);
        return NULL;
    }
    ARRAY_RESERVE(&segment->values, count * columns);
    return segment->values.items;
}

/* Numbers in tables come out checked and renumbered. */
static void read_column(struct segment *segment, struct cursor *in, int type, uint64_t *values,
                        size_t count)
{
    uint64_t highest = column_decode(in, type, values, count);
    if (type >= TRACE_TABLE_COUNT || highest < segment->numbers[type].unchanged)
        return;
    if (highest >= entry_count(segment, type)) {
        cursor_fail(in);
        return;
    }
    const struct renumbering numbers = segment->numbers[type];
    for (size_t i = 0; i < count; i++)
        values[i] = renumbered(&numbers, values[i]);
}

static void read_strings(struct segment *segment, struct cursor *in, uint64_t count)
{
    uint64_t *sizes = room_for(segment, in, count, 1);
    if (sizes)
        column_decode(in, TRACE_TYPE_NUMBER, sizes, count);
    for (size_t i = 0; sizes && i < count; i++) {
        const void *bytes = cursor_bytes(in, sizes[i]);
        if (in->failed || sizes[i] > TRACE_MAX_STRING_BYTES) {
            cursor_fail(in);
            return;
        }
        add_number(&segment->numbers[TRACE_STRINGS],
                   trace_add_bytes(segment->tables, bytes, sizes[i]));
    }
}

static void add_callee(u32_array *pool, struct callee_list *list, uint32_t frame)
{
    if (!(list->count & (list->count - 1))) {
        size_t first = pool->count;
        ARRAY_EXTEND(pool, first + MAX(2 * list->count, 1));
        memcpy(pool->items + first, pool->items + list->first, list->count * sizeof frame);
        list->first = first;
    }
    pool->items[list->first + list->count++] = frame;
}

/* Part of the table of stacks, as the file has it. */
struct coded_stacks {
    size_t count;
    uint64_t *distances, *ranks;
    const uint64_t *frames; /* of those without a rank */
};

/*
 * Finding a stack's frame misses the cache, and its callee's must wait for that. So this follows
 * the chains of a block side by side, as far as their ranks are known, and leaves 0 for the rest.
 */
static void follow_chains(struct segment *segment, size_t first, const struct coded_stacks *block)
{
    struct chain {
        uint32_t next, caller_frame;
    } chains[STACK_BLOCK];
    uint32_t *frames = segment->stack_frames.items;
    size_t active = 0;
    for (size_t i = 0; i < block->count; i++) {
        uint64_t caller = first + i - block->distances[i];
        chains[active] = (struct chain){i, caller};
        active += caller < first;
    }
    for (size_t i = 0; i < active; i++) {
        __builtin_prefetch(&segment->stack_depths.items[chains[i].caller_frame]);
        __builtin_prefetch(&frames[chains[i].caller_frame]);
    }
    for (size_t i = 0; i < active; i++) {
        chains[i].caller_frame = frames[chains[i].caller_frame];
        __builtin_prefetch(&segment->callees.items[chains[i].caller_frame]);
    }
    /* No step has a branch to mispredict, which would keep the misses from overlapping. */
    while (active) {
        uint32_t places[STACK_BLOCK];
        for (size_t i = 0; i < active; i++) {
            struct callee_list list = segment->callees.items[chains[i].caller_frame];
            uint64_t index = block->ranks[chains[i].next] - 1;
            places[i] = (list.first + index) & -(uint32_t)(index < list.count);
            __builtin_prefetch(&segment->callee_pool.items[places[i]]);
        }
        size_t kept = 0;
        for (size_t i = 0; i < active; i++) {
            uint32_t at = chains[i].next, frame = segment->callee_pool.items[places[i]];
            frames[first + at] = frame;
            __builtin_prefetch(&segment->callees.items[frame]);
            chains[kept] = (struct chain){at + 1, frame};
            kept += (frame != 0) & (at + 1 < block->count) & (block->distances[at + 1] == 1);
        }
        active = kept;
    }
}

static bool find_frames(struct segment *segment, size_t first, struct coded_stacks *block)
{
    uint32_t *frames = segment->stack_frames.items;
    uint16_t *depths = segment->stack_depths.items;
    for (size_t i = 0; i < block->count; i++) {
        uint64_t distance = block->distances[i], rank = block->ranks[i];
        size_t stack = first + i, caller = distance ? stack - distance : 0;
        if (distance >= stack || depths[caller] >= TRACE_MAX_STACK_DEPTH)
            return false;
        depths[stack] = depths[caller] + 1;
        if (frames[stack])
            continue;
        struct callee_list *list = &segment->callees.items[frames[caller]];
        if (rank > list->count)
            return false;
        frames[stack] =
            rank ? segment->callee_pool.items[list->first + rank - 1] : *block->frames++;
        if (!rank)
            add_callee(&segment->callee_pool, list, frames[stack]);
    }
    return true;
}

static void add_stacks(struct segment *segment, size_t first, const struct coded_stacks *block)
{
    struct trace_tables *tables = segment->tables;
    struct renumbering *numbers = &segment->numbers[TRACE_STACKS];
    for (size_t i = 0; i < block->count; i++) {
        uint64_t distance = block->distances[i];
        struct trace_stack stack = {
            renumbered(numbers, distance ? first + i - distance : 0),
            renumbered(&segment->numbers[TRACE_FRAMES], segment->stack_frames.items[first + i]),
        };
        if (segment->owns_stacks)
            ARRAY_PUSH(&tables->stacks, stack);
        add_number(numbers, segment->owns_stacks
                                ? tables->stacks.count - 1
                                : trace_add_stack(tables, stack.caller, stack.frame));
    }
}

static void read_stacks(struct segment *segment, struct cursor *in, uint64_t count)
{
    uint64_t *distances = room_for(segment, in, count, 3);
    if (!distances)
        return;
    uint64_t *ranks = distances + count, *frames = ranks + count;
    column_decode(in, TRACE_TYPE_NUMBER, distances, 2 * count);
    size_t unranked = 0, first = segment->stack_frames.count;
    for (size_t i = 0; i < count; i++)
        unranked += !ranks[i];
    if (column_decode(in, TRACE_FRAMES, frames, unranked) >= entry_count(segment, TRACE_FRAMES))
        cursor_fail(in);
    ARRAY_EXTEND(&segment->callees, entry_count(segment, TRACE_FRAMES));
    ARRAY_EXTEND(&segment->stack_frames, first + count);
    ARRAY_EXTEND(&segment->stack_depths, first + count);
    struct coded_stacks block = {.frames = frames};
    for (size_t i = 0; i < count && !in->failed; i += STACK_BLOCK) {
        block = (struct coded_stacks){MIN(count - i, STACK_BLOCK), distances + i, ranks + i,
                                      block.frames};
        follow_chains(segment, first + i, &block);
        if (find_frames(segment, first + i, &block))
            add_stacks(segment, first + i, &block);
        else
            cursor_fail(in);
    }
}

union entry {
    uint8_t bytes[MAX_ENTRY_BYTES];
    struct trace_module module;
    struct trace_process process;
    struct trace_stream stream;
};

static bool is_valid_stream(const struct trace_tables *tables, const struct trace_stream *stream)
{
    struct trace_schema schema;
    const char *columns = trace_string(tables, stream->columns);
    struct error *error = trace_schema_parse(columns, &schema);
    bool is_valid =
        !error && (!stream->measurement || text_starts_with(columns, TRACE_SAMPLE_COLUMNS));
    error_free(error);
    return is_valid;
}

static bool is_valid_entry(const struct trace_tables *tables, enum trace_table table,
                           const union entry *entry)
{
    switch (table) {
    case TRACE_MODULES:
        return entry->module.kind < TRACE_MODULE_KINDS;
    case TRACE_PROCESSES:
        return entry->process.origin < TRACE_ORIGINS;
    case TRACE_STREAMS:
        return is_valid_stream(tables, &entry->stream);
    default:
        return true;
    }
}

static void read_entries(struct segment *segment, struct cursor *in, enum trace_table table,
                         uint64_t count)
{
    const struct field_layout *fields = table_layouts[table].fields;
    size_t field_count = 0;
    while (fields[field_count].size)
        field_count++;
    uint64_t *values = room_for(segment, in, count, field_count);
    if (!values)
        return;
    for (size_t f = 0; f < field_count; f++)
        read_column(segment, in, fields[f].type, values + f * count, count);
    for (size_t i = 0; i < count && !in->failed; i++) {
        union entry entry = {0};
        for (size_t f = 0; f < field_count; f++)
            memcpy(entry.bytes + fields[f].offset, &values[f * count + i], fields[f].size);
        if (is_valid_entry(segment->tables, table, &entry))
            add_number(&segment->numbers[table], table_add_entry(segment->tables, table, &entry));
        else
            cursor_fail(in);
    }
}

static struct error *read_table(struct segment *segment, struct cursor *in, enum trace_table table)
{
    uint64_t count = cursor_varint(in);
    size_t so_far = MAX(entry_count(segment, table), trace_table_count(segment->tables, table));
    if (count <= cursor_left(in) && so_far + count > MAX_TABLE_ENTRIES)
        return error_new(ERROR_LIMIT, "more than %d %s; report on fewer traces at a time",
                         MAX_TABLE_ENTRIES, table_layouts[table].name);
    if (table == TRACE_STRINGS)
        read_strings(segment, in, count);
    else if (table == TRACE_STACKS)
        read_stacks(segment, in, count);
    else
        read_entries(segment, in, table, count);
    return NULL;
}

static struct error *read_rows(struct segment *segment, struct cursor *in)
{
    const struct trace_tables *tables = segment->tables;
    uint64_t stream = cursor_varint(in), rows = cursor_varint(in);
    if (!stream || stream >= entry_count(segment, TRACE_STREAMS))
        return error_new(ERROR_CORRUPT, "rows of an unknown stream");
    struct trace_batch batch = {renumbered(&segment->numbers[TRACE_STREAMS], stream), rows};
    const char *columns = trace_string(tables, tables->streams.items[batch.stream].columns);
    TRY(trace_schema_parse(columns, &batch.schema));
    uint64_t *values = room_for(segment, in, rows, batch.schema.count);
    for (size_t i = 0; values && i < batch.schema.count; i++) {
        read_column(segment, in, batch.schema.columns[i].type, values + i * rows, rows);
        batch.columns[i] = values + i * rows;
    }
    if (in->failed || cursor_left(in) || !rows)
        return NULL;
    struct error *error = segment->visitor->batch(segment->visitor->context, &batch);
    segment->visitor_failed = error;
    return error;
}

static struct error *read_part(struct segment *segment, const char *name, uint8_t flags,
                               struct cursor *in)
{
    if (text_equal(name, PART_ROWS))
        return read_rows(segment, in);
    if (text_equal(name, PART_END)) {
        segment->has_ended = true;
        return NULL;
    }
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        if (text_equal(name, table_layouts[table].name))
            return read_table(segment, in, table);
    if (flags & PART_REQUIRED)
        return error_new(ERROR_UNSUPPORTED,
                         "it needs the part '%.80s', which this release does not know; "
                         "use a newer calrep",
                         name);
    if (segment->visitor->unknown_part)
        segment->visitor->unknown_part(segment->visitor->context, name, in->at, cursor_left(in));
    in->at = in->end;
    return NULL;
}

struct error *segment_decode(struct segment *segment, const void *payload, size_t size)
{
    struct cursor in = cursor_over(payload, size);
    if (cursor_varint(&in) != segment->chunk_count++ || in.failed)
        return error_new(ERROR_CORRUPT, "a chunk is out of order");
    while (cursor_left(&in)) {
        const char *name = cursor_text(&in);
        uint8_t flags = cursor_uint(&in, 1);
        struct cursor part = cursor_slice(&in, cursor_u32(&in));
        if (in.failed || segment->has_ended)
            return error_new(ERROR_CORRUPT, "a part lies outside its chunk or segment");
        TRY(read_part(segment, name, flags, &part));
        if (part.failed || cursor_left(&part))
            return error_new(ERROR_CORRUPT, "the part '%.80s' is not valid", name);
    }
    return NULL;
}
