#include "format/writer.h"

#include "format/layout.h"

#include <zstd.h>

/* Together these keep a chunk well under MAX_CHUNK_BYTES. */
enum {
    CHUNK_ENTRIES = 1 << 17,
    CHUNK_STRING_BYTES = 8 * MIB,
    CHUNK_VALUES = 1 << 18,
    /* A column of this size gains from zstd statistics of its own. */
    OWN_BLOCK_BYTES = 200,
    PREFETCH_DISTANCE = 16,
};

struct waiting_rows {
    size_t column_count; /* 0 until the stream is first used */
    uint8_t types[TRACE_MAX_COLUMNS];
    u64_array values; /* row by row */
};

struct trace_writer {
    const struct trace_tables *tables;
    struct trace_sink sink;
    struct error *failure;
    ZSTD_CCtx *compressor;
    uint64_t chunk_count;
    size_t written[TRACE_TABLE_COUNT];

    ARRAY(struct waiting_rows) streams;
    u32_array waiting_streams;
    size_t waiting_values;

    struct map callee_ranks; /* by a pair of frames, from 1 */
    u32_array callee_counts; /* by frame */

    byte_array payload, chunk;
    u32_array block_ends; /* in the payload */
    u64_array column;
};

struct trace_writer *trace_writer_create(const struct trace_tables *tables, struct trace_sink sink,
                                         enum trace_effort effort)
{
    struct trace_writer *writer = NEW(struct trace_writer);
    writer->tables = tables;
    writer->sink = sink;
    writer->compressor = memory_checked(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
                           effort == TRACE_EFFORT_ARCHIVE ? 5 : 1);
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        writer->written[table] = 1;
    return writer;
}

void trace_writer_destroy(struct trace_writer *writer)
{
    if (!writer)
        return;
    ARRAY_EACH (rows, &writer->streams)
        free(rows->values.items);
    free(writer->streams.items);
    free(writer->waiting_streams.items);
    map_deinit(&writer->callee_ranks);
    free(writer->callee_counts.items);
    free(writer->payload.items);
    free(writer->chunk.items);
    free(writer->block_ends.items);
    free(writer->column.items);
    ZSTD_freeCCtx(writer->compressor);
    error_free(writer->failure);
    free(writer);
}

/* Leaves room for a size, and gives the position that set_size needs. */
static size_t reserve_size(byte_array *out)
{
    ARRAY_EXTEND(out, out->count + sizeof(uint32_t));
    return out->count;
}

static void set_size(byte_array *out, size_t start)
{
    uint32_t size = out->count - start;
    memcpy(out->items + start - sizeof size, &size, sizeof size);
}

static size_t begin_part(struct trace_writer *writer, const char *name, uint8_t flags)
{
    if (!writer->payload.count)
        column_put_varint(&writer->payload, writer->chunk_count);
    ARRAY_APPEND(&writer->payload, name, strlen(name) + 1);
    ARRAY_PUSH(&writer->payload, flags);
    return reserve_size(&writer->payload);
}

static void end_block(struct trace_writer *writer)
{
    size_t start = writer->block_ends.count ? ARRAY_LAST(&writer->block_ends) : 0;
    if (writer->payload.count - start >= OWN_BLOCK_BYTES)
        ARRAY_PUSH(&writer->block_ends, writer->payload.count);
}

static void put_column(struct trace_writer *writer, int type)
{
    column_encode(&writer->payload, type, writer->column.items, writer->column.count, 1);
    writer->column.count = 0;
    end_block(writer);
}

static void put_strings(struct trace_writer *writer, size_t first, size_t end)
{
    const struct string_pool *pool = &writer->tables->strings;
    for (size_t i = first; i < end; i++)
        ARRAY_PUSH(&writer->column, string_pool_size(pool, i));
    put_column(writer, TRACE_TYPE_NUMBER);
    for (size_t i = first; i < end; i++)
        ARRAY_APPEND(&writer->payload, string_pool_text(pool, i), string_pool_size(pool, i));
    end_block(writer);
}

static uint64_t call_of(const struct trace_stack *stacks, size_t stack)
{
    return map_pair(stacks[stacks[stack].caller].frame, stacks[stack].frame);
}

/* A call site has few callees, so a frame is given by its rank among those seen after it. */
static void put_stacks(struct trace_writer *writer, size_t first, size_t end)
{
    const struct trace_stack *stacks = writer->tables->stacks.items;
    for (size_t i = first; i < end; i++)
        ARRAY_PUSH(&writer->column, stacks[i].caller ? i - stacks[i].caller : 0);
    put_column(writer, TRACE_TYPE_NUMBER);

    AUTO_ARRAY u64_array unranked = {};
    ARRAY_EXTEND(&writer->callee_counts, writer->tables->frames.count);
    for (size_t i = first; i < end; i++) {
        if (i + PREFETCH_DISTANCE < end)
            map_prefetch(&writer->callee_ranks, call_of(stacks, i + PREFETCH_DISTANCE));
        uint32_t site = stacks[stacks[i].caller].frame;
        uint32_t *rank = map_entry(&writer->callee_ranks, call_of(stacks, i));
        ARRAY_PUSH(&writer->column, *rank);
        if (!*rank) {
            *rank = ++writer->callee_counts.items[site];
            ARRAY_PUSH(&unranked, stacks[i].frame);
        }
    }
    put_column(writer, TRACE_TYPE_NUMBER);
    ARRAY_APPEND(&writer->column, unranked.items, unranked.count);
    put_column(writer, TRACE_FRAMES);
}

static void put_entries(struct trace_writer *writer, enum trace_table table, size_t first,
                        size_t end)
{
    const struct table_layout *layout = &table_layouts[table];
    const uint8_t *entries = table_entry(writer->tables, table, 0);
    for (const struct field_layout *field = layout->fields; field->size; field++) {
        for (size_t i = first; i < end; i++) {
            uint64_t value = 0;
            memcpy(&value, entries + i * layout->entry_size + field->offset, field->size);
            ARRAY_PUSH(&writer->column, value);
        }
        put_column(writer, field->type);
    }
}

static size_t end_of_fitting_entries(const struct trace_writer *writer, enum trace_table table,
                                     size_t room)
{
    size_t first = writer->written[table];
    size_t end = MIN(trace_table_count(writer->tables, table), first + room);
    for (size_t i = first, bytes = 0; table == TRACE_STRINGS && i < end; i++)
        if ((bytes += string_pool_size(&writer->tables->strings, i)) > CHUNK_STRING_BYTES)
            return i;
    return end;
}

/* False if some must wait for the next chunk. */
static bool put_new_entries(struct trace_writer *writer)
{
    size_t room = CHUNK_ENTRIES;
    for (int table = 0; table < TRACE_TABLE_COUNT; table++) {
        size_t first = writer->written[table], end = end_of_fitting_entries(writer, table, room);
        if (end > first) {
            size_t part = begin_part(writer, table_layouts[table].name, PART_REQUIRED);
            column_put_varint(&writer->payload, end - first);
            if (table == TRACE_STRINGS)
                put_strings(writer, first, end);
            else if (table == TRACE_STACKS)
                put_stacks(writer, first, end);
            else
                put_entries(writer, table, first, end);
            set_size(&writer->payload, part);
        }
        writer->written[table] = end;
        room -= end - first;
        if (end < trace_table_count(writer->tables, table))
            return false;
    }
    return true;
}

static void put_waiting_rows(struct trace_writer *writer)
{
    ARRAY_EACH (stream, &writer->waiting_streams) {
        struct waiting_rows *rows = &writer->streams.items[*stream];
        size_t count = rows->values.count / rows->column_count;
        size_t part = begin_part(writer, PART_ROWS, PART_REQUIRED);
        column_put_varint(&writer->payload, *stream);
        column_put_varint(&writer->payload, count);
        for (size_t i = 0; i < rows->column_count; i++) {
            column_encode(&writer->payload, rows->types[i], rows->values.items + i, count,
                          rows->column_count);
            end_block(writer);
        }
        set_size(&writer->payload, part);
        ARRAY_FREE(&rows->values);
    }
    writer->waiting_streams.count = writer->waiting_values = 0;
}

static struct error *compress_payload(struct trace_writer *writer)
{
    byte_array *chunk = &writer->chunk;
    ARRAY_PUSH(&writer->block_ends, writer->payload.count);
    ARRAY_RESERVE(chunk, chunk->count + ZSTD_compressBound(writer->payload.count) +
                             writer->block_ends.count * 16);
    ZSTD_CCtx_setPledgedSrcSize(writer->compressor, writer->payload.count);
    ZSTD_outBuffer out = {chunk->items, chunk->capacity, chunk->count};
    ZSTD_inBuffer in = {writer->payload.items, 0, 0};
    ARRAY_EACH (end, &writer->block_ends) {
        in.size = *end;
        bool is_last = end == &ARRAY_LAST(&writer->block_ends);
        size_t left = ZSTD_compressStream2(writer->compressor, &out, &in,
                                           is_last ? ZSTD_e_end : ZSTD_e_flush);
        if (left)
            return error_new(ERROR_LIMIT, "cannot compress the trace: %s", ZSTD_getErrorName(left));
    }
    chunk->count = out.pos;
    return nullptr;
}

static struct error *send_chunk(struct trace_writer *writer)
{
    byte_array *chunk = &writer->chunk;
    chunk->count = 0;
    if (writer->chunk_count++ == 0) {
        uint32_t version = TRACE_VERSION;
        ARRAY_APPEND(chunk, TRACE_MAGIC, MAGIC_BYTES);
        ARRAY_APPEND(chunk, &version, sizeof version);
    }
    size_t start = reserve_size(chunk);
    TRY(compress_payload(writer));
    ARRAY_EXTEND(chunk, start + howmany(writer->payload.count, MAX_EXPANSION));
    set_size(chunk, start);
    return writer->sink.write(writer->sink.context, chunk->items, chunk->count);
}

static void end_chunk(struct trace_writer *writer)
{
    if (writer->payload.count && !writer->failure)
        writer->failure = send_chunk(writer);
    writer->payload.count = writer->block_ends.count = 0;
}

static void write_waiting(struct trace_writer *writer, bool is_end)
{
    while (!put_new_entries(writer))
        end_chunk(writer);
    put_waiting_rows(writer);
    if (is_end)
        begin_part(writer, PART_END, PART_REQUIRED);
    end_chunk(writer);
}

static struct waiting_rows *rows_of(struct trace_writer *writer, uint32_t stream)
{
    ARRAY_EXTEND(&writer->streams, stream + 1);
    struct waiting_rows *rows = &writer->streams.items[stream];
    if (!rows->column_count) {
        const struct trace_tables *tables = writer->tables;
        struct trace_schema schema;
        const char *columns = trace_string(tables, tables->streams.items[stream].columns);
        writer->failure = error_first(writer->failure, trace_schema_parse(columns, &schema));
        rows->column_count = schema.count;
        for (size_t i = 0; i < schema.count; i++)
            rows->types[i] = schema.columns[i].type;
    }
    return rows;
}

void trace_writer_add(struct trace_writer *writer, uint32_t stream, const uint64_t *values)
{
    struct waiting_rows *rows = rows_of(writer, stream);
    if (writer->failure)
        return;
    if (!rows->values.count)
        ARRAY_PUSH(&writer->waiting_streams, stream);
    ARRAY_APPEND(&rows->values, values, rows->column_count);
    writer->waiting_values += rows->column_count;
    if (writer->waiting_values >= CHUNK_VALUES)
        write_waiting(writer, false);
}

void trace_writer_add_batch(struct trace_writer *writer, const struct trace_batch *batch)
{
    uint64_t values[TRACE_MAX_COLUMNS];
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < batch->schema.count; i++)
            values[i] = batch->columns[i][row];
        trace_writer_add(writer, batch->stream, values);
    }
}

void trace_writer_add_part(struct trace_writer *writer, const char *name, const void *bytes,
                           size_t size)
{
    size_t part = begin_part(writer, name, 0);
    ARRAY_APPEND(&writer->payload, bytes, size);
    set_size(&writer->payload, part);
    end_chunk(writer);
}

static struct error *copy_of_failure(const struct trace_writer *writer)
{
    if (!writer->failure)
        return nullptr;
    struct error *copy = error_new(writer->failure->kind, "%s", writer->failure->message);
    copy->os_error = writer->failure->os_error;
    return copy;
}

struct error *trace_writer_flush(struct trace_writer *writer)
{
    write_waiting(writer, false);
    return copy_of_failure(writer);
}

struct error *trace_writer_finish(struct trace_writer *writer)
{
    write_waiting(writer, true);
    return copy_of_failure(writer);
}
