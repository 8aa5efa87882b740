/*
 * Runs of addresses laid over one another, of which the newest shows, as with code that a JIT
 * compiler overwrites. Adding and finding take constant time. A zeroed overlay is empty.
 */
#pragma once

#include "common/containers/array.h"
#include "common/containers/map.h"
#include "common/containers/sorted.h"

struct overlay {
    ARRAY(struct span) spans; /* oldest first */
    u32_array older;          /* for each span: 1 + the one before it in its bucket, or 0 */
    struct map newest_in_bucket;
    uint64_t used_classes;
};

void overlay_deinit(struct overlay *overlay);
void overlay_add(struct overlay *overlay, struct span span);
/* Of the first `count` spans. nullptr if none covers the address. Valid until the next addition. */
const struct span *overlay_find_among(const struct overlay *overlay, size_t count,
                                      uint64_t address);

static inline const struct span *overlay_find(const struct overlay *overlay, uint64_t address)
{
    return overlay_find_among(overlay, overlay->spans.count, address);
}
