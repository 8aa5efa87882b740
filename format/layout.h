/* What the writer and the reader agree on. Private to format/. */
#pragma once

#include "common/cursor.h"
#include "format/streams.h"

/* As in PNG, the magic number does not survive a transfer that converts line ends. */
#define TRACE_MAGIC "\211CLT\r\n\032\n"
#define PART_ROWS "rows"
#define PART_END "end"

enum {
    TRACE_VERSION = 1,
    MAGIC_BYTES = sizeof TRACE_MAGIC - 1,
    HEADER_BYTES = MAGIC_BYTES + 4,
    PART_REQUIRED = 1,

    MAX_CHUNK_BYTES = 32 * MIB, /* both stored and expanded */
    MAX_EXPANSION = 1024,
    MAX_PART_VALUES = 1 << 21,
    MAX_TABLE_ENTRIES = 1 << 28,
};

struct field_layout {
    uint8_t offset, size, type; /* the size is 4 or 8 */
};

/* Strings and stacks have codings of their own, and so no fields. */
struct table_layout {
    const char *name;
    size_t array_offset; /* in struct trace_tables */
    size_t entry_size;
    struct field_layout fields[10]; /* up to the first of size 0 */
};

enum {
    MAX_ENTRY_BYTES = sizeof(struct trace_process)
};

extern const struct table_layout table_layouts[TRACE_TABLE_COUNT];

const uint8_t *table_entry(const struct trace_tables *tables, enum trace_table table,
                           size_t number);
[[nodiscard]] struct error *table_check_size(enum trace_table table, size_t entries);
uint32_t table_add_entry(struct trace_tables *tables, enum trace_table table, const void *entry);

enum {
    TABLE_BLOCK_ENTRIES = 256
};

union table_entry {
    uint8_t bytes[MAX_ENTRY_BYTES];
    struct trace_module module;
    struct trace_process process;
    struct trace_stream stream;
};

/* The same for up to a block of entries, whose cache misses overlap. */
void table_add_entries(struct trace_tables *tables, enum trace_table table,
                       const union table_entry *entries, size_t count, uint32_t *numbers);
/* A shortcut that adds nothing: 0 for a stack that is absent, and for some that are there. */
static inline uint32_t table_find_stack(const struct trace_tables *tables, struct trace_stack stack)
{
    const struct trace_stack *next = &tables->stacks.items[stack.caller + 1];
    if (stack.caller + 1 < tables->stacks.count && next->caller == stack.caller &&
        next->frame == stack.frame)
        return stack.caller + 1;
    return map_get(&tables->index[TRACE_STACKS], map_pair(stack.caller, stack.frame));
}

[[gnu::always_inline]] static inline void table_prefetch_stack(const struct trace_tables *tables,
                                                               struct trace_stack stack)
{
    __builtin_prefetch(&tables->stacks.items[stack.caller + 1]);
    map_prefetch(&tables->index[TRACE_STACKS], map_pair(stack.caller, stack.frame));
}

void column_put_varint(byte_array *out, uint64_t value);
/* Takes every `stride`th value. */
void column_encode(byte_array *out, int type, const uint64_t *values, size_t count, size_t stride);
/* For numbers in a table, gives the highest. */
uint64_t column_decode(struct cursor *in, int type, uint64_t *values, size_t count);
