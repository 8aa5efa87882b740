/* Sorting and searching of large tables of addresses. */
#pragma once

#include "common/base.h"

/* Binary search: how many of `count` items, at the front, meet a condition on the position `at`. */
#define PARTITION_POINT(count, at, condition)                                                      \
    ({                                                                                             \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (count); low_ < high_;) {                                              \
            size_t at = low_ + (high_ - low_) / 2;                                                 \
            if (condition)                                                                         \
                low_ = at + 1;                                                                     \
            else                                                                                   \
                high_ = at;                                                                        \
        }                                                                                          \
        low_;                                                                                      \
    })

/* A run of addresses, and a number of the caller's. */
struct span {
    uint64_t start;
    uint32_t size;
    uint32_t value;
};

/* By start, keeping the order of equals, in linear time. */
void spans_sort(struct span *spans, size_t count);

/* In sorted spans: how many start at or below the address. */
static inline size_t spans_up_to(const struct span *spans, size_t count, uint64_t address)
{
    return PARTITION_POINT(count, at, spans[at].start <= address);
}

static inline bool span_covers(const struct span *span, uint64_t address)
{
    return address - span->start < span->size;
}

/* In sorted spans that do not nest: the one that covers the address, or nullptr. */
static inline const struct span *spans_find(const struct span *spans, size_t count,
                                            uint64_t address)
{
    size_t below = spans ? spans_up_to(spans, count, address) : 0;
    return below && span_covers(&spans[below - 1], address) ? &spans[below - 1] : nullptr;
}
