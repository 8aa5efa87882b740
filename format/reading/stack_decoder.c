#include "format/reading/stack_decoder.h"

#include "format/tables.h"

enum {
    BLOCK_STACKS = 256
};

static void add_callee(u32_array *pool, struct callee_list *list, uint32_t frame)
{
    if (!(list->count & (list->count - 1))) {
        size_t first = pool->count;
        ARRAY_EXTEND(pool, first + MAX(2 * list->count, 1));
        memcpy(pool->items + first, pool->items + list->first, list->count * sizeof frame);
        list->first = first;
    }
    pool->items[list->first + list->count++] = frame;
}

/*
 * Finding a stack's frame misses the cache, and its callee's must wait for that. So this follows
 * the chains of a block side by side, as far as their ranks are known, and leaves 0 for the rest.
 */
static void follow_chains(struct stack_decoder *decoder, size_t first,
                          const struct coded_stacks *block)
{
    struct chain {
        uint32_t next, caller_frame;
    } chains[BLOCK_STACKS];
    uint32_t *frames = decoder->frames.items;
    size_t active = 0;
    for (size_t i = 0; i < block->count; i++) {
        uint64_t caller = first + i - block->distances[i];
        chains[active] = (struct chain){i, caller};
        active += caller < first;
    }
    for (size_t i = 0; i < active; i++) {
        __builtin_prefetch(&decoder->depths.items[chains[i].caller_frame]);
        __builtin_prefetch(&frames[chains[i].caller_frame]);
    }
    for (size_t i = 0; i < active; i++) {
        chains[i].caller_frame = frames[chains[i].caller_frame];
        __builtin_prefetch(&decoder->callees.items[chains[i].caller_frame]);
    }
    /* No step has a branch to mispredict, which would keep the misses from overlapping. */
    while (active) {
        uint32_t places[BLOCK_STACKS];
        for (size_t i = 0; i < active; i++) {
            struct callee_list list = decoder->callees.items[chains[i].caller_frame];
            uint64_t index = block->ranks[chains[i].next] - 1;
            places[i] = (list.first + index) & -(uint32_t)(index < list.count);
            __builtin_prefetch(&decoder->pool.items[places[i]]);
        }
        size_t kept = 0;
        for (size_t i = 0; i < active; i++) {
            uint32_t at = chains[i].next, frame = decoder->pool.items[places[i]];
            frames[first + at] = frame;
            __builtin_prefetch(&decoder->callees.items[frame]);
            chains[kept] = (struct chain){at + 1, frame};
            kept += (frame != 0) & (block->distances[MIN(at + 1, block->count - 1)] == 1) &
                    (at + 1 < block->count);
        }
        active = kept;
    }
}

static bool decode_block(struct stack_decoder *decoder, size_t first, struct coded_stacks *block)
{
    uint32_t *frames = decoder->frames.items;
    uint16_t *depths = decoder->depths.items;
    follow_chains(decoder, first, block);
    for (size_t i = 0; i < block->count; i++) {
        uint64_t distance = block->distances[i], rank = block->ranks[i];
        size_t stack = first + i, caller = distance ? stack - distance : 0;
        if (distance >= stack || depths[caller] >= TRACE_MAX_STACK_DEPTH) {
            decoder->is_too_deep = distance < stack;
            return false;
        }
        depths[stack] = depths[caller] + 1;
        if (!frames[stack]) {
            struct callee_list *list = &decoder->callees.items[frames[caller]];
            if (rank > list->count)
                return false;
            frames[stack] = rank ? decoder->pool.items[list->first + rank - 1] : *block->frames++;
            if (!rank)
                add_callee(&decoder->pool, list, frames[stack]);
        }
        block->distances[i] = caller;
        block->ranks[i] = frames[stack];
    }
    return true;
}

bool stack_decoder_decode(struct stack_decoder *decoder, struct coded_stacks stacks,
                          size_t frame_count)
{
    size_t first = MAX(decoder->frames.count, 1);
    ARRAY_EXTEND(&decoder->pool, 1);
    ARRAY_EXTEND(&decoder->callees, frame_count);
    ARRAY_EXTEND(&decoder->frames, first + stacks.count);
    ARRAY_EXTEND(&decoder->depths, first + stacks.count);
    struct coded_stacks block = stacks;
    for (size_t i = 0; i < stacks.count; i += BLOCK_STACKS) {
        block = (struct coded_stacks){MIN(stacks.count - i, BLOCK_STACKS), stacks.distances + i,
                                      stacks.ranks + i, block.frames};
        if (!decode_block(decoder, first + i, &block))
            return false;
    }
    return true;
}

void stack_decoder_clear(struct stack_decoder *decoder)
{
    decoder->frames.count = decoder->depths.count = 0;
    decoder->callees.count = decoder->pool.count = 0;
    decoder->is_too_deep = false;
}

void stack_decoder_deinit(struct stack_decoder *decoder)
{
    free(decoder->frames.items);
    free(decoder->depths.items);
    free(decoder->callees.items);
    free(decoder->pool.items);
}
