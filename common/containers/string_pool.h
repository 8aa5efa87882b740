/*
 * Stores each distinct byte string once and numbers them densely. Number 0 is the empty string.
 * A zeroed pool is ready. Strings end in NUL, and never move while the pool lives.
 */
#pragma once

#include "common/containers/array.h"
#include "common/containers/map.h"

struct pooled_string {
    const char *text;
    size_t size;
};

struct string_pool {
    ARRAY(struct pooled_string) strings; /* from number 1 */
    struct map by_hash;
    ARRAY(char *) blocks;
    char *spare;
    size_t spare_size;
    size_t total_size;
};

uint32_t string_pool_add_bytes(struct string_pool *pool, const void *bytes, size_t size);
/* nullptr counts as empty. */
uint32_t string_pool_add(struct string_pool *pool, const char *text);
void string_pool_deinit(struct string_pool *pool);

static inline const char *string_pool_text(const struct string_pool *pool, uint32_t number)
{
    return number ? pool->strings.items[number - 1].text : "";
}

static inline size_t string_pool_size(const struct string_pool *pool, uint32_t number)
{
    return number ? pool->strings.items[number - 1].size : 0;
}

/* One more than the highest number. */
static inline size_t string_pool_count(const struct string_pool *pool)
{
    return pool->strings.count + 1;
}
