/* Finds the caller and the frame of each stack in a segment, in the segment's own numbers. */
#pragma once

#include "common/containers/array.h"

/* The frames that have been seen under one frame, in order of rank. */
struct callee_list {
    uint32_t first, count; /* in the pool, where it has room up to a power of two */
};

/* A zeroed one is ready. */
struct stack_decoder {
    u32_array frames; /* by stack */
    ARRAY(uint16_t) depths;
    ARRAY(struct callee_list) callees; /* by frame */
    u32_array pool;                    /* item 0 is no frame */
    bool is_too_deep;                  /* which is why decoding failed */
};

/* Some stacks as the file has them. */
struct coded_stacks {
    size_t count;
    uint64_t *distances, *ranks;
    const uint64_t *frames; /* of those without a rank; each is below `frame_count` */
};

/* Turns the distances into callers and the ranks into frames. False if they are not valid. */
bool stack_decoder_decode(struct stack_decoder *decoder, struct coded_stacks stacks,
                          size_t frame_count);
/* For the next segment. It keeps its memory, as fresh pages would cost a fifth of the time. */
void stack_decoder_clear(struct stack_decoder *decoder);
void stack_decoder_deinit(struct stack_decoder *decoder);
