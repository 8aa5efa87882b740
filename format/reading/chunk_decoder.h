/* The first stage of reading (see parcel.h): the expanded chunks of one segment, in order. */
#pragma once

#include "format/reading/merger.h"
#include "format/reading/stack_decoder.h"

struct column_types {
    uint8_t count, of[TRACE_MAX_COLUMNS];
};

struct chunk_decoder {
    struct merger *merger;
    struct stack_decoder *stacks;
    bool passes_over_stacks; /* and over the rows that refer to them */
    bool has_ended;

    struct error *excess; /* the limit that the present part has passed */
    uint64_t chunk_count;
    size_t entry_counts[TRACE_TABLE_COUNT];
    ARRAY(char) texts; /* any string may turn out to be a stream's columns */
    u64_array text_starts;
    ARRAY(struct column_types) streams;
};

void chunk_decoder_init(struct chunk_decoder *decoder, struct merger *merger,
                        struct stack_decoder *stacks, bool passes_over_stacks);
void chunk_decoder_deinit(struct chunk_decoder *decoder);
/* The parts before a faulty one go to the merger. Its failure is not this function's. */
[[nodiscard]] struct error *chunk_decoder_decode(struct chunk_decoder *decoder, const void *payload,
                                                 size_t size);
