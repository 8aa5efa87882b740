#include "common/containers/map.h"

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t hash = hash_u64(size), word;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_u64(hash ^ word) + hash;
    }
    for (word = 0; size; size--)
        word = word << 8 | at[size - 1];
    return hash_u64(hash ^ word) + hash;
}

void map_reserve(struct map *map, size_t count)
{
    struct map grown = {.count = map->count, .capacity = MAX(map->capacity, 16)};
    while (count * 4 > grown.capacity * 3)
        grown.capacity *= 2;
    if (grown.capacity == map->capacity)
        return;
    grown.slots = NEW_N(struct map_slot, grown.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *map_probe(&grown, map_slot_key(&map->slots[i])) = map->slots[i];
    free(map->slots);
    *map = grown;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_get(map, key))
        return;
    size_t mask = map->capacity - 1, hole = map_probe(map, key) - map->slots;
    /* A later slot of the run moves into the hole if its search would pass through it. */
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        size_t home = hash_u64(map_slot_key(&map->slots[at]));
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = 0;
    map->count--;
}

void map_clear(struct map *map)
{
    if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void map_deinit(struct map *map)
{
    free(map->slots);
    *map = (struct map){};
}
