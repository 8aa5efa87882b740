/* Decodes the expanded chunks of one segment, in order. Private to format/. */
#pragma once

#include "format/layout.h"
#include "format/reader.h"

struct segment {
    struct trace_tables *tables;
    const struct trace_visitor *visitor;
    bool has_ended;
    bool visitor_failed; /* the error is the visitor's, and says nothing of the file */

    uint64_t chunk_count;
    u32_array numbers[TRACE_TABLE_COUNT]; /* in `tables`, by the segment's own numbers */
    bool owns_stacks;                     /* `tables` had none before, so none can repeat */
    u32_array stack_frames;               /* in the segment's own numbers */
    ARRAY(uint16_t) stack_depths;
    ARRAY(u32_array) callees; /* by frame, in order of rank */
    u64_array values;
};

void segment_init(struct segment *segment, struct trace_tables *tables,
                  const struct trace_visitor *visitor);
void segment_deinit(struct segment *segment);
MUST_USE struct error *segment_decode(struct segment *segment, const void *payload, size_t size);
