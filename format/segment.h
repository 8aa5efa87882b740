/* Decodes the expanded chunks of one segment, in order. Private to format/. */
#pragma once

#include "format/layout.h"
#include "format/reader.h"

/* From a segment's own numbers to those in the tables. In a first segment they seldom differ. */
struct renumbering {
    size_t unchanged; /* all below this */
    u32_array others;
};

/* The frames that have been seen under one frame, in order of rank. */
struct callee_list {
    uint32_t first, count; /* in the pool, where it has room up to a power of two */
};

struct segment {
    struct trace_tables *tables;
    const struct trace_visitor *visitor;
    bool has_ended;
    bool visitor_failed; /* the error is the visitor's, and says nothing of the file */

    uint64_t chunk_count;
    struct renumbering numbers[TRACE_TABLE_COUNT];
    bool owns_stacks;       /* `tables` had none before, so none can repeat */
    u32_array stack_frames; /* in the segment's own numbers, as the callees are */
    ARRAY(uint16_t) stack_depths;
    ARRAY(struct callee_list) callees; /* by frame */
    u32_array callee_pool;
    u64_array values;
};

void segment_init(struct segment *segment, struct trace_tables *tables,
                  const struct trace_visitor *visitor);
void segment_deinit(struct segment *segment);
MUST_USE struct error *segment_decode(struct segment *segment, const void *payload, size_t size);
