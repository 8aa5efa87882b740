/*
 * Reading has two stages, which run side by side on a large trace. The decoder checks each part and
 * spells it out in its segment's own numbers. The merger renumbers it into the tables, and shows
 * the rows to the visitor. A parcel carries some parts from one to the other.
 */
#pragma once

#include "format/layout.h"

enum part_kind {
    PART_OF_SEGMENT_START,
    PART_OF_TABLE,
    PART_OF_ROWS,
    PART_OF_LATER_RELEASE,
};

/*
 * Its values are columns of `count` each: a table's fields, or a stream's columns. Strings have
 * their sizes, and stacks their callers and frames. Its bytes are the strings, or a later release's
 * name, NUL and `count` bytes.
 */
struct part {
    enum part_kind kind;
    uint32_t of; /* the table or the stream */
    size_t count;
    size_t first_value, first_byte;
};

struct parcel {
    ARRAY(struct part) parts;
    u64_array values;
    byte_array bytes;
};

/* One entry of a table that has fields, from the columns of its part. */
static inline union table_entry part_entry(const struct part *part, const uint64_t *values,
                                           size_t at)
{
    union table_entry entry = {};
    for (const struct field_layout *field = table_layouts[part->of].fields; field->size;
         field++, values += part->count) {
        /* With a constant size, a copy is one instruction. */
        if (field->size == sizeof(uint64_t))
            memcpy(entry.bytes + field->offset, &values[at], sizeof(uint64_t));
        else
            memcpy(entry.bytes + field->offset, &values[at], sizeof(uint32_t));
    }
    return entry;
}
