#include "common/containers/string_pool.h"

enum {
    BLOCK_BYTES = 32 * KIB
};

struct search {
    const struct string_pool *pool;
    const void *bytes;
    size_t size;
};

static bool is_same_string(const void *context, uint32_t number)
{
    const struct search *search = context;
    return string_pool_size(search->pool, number) == search->size &&
           memcmp(string_pool_text(search->pool, number), search->bytes, search->size) == 0;
}

static const char *store(struct string_pool *pool, const void *bytes, size_t size)
{
    if (size >= pool->spare_size) {
        pool->spare_size = MAX(size + 1, (size_t)BLOCK_BYTES);
        pool->spare = memory_resize(nullptr, pool->spare_size, 1);
        ARRAY_PUSH(&pool->blocks, pool->spare);
    }
    char *text = memcpy(pool->spare, bytes, size);
    text[size] = '\0';
    pool->spare += size + 1;
    pool->spare_size -= size + 1;
    pool->total_size += size + 1;
    return text;
}

uint32_t string_pool_add_bytes(struct string_pool *pool, const void *bytes, size_t size)
{
    if (!size)
        return 0;
    struct search search = {pool, bytes, size};
    uint32_t *number = map_intern(&pool->by_hash, hash_bytes(bytes, size), is_same_string, &search);
    if (!*number) {
        ARRAY_PUSH(&pool->strings, {store(pool, bytes, size), size});
        *number = pool->strings.count;
    }
    return *number;
}

uint32_t string_pool_add(struct string_pool *pool, const char *text)
{
    return text ? string_pool_add_bytes(pool, text, strlen(text)) : 0;
}

void string_pool_deinit(struct string_pool *pool)
{
    ARRAY_EACH (block, &pool->blocks)
        free(*block);
    free(pool->blocks.items);
    free(pool->strings.items);
    map_deinit(&pool->by_hash);
    *pool = (struct string_pool){};
}
