/* Rows of `width` sums, found by a 64-bit key and numbered from 0 in the order of first use. */
#pragma once

#include "common/containers/array.h"
#include "common/containers/map.h"

struct sums {
    size_t width; /* set it in an otherwise zeroed struct */
    u64_array keys;
    u64_array values;

    /* From a key to its row + 1. Keys that lie close together index an array, which is quicker. */
    u32_array low_rows;
    struct map other_rows;
};

void sums_deinit(struct sums *sums);
/* Frees what finds a row by its key. The rows stay. */
void sums_drop_index(struct sums *sums);
/* Optional, while it is empty: about `count` keys will be added, most of them below `limit`. */
void sums_expect(struct sums *sums, uint64_t limit, size_t count);
/* For a key that is absent. */
size_t sums_add_row(struct sums *sums, uint64_t key);

static inline size_t sums_count(const struct sums *sums)
{
    return sums->keys.count;
}

static inline uint64_t *sums_at(const struct sums *sums, size_t row)
{
    return &sums->values.items[row * sums->width];
}

/* The row + 1; 0 if the key is absent. */
static inline uint32_t sums_look_up(const struct sums *sums, uint64_t key)
{
    return key < sums->low_rows.count ? sums->low_rows.items[key] : map_get(&sums->other_rows, key);
}

/*
 * GCC sees no effect in a function that only prefetches, and drops a call that it has not inlined.
 */
[[gnu::always_inline]] static inline void sums_prefetch(const struct sums *sums, uint64_t key)
{
    if (key < sums->low_rows.count)
        __builtin_prefetch(&sums->low_rows.items[key]);
    else
        map_prefetch(&sums->other_rows, key);
}

/* Adds a row of zeros if the key is new. */
static inline size_t sums_row(struct sums *sums, uint64_t key)
{
    uint32_t row = sums_look_up(sums, key);
    return row ? row - 1 : sums_add_row(sums, key);
}

/* nullptr if the key is absent. */
static inline const uint64_t *sums_find(const struct sums *sums, uint64_t key)
{
    uint32_t row = sums_look_up(sums, key);
    return row ? sums_at(sums, row - 1) : nullptr;
}

static inline void sums_accumulate(uint64_t *to, const uint64_t *values, size_t width)
{
    /*
     * A series has two sums unless a report adds its own, and the loop would cost more than they.
     */
    if (width == 2) {
        uint64_t first = to[0] + values[0], second = to[1] + values[1];
        to[0] = first;
        to[1] = second;
        return;
    }
    for (size_t i = 0; i < width; i++)
        to[i] += values[i];
}

static inline void sums_add(struct sums *sums, uint64_t key, const uint64_t *values)
{
    size_t row = sums_row(sums, key);
    sums_accumulate(sums_at(sums, row), values, sums->width);
}

/* sums_add for many keys, whose cache misses overlap. `values` has `width` sums for each. */
void sums_add_many(struct sums *sums, const uint64_t *keys, const uint64_t *values, size_t count);
