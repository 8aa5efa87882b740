/*
 * Narrows a binary search of sorted addresses to a few neighbours, with one look-up by the
 * address's high bits. In a large table that is read at random, each step spared is a cache miss.
 */
#pragma once

#include "common/containers/sorted.h"

struct guide {
    uint64_t lowest;
    unsigned shift;
    size_t bucket_count;
    uint32_t *before; /* by bucket: how many items lie in earlier ones */
};

/* Addresses that are out of order give wrong answers, but none beyond `count`. */
void guide_init(struct guide *guide, size_t count,
                uint64_t (*address_of)(const void *context, size_t item), const void *context);
void guide_deinit(struct guide *guide);

/* PARTITION_POINT, for a condition that says whether item `at` is at or below the address. */
#define GUIDED_PARTITION_POINT(guide, address, at, condition)                                      \
    ({                                                                                             \
        const uint32_t *bounds_ = guide_bounds(guide, address);                                    \
        bounds_[0] + PARTITION_POINT(bounds_[1] - bounds_[0], within_, ({                          \
                                         size_t at = bounds_[0] + within_;                         \
                                         condition;                                                \
                                     }));                                                          \
    })

static inline const uint32_t *guide_bounds(const struct guide *guide, uint64_t address)
{
    uint64_t bucket = (minus_or_zero(address, guide->lowest)) >> guide->shift;
    return &guide->before[MIN(bucket, guide->bucket_count - 1)];
}
