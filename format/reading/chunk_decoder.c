#include "format/reading/chunk_decoder.h"

#include "common/text/text.h"

void chunk_decoder_init(struct chunk_decoder *decoder, struct merger *merger,
                        struct stack_decoder *stacks, bool passes_over_stacks)
{
    *decoder = (struct chunk_decoder){merger, stacks, passes_over_stacks};
    stack_decoder_clear(stacks);
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        decoder->entry_counts[table] = 1;
    ARRAY_EXTEND(&decoder->texts, 1);
    ARRAY_EXTEND(&decoder->text_starts, 1);
    ARRAY_EXTEND(&decoder->streams, 1);
    merger_add(merger, (struct part){PART_OF_SEGMENT_START}, 0, nullptr, 0);
}

void chunk_decoder_deinit(struct chunk_decoder *decoder)
{
    free(decoder->texts.items);
    free(decoder->text_starts.items);
    free(decoder->streams.items);
    error_free(decoder->excess);
}

static void exceed(struct chunk_decoder *decoder, struct cursor *in, const char *subject, int limit,
                   const char *unit)
{
    decoder->excess = error_new(ERROR_LIMIT, "%s has more than %d %s", subject, limit, unit);
    cursor_fail(in);
}

/* Room for the columns of a part. Each value takes at least a byte, which bounds the memory. */
static uint64_t *room_for(struct chunk_decoder *decoder, struct cursor *in, uint64_t count,
                          size_t columns)
{
    if (count > cursor_left(in))
        cursor_fail(in);
    else if (count * columns > MAX_PART_VALUES)
        exceed(decoder, in, "a part", MAX_PART_VALUES, "values");
    else
        return merger_room(decoder->merger, count * columns);
    return nullptr;
}

/* A part is valid if reading it has taken all its bytes, and no more. */
static bool is_whole(const struct cursor *in)
{
    return !in->failed && !cursor_left(in);
}

static void read_column(const struct chunk_decoder *decoder, struct cursor *in, int type,
                        uint64_t *values, size_t count)
{
    uint64_t highest = column_decode(in, type, values, count);
    if (type < TRACE_TABLE_COUNT && highest >= decoder->entry_counts[type])
        cursor_fail(in);
}

static void read_strings(struct chunk_decoder *decoder, struct cursor *in, struct part part)
{
    uint64_t *sizes = room_for(decoder, in, part.count, 1);
    if (!sizes)
        return;
    column_decode(in, TRACE_TYPE_NUMBER, sizes, part.count);
    struct cursor all = *in;
    for (size_t i = 0; i < part.count; i++) {
        const void *bytes = cursor_bytes(in, sizes[i]);
        if (!in->failed && sizes[i] > TRACE_MAX_STRING_BYTES)
            exceed(decoder, in, "a string", TRACE_MAX_STRING_BYTES, "bytes");
        if (in->failed)
            return;
        /* Only a text that names a type can be columns. */
        bool is_kept = memchr(bytes, ':', sizes[i]);
        ARRAY_PUSH(&decoder->text_starts, is_kept ? decoder->texts.count : 0);
        if (is_kept) {
            ARRAY_APPEND(&decoder->texts, bytes, sizes[i]);
            ARRAY_PUSH(&decoder->texts, '\0');
        }
    }
    if (is_whole(in))
        merger_add(decoder->merger, part, part.count, all.at, cursor_left(&all));
}

static void read_stacks(struct chunk_decoder *decoder, struct cursor *in, struct part part)
{
    uint64_t *distances = room_for(decoder, in, part.count, 3);
    if (!distances)
        return;
    uint64_t *ranks = distances + part.count, *frames = ranks + part.count;
    column_decode(in, TRACE_TYPE_NUMBER, distances, 2 * part.count);
    size_t unranked = 0;
    for (size_t i = 0; i < part.count; i++)
        unranked += !ranks[i];
    read_column(decoder, in, TRACE_FRAMES, frames, unranked);
    struct coded_stacks stacks = {part.count, distances, ranks, frames};
    if (is_whole(in) &&
        stack_decoder_decode(decoder->stacks, stacks, decoder->entry_counts[TRACE_FRAMES]))
        merger_add(decoder->merger, part, 2 * part.count, nullptr, 0);
    else if (decoder->stacks->is_too_deep)
        exceed(decoder, in, "a stack", TRACE_MAX_STACK_DEPTH, "frames");
    else
        cursor_fail(in);
}

static bool add_stream(struct chunk_decoder *decoder, struct trace_stream stream)
{
    const char *columns = decoder->texts.items + decoder->text_starts.items[stream.columns];
    struct trace_schema schema;
    struct error *error = trace_schema_parse(columns, &schema);
    bool is_valid =
        !error && (!stream.measurement || text_starts_with(columns, TRACE_SAMPLE_COLUMNS));
    if (error && error->kind == ERROR_LIMIT)
        decoder->excess = TAKE(error);
    error_free(error);
    struct column_types types = {};
    for (; is_valid && types.count < schema.count; types.count++)
        types.of[types.count] = schema.columns[types.count].type;
    ARRAY_PUSH(&decoder->streams, types);
    return is_valid;
}

static bool check_entry(struct chunk_decoder *decoder, const struct part *part,
                        const uint64_t *values, size_t at)
{
    switch (part->of) {
    case TRACE_MODULES:
        return part_entry(part, values, at).module.kind < TRACE_MODULE_KINDS;
    case TRACE_PROCESSES:
        return part_entry(part, values, at).process.origin < TRACE_ORIGINS;
    case TRACE_STREAMS:
        return add_stream(decoder, part_entry(part, values, at).stream);
    default:
        return true;
    }
}

static void read_entries(struct chunk_decoder *decoder, struct cursor *in, struct part part)
{
    const struct field_layout *fields = table_layouts[part.of].fields;
    size_t field_count = 0;
    while (fields[field_count].size)
        field_count++;
    uint64_t *values = room_for(decoder, in, part.count, field_count);
    for (size_t f = 0; values && f < field_count; f++)
        read_column(decoder, in, fields[f].type, values + f * part.count, part.count);
    for (size_t i = 0; values && i < part.count && !in->failed; i++)
        if (!check_entry(decoder, &part, values, i))
            cursor_fail(in);
    if (is_whole(in))
        merger_add(decoder->merger, part, part.count * field_count, nullptr, 0);
}

static struct error *read_table(struct chunk_decoder *decoder, struct cursor *in,
                                enum trace_table table)
{
    struct part part = {PART_OF_TABLE, table, cursor_varint(in)};
    if (part.count <= cursor_left(in))
        TRY(table_check_size(table, decoder->entry_counts[table] + part.count));
    if (table == TRACE_STRINGS)
        read_strings(decoder, in, part);
    else if (table != TRACE_STACKS)
        read_entries(decoder, in, part);
    else if (decoder->passes_over_stacks)
        in->at = in->end;
    else
        read_stacks(decoder, in, part);
    decoder->entry_counts[table] += part.count;
    return nullptr;
}

static struct error *read_rows(struct chunk_decoder *decoder, struct cursor *in)
{
    uint64_t stream = cursor_varint(in), rows = cursor_varint(in);
    if (!stream || stream >= decoder->streams.count)
        return error_new(ERROR_CORRUPT, "rows of an unknown stream");
    const struct column_types *types = &decoder->streams.items[stream];
    if (decoder->passes_over_stacks && memchr(types->of, TRACE_STACKS, types->count)) {
        in->at = in->end;
        return nullptr;
    }
    uint64_t *values = room_for(decoder, in, rows, types->count);
    for (size_t i = 0; values && i < types->count; i++)
        read_column(decoder, in, types->of[i], values + i * rows, rows);
    if (is_whole(in) && rows)
        merger_add(decoder->merger, (struct part){PART_OF_ROWS, stream, rows}, rows * types->count,
                   nullptr, 0);
    return nullptr;
}

static void read_later_part(struct chunk_decoder *decoder, const char *name, struct cursor *in)
{
    struct part part = {PART_OF_LATER_RELEASE, .count = cursor_left(in)};
    AUTO_ARRAY byte_array bytes = {};
    ARRAY_APPEND(&bytes, name, strlen(name) + 1);
    ARRAY_APPEND(&bytes, in->at, part.count);
    merger_add(decoder->merger, part, 0, bytes.items, bytes.count);
    in->at = in->end;
}

static struct error *read_part(struct chunk_decoder *decoder, const char *name, uint8_t flags,
                               struct cursor *in)
{
    if (text_equal(name, PART_ROWS))
        return read_rows(decoder, in);
    if (text_equal(name, PART_END)) {
        decoder->has_ended = true;
        return nullptr;
    }
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        if (text_equal(name, table_layouts[table].name))
            return read_table(decoder, in, table);
    if (flags & PART_REQUIRED)
        return error_new(ERROR_UNSUPPORTED,
                         "it needs the part '%.80s', which this release does not know; "
                         "use a newer calrep",
                         name);
    read_later_part(decoder, name, in);
    return nullptr;
}

struct error *chunk_decoder_decode(struct chunk_decoder *decoder, const void *payload, size_t size)
{
    struct cursor in = cursor_over(payload, size);
    if (cursor_varint(&in) != decoder->chunk_count++ || in.failed)
        return error_new(ERROR_CORRUPT, "a chunk is out of order");
    while (cursor_left(&in) && !decoder->merger->has_failed) {
        const char *name = cursor_text(&in);
        uint8_t flags = cursor_uint(&in, 1);
        struct cursor part = cursor_slice(&in, cursor_u32(&in));
        if (in.failed || decoder->has_ended)
            return error_new(ERROR_CORRUPT, "a part lies outside its chunk or segment");
        TRY(read_part(decoder, name, flags, &part));
        if (decoder->excess) /* no writer makes such a part, so it counts as damage */
            return error_new(ERROR_CORRUPT, "%s", decoder->excess->message);
        if (!is_whole(&part))
            return error_new(ERROR_CORRUPT, "the part '%.80s' is not valid", name);
    }
    return nullptr;
}
