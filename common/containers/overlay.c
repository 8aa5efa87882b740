#include "common/containers/overlay.h"

/*
 * A span of class N has at most 2^N bytes, and is filed under its start in buckets of that width.
 * So whatever covers an address lies in its bucket, or in the one before, of some class.
 */
enum {
    SMALLEST_CLASS = 6,
    CLASS_STEP = 2,
    MAX_VISITS = 1024, /* of a bucket's spans; the rest have long been overwritten */
};

static uint64_t bucket_key(unsigned size_class, uint64_t bucket)
{
    return bucket << SMALLEST_CLASS | size_class;
}

void overlay_deinit(struct overlay *overlay)
{
    free(overlay->spans.items);
    free(overlay->older.items);
    map_deinit(&overlay->newest_in_bucket);
    *overlay = (struct overlay){};
}

void overlay_add(struct overlay *overlay, struct span span)
{
    unsigned size_class = SMALLEST_CLASS;
    while (UINT64_C(1) << size_class < span.size)
        size_class += CLASS_STEP;
    overlay->used_classes |= UINT64_C(1) << size_class;
    uint32_t *newest =
        map_entry(&overlay->newest_in_bucket, bucket_key(size_class, span.start >> size_class));
    ARRAY_PUSH(&overlay->older, *newest);
    ARRAY_PUSH(&overlay->spans, span);
    *newest = overlay->spans.count;
}

static uint32_t newest_covering(const struct overlay *overlay, size_t count, uint64_t key,
                                uint64_t address)
{
    uint32_t number = map_get(&overlay->newest_in_bucket, key);
    for (int visits = 0; number && visits < MAX_VISITS; visits++) {
        if (number <= count && span_covers(&overlay->spans.items[number - 1], address))
            return number;
        number = overlay->older.items[number - 1];
    }
    return 0;
}

const struct span *overlay_find_among(const struct overlay *overlay, size_t count, uint64_t address)
{
    uint32_t newest = 0;
    for (uint64_t classes = overlay->used_classes; classes; classes &= classes - 1) {
        unsigned size_class = __builtin_ctzll(classes);
        for (uint64_t back = 0; back < 2; back++) {
            uint64_t key = bucket_key(size_class, (address >> size_class) - back);
            uint32_t found = newest_covering(overlay, count, key, address);
            newest = MAX(newest, found);
        }
    }
    return newest ? &overlay->spans.items[newest - 1] : nullptr;
}
