/*
 * Checked reading of untrusted little-endian bytes. A read past the end gives 0 and marks the
 * cursor as failed for good, so a parser may check once, after a group of reads.
 */
#pragma once

#include "common/base.h"

#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "little-endian CPUs only");

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){bytes, size ? (const uint8_t *)bytes + size : bytes, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* The next `size` bytes, or nullptr. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor) || !cursor->at) {
        cursor_fail(cursor);
        return nullptr;
    }
    cursor->at += size;
    return cursor->at - size;
}

static inline const void *cursor_items(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return cursor_bytes(cursor, ckd_mul(&size, count, item_size) ? UINT64_MAX : size);
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
    const void *bytes = cursor_bytes(cursor, size);
    return bytes ? cursor_over(bytes, size) : (struct cursor){.failed = true};
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const void *bytes = cursor_bytes(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* Text that ends in NUL; "" on failure. */
static inline const char *cursor_text(struct cursor *cursor)
{
    size_t left = cursor_left(cursor);
    const char *text = cursor_bytes(cursor, left ? strnlen((const char *)cursor->at, left) + 1 : 1);
    return text ? text : "";
}
