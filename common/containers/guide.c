#include "common/containers/guide.h"

#include "common/memory.h"

enum {
    ITEMS_PER_BUCKET = 2
};

void guide_init(struct guide *guide, size_t count,
                uint64_t (*address_of)(const void *context, size_t item), const void *context)
{
    count = MIN(count, UINT32_MAX);
    *guide = (struct guide){.bucket_count = count / ITEMS_PER_BUCKET + 2};
    guide->before = NEW_N(uint32_t, guide->bucket_count + 1);
    if (!count)
        return;
    guide->lowest = address_of(context, 0);
    while ((address_of(context, count - 1) - guide->lowest) >> guide->shift >= guide->bucket_count)
        guide->shift++;
    for (size_t i = 0; i < count; i++)
        guide->before[guide_bounds(guide, address_of(context, i)) - guide->before + 1]++;
    for (size_t bucket = 0; bucket < guide->bucket_count; bucket++)
        guide->before[bucket + 1] += guide->before[bucket];
}

void guide_deinit(struct guide *guide)
{
    free(TAKE(guide->before));
}
