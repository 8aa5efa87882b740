/*
 * The hash map, from 64-bit keys to non-zero 32-bit numbers: as a rule, positions in an array.
 * A zeroed map is empty. Keys that are longer than 64 bits go through map_intern or a string pool.
 */
#pragma once

#include "common/containers/array.h"

struct map_slot {
    uint32_t key_low, key_high; /* halves, so that a slot takes 12 bytes */
    uint32_t value;             /* 0 in a free slot */
};

struct map {
    struct map_slot *slots;
    size_t count, capacity; /* the capacity is a power of two */
};

static inline uint64_t hash_u64(uint64_t value)
{
    __uint128_t product = (__uint128_t)(value ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Quick, and the same on every machine; not for security. */
uint64_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint64_t map_slot_key(const struct map_slot *slot)
{
    return map_pair(slot->key_high, slot->key_low);
}

/* The key's slot, or the free one where it belongs. The map must have a capacity. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    for (size_t at = hash_u64(key) & mask;; at = (at + 1) & mask)
        if (!map->slots[at].value || map_slot_key(&map->slots[at]) == key)
            return &map->slots[at];
}

/* 0 if the key is absent. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? map_probe(map, key)->value : 0;
}

/* GCC drops a call that only prefetches, unless it has inlined it first. */
[[gnu::always_inline]] static inline void map_prefetch(const struct map *map, uint64_t key)
{
    if (map->count)
        __builtin_prefetch(&map->slots[hash_u64(key) & (map->capacity - 1)]);
}

void map_reserve(struct map *map, size_t count);

/* The key's value. Where that is 0 the key is new, and the caller must store a value at once. */
static inline uint32_t *map_entry(struct map *map, uint64_t key)
{
    if (map->count * 4 >= map->capacity * 3)
        map_reserve(map, map->count + 1);
    struct map_slot *slot = map_probe(map, key);
    if (!slot->value) {
        *slot = (struct map_slot){(uint32_t)key, (uint32_t)(key >> 32), 0};
        map->count++;
    }
    return &slot->value;
}

static inline void map_put(struct map *map, uint64_t key, uint32_t value)
{
    *map_entry(map, key) = value;
}

/* map_entry for a long key, given its hash. `matches` says whether a value stands for that key. */
static inline uint32_t *map_intern(struct map *map, uint64_t hash,
                                   bool (*matches)(const void *context, uint32_t value),
                                   const void *context)
{
    for (;; hash++) {
        uint32_t *value = map_entry(map, hash);
        if (!*value || matches(context, *value))
            return value;
    }
}

/*
 * For a map of positions in an array, from 1: a pointer to the key's item. A new key first gets the
 * item that follows, which must not use the map.
 */
#define MAP_ITEM(map, key, array, ...)                                                             \
    ({                                                                                             \
        uint32_t *position_ = map_entry(map, key);                                                 \
        if (!*position_) {                                                                         \
            ARRAY_PUSH(array, __VA_ARGS__);                                                        \
            *position_ = (uint32_t)(array)->count;                                                 \
        }                                                                                          \
        &(array)->items[*position_ - 1];                                                           \
    })

/* Not for keys that map_intern made. */
void map_remove(struct map *map, uint64_t key);
void map_clear(struct map *map);
void map_deinit(struct map *map);
