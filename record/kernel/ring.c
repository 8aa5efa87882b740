#include "record/kernel/ring.h"

void ring_init(struct ring *ring, void *memory, size_t size)
{
    *ring = (struct ring){memory, (const uint8_t *)memory + getpagesize(), size};
}

size_t ring_mark(struct ring *ring)
{
    /* Acquire: the records are complete before the head moves past them. */
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return ring->head - ring->tail;
}

/* Another CPU wrote it. A sample is read at its start, and at its last word. */
static void prefetch_next(const struct ring *ring, size_t likely_size)
{
    enum {
        LINE_BYTES = 64,
        AHEAD_BYTES = 1536
    };
    if (ring->tail >= ring->head)
        return;
    __builtin_prefetch(ring->data +
                       ((ring->tail + likely_size - sizeof(uint64_t)) & (ring->size - 1)));
    for (size_t at = 0; at < MIN(likely_size, AHEAD_BYTES); at += LINE_BYTES)
        __builtin_prefetch(ring->data + ((ring->tail + at) & (ring->size - 1)));
}

const struct perf_event_header *ring_next(struct ring *ring, u64_array *spare)
{
    /* Release: our reads of the last record end before the kernel may overwrite it. */
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
    if (ring->tail >= ring->head)
        return nullptr;
    size_t at = ring->tail & (ring->size - 1), to_end = ring->size - at;
    /* Records are multiples of 8 bytes, so a header never wraps. */
    const struct perf_event_header *record = (const void *)(ring->data + at);
    ring->tail += MAX(record->size, sizeof *record);
    prefetch_next(ring, record->size);
    if (record->size <= to_end)
        return record;
    ARRAY_RESERVE(spare, howmany(record->size, sizeof(uint64_t)));
    memcpy(spare->items, record, to_end);
    memcpy((uint8_t *)spare->items + to_end, ring->data, record->size - to_end);
    return (const void *)spare->items;
}

size_t ring_backlog(const struct ring *ring)
{
    uint64_t tail = __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - tail;
}
