/*
 * The growable array. A zeroed one is empty. Growing moves the items, and the macros evaluate
 * their array argument more than once.
 */
#pragma once

#include "common/memory.h"

#include <string.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef ARRAY(uint8_t) byte_array;
typedef ARRAY(uint32_t) u32_array;
typedef ARRAY(uint64_t) u64_array;

[[gnu::returns_nonnull]] void *array_grow(void *items, size_t *capacity, size_t wanted,
                                          size_t item_size);

/* Makes room for `wanted` items in all. */
#define ARRAY_RESERVE(array, wanted)                                                               \
    ((void)((array)->items && (wanted) <= (array)->capacity                                        \
                ? nullptr                                                                          \
                : ((array)->items = array_grow((array)->items, &(array)->capacity, wanted,         \
                                               sizeof *(array)->items))))

/* The value may be read from the array itself. */
#define ARRAY_PUSH(array, ...)                                                                     \
    do {                                                                                           \
        typeof(*(array)->items) pushed_ = __VA_ARGS__;                                             \
        ARRAY_RESERVE(array, (array)->count + 1);                                                  \
        (array)->items[(array)->count++] = pushed_;                                                \
    } while (0)

#define ARRAY_APPEND(array, source, added)                                                         \
    do {                                                                                           \
        size_t added_ = (added);                                                                   \
        ARRAY_RESERVE(array, (array)->count + added_);                                             \
        if (added_)                                                                                \
            memcpy((array)->items + (array)->count, source, added_ * sizeof *(array)->items);      \
        (array)->count += added_;                                                                  \
    } while (0)

/* Adds zeroed items until there are at least `wanted`. */
#define ARRAY_EXTEND(array, wanted)                                                                \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        ARRAY_RESERVE(array, wanted_);                                                             \
        if (wanted_ > (array)->count) {                                                            \
            memset((array)->items + (array)->count, 0,                                             \
                   (wanted_ - (array)->count) * sizeof *(array)->items);                           \
            (array)->count = wanted_;                                                              \
        }                                                                                          \
    } while (0)

#define ARRAY_LAST(array) ((array)->items[(array)->count - 1])

/* `item` points at each item in turn. The array must not grow meanwhile. */
#define ARRAY_EACH(item, array)                                                                    \
    for (typeof(*(array)->items) *item = (array)->items;                                           \
         item && item < (array)->items + (array)->count; item++)

#define ARRAY_SORT(array, compare)                                                                 \
    do {                                                                                           \
        if ((array)->count > 1)                                                                    \
            qsort((array)->items, (array)->count, sizeof *(array)->items, compare);                \
    } while (0)

#define ARRAY_FREE(array)                                                                          \
    do {                                                                                           \
        free((array)->items);                                                                      \
        memset(array, 0, sizeof *(array));                                                         \
    } while (0)

static inline bool u32_array_has(const u32_array *array, uint32_t value)
{
    ARRAY_EACH (item, array)
        if (*item == value)
            return true;
    return false;
}

/* `items` is an array's first member, so the cleanup of a pointer serves. */
#define AUTO_ARRAY AUTO_FREE
