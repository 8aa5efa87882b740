/* Rows of `width` sums, found by a 64-bit key and numbered from 0 in the order of first use. */
#pragma once

#include "common/containers/array.h"
#include "common/containers/map.h"

struct sums {
    size_t width; /* set it in an otherwise zeroed struct */
    u64_array keys;
    u64_array values;
    struct map rows; /* key to row + 1 */
};

static inline void sums_deinit(struct sums *sums)
{
    ARRAY_FREE(&sums->keys);
    ARRAY_FREE(&sums->values);
    map_deinit(&sums->rows);
}

static inline size_t sums_count(const struct sums *sums)
{
    return sums->keys.count;
}

static inline uint64_t *sums_at(const struct sums *sums, size_t row)
{
    return &sums->values.items[row * sums->width];
}

/* Adds a row of zeros if the key is new. */
static inline size_t sums_row(struct sums *sums, uint64_t key)
{
    uint32_t *row = map_entry(&sums->rows, key);
    if (!*row) {
        ARRAY_PUSH(&sums->keys, key);
        ARRAY_EXTEND(&sums->values, sums->keys.count * sums->width);
        *row = sums->keys.count;
    }
    return *row - 1;
}

/* NULL if the key is absent. */
static inline const uint64_t *sums_find(const struct sums *sums, uint64_t key)
{
    uint32_t row = map_get(&sums->rows, key);
    return row ? sums_at(sums, row - 1) : NULL;
}

static inline void sums_accumulate(uint64_t *to, const uint64_t *values, size_t width)
{
    for (size_t i = 0; i < width; i++)
        to[i] += values[i];
}

static inline void sums_add(struct sums *sums, uint64_t key, const uint64_t *values)
{
    size_t row = sums_row(sums, key);
    sums_accumulate(sums_at(sums, row), values, sums->width);
}
