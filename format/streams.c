#include "format/streams.h"

static int type_named(const char *name, size_t size)
{
    static const char *const names[TRACE_TYPE_COUNT] = {
        [TRACE_STRINGS] = "string", [TRACE_MODULES] = "module",     [TRACE_SYMBOLS] = "symbol",
        [TRACE_FRAMES] = "frame",   [TRACE_STACKS] = "stack",       [TRACE_PROCESSES] = "process",
        [TRACE_THREADS] = "thread", [TRACE_TYPE_NUMBER] = "number", [TRACE_TYPE_DELTA] = "delta",
        [TRACE_TYPE_TIME] = "time",
    };
    for (int type = 0; type < TRACE_TYPE_COUNT; type++)
        if (names[type] && strlen(names[type]) == size && memcmp(names[type], name, size) == 0)
            return type;
    return -1;
}

struct error *trace_schema_parse(const char *columns, struct trace_schema *schema)
{
    schema->count = 0;
    if (strnlen(columns, TRACE_MAX_COLUMNS_BYTES + 1) > TRACE_MAX_COLUMNS_BYTES)
        return error_new(ERROR_LIMIT, "a list of columns is longer than %d bytes",
                         TRACE_MAX_COLUMNS_BYTES);
    for (const char *at = columns;; at++) {
        const char *end = strchrnul(at, ' '), *colon = memrchr(at, ':', end - at);
        int type = colon ? type_named(colon + 1, end - colon - 1) : -1;
        if (schema->count == TRACE_MAX_COLUMNS)
            return error_new(ERROR_LIMIT, "a stream has more than %d columns", TRACE_MAX_COLUMNS);
        if (type < 0)
            return error_new(ERROR_CORRUPT, "bad list of columns '%.80s'", columns);
        schema->columns[schema->count++] = (struct trace_column){at, colon - at, type};
        at = end;
        if (!*at)
            return nullptr;
    }
}

static bool starts_with_columns(const char *columns, const char *wanted)
{
    size_t size = strlen(wanted);
    return strncmp(columns, wanted, size) == 0 && (columns[size] == ' ' || !columns[size]);
}

const uint64_t *trace_batch_column(const struct trace_batch *batch, const char *column)
{
    for (size_t i = 0; i < batch->schema.count; i++)
        if (starts_with_columns(batch->schema.columns[i].name, column))
            return batch->columns[i];
    return nullptr;
}

uint32_t trace_add_records(struct trace_tables *tables, uint32_t run, struct trace_stream_type type)
{
    struct trace_stream stream = {.run = run, .name = trace_add_string(tables, type.name)};
    stream.columns = trace_add_string(tables, type.columns);
    return trace_add_stream(tables, stream);
}

bool trace_batch_is(const struct trace_tables *tables, const struct trace_batch *batch,
                    struct trace_stream_type type)
{
    const struct trace_stream *stream = &tables->streams.items[batch->stream];
    return strcmp(trace_string(tables, stream->name), type.name) == 0 &&
           starts_with_columns(trace_string(tables, stream->columns), type.columns);
}
