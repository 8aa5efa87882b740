#include "analyze/model/sums.h"

enum {
    /* The array may have this many items for each row, so memory follows the rows alone. */
    SPARSEST = 16,
    SMALL_ARRAY = 64,
    BLOCK_KEYS = 256,
    LOOK_AHEAD = 24,
};

void sums_deinit(struct sums *sums)
{
    ARRAY_FREE(&sums->keys);
    ARRAY_FREE(&sums->values);
    sums_drop_index(sums);
}

void sums_drop_index(struct sums *sums)
{
    ARRAY_FREE(&sums->low_rows);
    map_deinit(&sums->other_rows);
}

void sums_expect(struct sums *sums, uint64_t limit, size_t count)
{
    /* Clearing an item costs far less than hashing a key. */
    if (limit <= 4 * SPARSEST * count)
        ARRAY_EXTEND(&sums->low_rows, limit);
    else
        map_reserve(&sums->other_rows, count);
}

static bool fits_array(const struct sums *sums, uint64_t key)
{
    return key < SMALL_ARRAY + SPARSEST * sums_count(sums);
}

static void move_to_array_if_all_fit(struct sums *sums)
{
    uint64_t highest = 0;
    ARRAY_EACH (key, &sums->keys)
        highest = MAX(highest, *key);
    if (!fits_array(sums, highest))
        return;
    map_deinit(&sums->other_rows);
    ARRAY_EXTEND(&sums->low_rows, highest + 1);
    for (size_t row = 0; row < sums_count(sums); row++)
        sums->low_rows.items[sums->keys.items[row]] = row + 1;
}

size_t sums_add_row(struct sums *sums, uint64_t key)
{
    ARRAY_PUSH(&sums->keys, key);
    size_t count = sums_count(sums);
    ARRAY_EXTEND(&sums->values, count * sums->width);
    /* The array must not grow over keys that are in the map. */
    if (!sums->other_rows.count && fits_array(sums, key))
        ARRAY_EXTEND(&sums->low_rows, key + 1);
    if (key < sums->low_rows.count)
        sums->low_rows.items[key] = count;
    else
        map_put(&sums->other_rows, key, count);
    if (sums->other_rows.count && !(count & (count - 1)))
        move_to_array_if_all_fit(sums);
    return count - 1;
}

static void add_block(struct sums *sums, const uint64_t *keys, const uint64_t *values, size_t count)
{
    uint32_t rows[BLOCK_KEYS];
    size_t width = sums->width;
    for (size_t i = 0; i < MIN(count, LOOK_AHEAD); i++)
        sums_prefetch(sums, keys[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            sums_prefetch(sums, keys[i + LOOK_AHEAD]);
        rows[i] = sums_row(sums, keys[i]);
        __builtin_prefetch(sums_at(sums, rows[i]), 1);
    }
    uint64_t *all = sums->values.items;
    for (size_t i = 0; i < count; i++)
        sums_accumulate(all + rows[i] * width, values + i * width, width);
}

void sums_add_many(struct sums *sums, const uint64_t *keys, const uint64_t *values, size_t count)
{
    for (size_t first = 0; first < count; first += BLOCK_KEYS)
        add_block(sums, keys + first, values + first * sums->width, MIN(count - first, BLOCK_KEYS));
}
