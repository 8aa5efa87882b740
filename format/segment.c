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
        ARRAY_PUSH(&segment->numbers[table], 0);
    ARRAY_PUSH(&segment->stack_frames, 0);
    ARRAY_PUSH(&segment->stack_depths, 0);
}

void segment_deinit(struct segment *segment)
{
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        free(segment->numbers[table].items);
    ARRAY_EACH (callees, &segment->callees)
        free(callees->items);
    free(segment->callees.items);
    free(segment->stack_frames.items);
    free(segment->stack_depths.items);
    free(segment->values.items);
    *segment = (struct segment){0};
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
    column_decode(in, type, values, count);
    if (type >= TRACE_TABLE_COUNT)
        return;
    const u32_array numbers = segment->numbers[type];
    for (size_t i = 0; i < count; i++) {
        if (values[i] >= numbers.count) {
            cursor_fail(in);
            return;
        }
        values[i] = numbers.items[values[i]];
    }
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
        ARRAY_PUSH(&segment->numbers[TRACE_STRINGS],
                   trace_add_bytes(segment->tables, bytes, sizes[i]));
    }
}

static bool add_stack(struct segment *segment, uint64_t distance, uint64_t rank, uint64_t frame)
{
    u32_array *numbers = &segment->numbers[TRACE_STACKS];
    if (distance >= numbers->count)
        return false;
    size_t caller = distance ? numbers->count - distance : 0;
    u32_array *callees = &segment->callees.items[segment->stack_frames.items[caller]];
    if (rank > callees->count || frame >= segment->numbers[TRACE_FRAMES].count ||
        segment->stack_depths.items[caller] >= TRACE_MAX_STACK_DEPTH)
        return false;
    if (rank)
        frame = callees->items[rank - 1];
    else
        ARRAY_PUSH(callees, frame);
    ARRAY_PUSH(&segment->stack_frames, frame);
    ARRAY_PUSH(&segment->stack_depths, segment->stack_depths.items[caller] + 1);

    struct trace_tables *tables = segment->tables;
    struct trace_stack stack = {numbers->items[caller],
                                segment->numbers[TRACE_FRAMES].items[frame]};
    if (segment->owns_stacks) {
        ARRAY_PUSH(numbers, tables->stacks.count);
        ARRAY_PUSH(&tables->stacks, stack);
    } else {
        ARRAY_PUSH(numbers, trace_add_stack(tables, stack.caller, stack.frame));
    }
    return true;
}

/* Some stacks that lie ahead. A stack at distance 1 continues the chain of the one before. */
struct chain {
    size_t next;
    uint32_t caller_frame;
};

/*
 * Adding a stack misses the cache several times, each waiting on the last, and so does its callee.
 * This only warms the cache: it follows all the chains of a block side by side.
 */
static void warm_up(const struct segment *segment, const uint64_t *distances, const uint64_t *ranks,
                    size_t count)
{
    struct chain chains[STACK_BLOCK];
    size_t known = segment->stack_frames.count, active = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t caller = known + i - distances[i];
        if (caller >= known)
            continue;
        __builtin_prefetch(&segment->stack_depths.items[caller]);
        __builtin_prefetch(&segment->numbers[TRACE_STACKS].items[caller]);
        chains[active++] = (struct chain){i, segment->stack_frames.items[caller]};
    }
    const u32_array *callees = segment->callees.items;
    while (active > 1) {
        for (size_t i = 0; i < active; i++)
            __builtin_prefetch(callees[chains[i].caller_frame].items);
        size_t kept = 0;
        for (size_t i = 0; i < active; i++) {
            const u32_array *ranked = &callees[chains[i].caller_frame];
            size_t at = chains[i].next;
            if (!ranks[at] || ranks[at] > ranked->count)
                continue;
            uint32_t frame = ranked->items[ranks[at] - 1];
            __builtin_prefetch(&segment->numbers[TRACE_FRAMES].items[frame]);
            if (at + 1 < count && distances[at + 1] == 1)
                chains[kept++] = (struct chain){at + 1, frame};
        }
        active = kept;
    }
}

static void read_stacks(struct segment *segment, struct cursor *in, uint64_t count)
{
    uint64_t *distances = room_for(segment, in, count, 3);
    if (!distances)
        return;
    uint64_t *ranks = distances + count, *frames = ranks + count;
    column_decode(in, TRACE_TYPE_NUMBER, distances, 2 * count);
    size_t unranked = 0;
    for (size_t i = 0; i < count; i++)
        unranked += !ranks[i];
    column_decode(in, TRACE_FRAMES, frames, unranked);
    ARRAY_EXTEND(&segment->callees, segment->numbers[TRACE_FRAMES].count);
    for (size_t i = 0; i < count && !in->failed; i++) {
        if (i % STACK_BLOCK == 0)
            warm_up(segment, distances + i, ranks + i, MIN(count - i, STACK_BLOCK));
        if (!add_stack(segment, distances[i], ranks[i], ranks[i] ? 0 : *frames++))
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
            ARRAY_PUSH(&segment->numbers[table], table_add_entry(segment->tables, table, &entry));
        else
            cursor_fail(in);
    }
}

static struct error *read_table(struct segment *segment, struct cursor *in, enum trace_table table)
{
    uint64_t count = cursor_varint(in);
    size_t so_far = MAX(segment->numbers[table].count, trace_table_count(segment->tables, table));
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
    if (!stream || stream >= segment->numbers[TRACE_STREAMS].count)
        return error_new(ERROR_CORRUPT, "rows of an unknown stream");
    struct trace_batch batch = {segment->numbers[TRACE_STREAMS].items[stream], rows};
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
