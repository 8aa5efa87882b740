/* Reads one perf ring. All ordering against the kernel, and all wrap-around, is in here. */
#pragma once

#include "common/containers/array.h"

#include <linux/perf_event.h>

struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;         /* a power of two */
    uint64_t head, tail; /* what ring_mark saw, and how far reading has got */
};

/* `memory` is the control page, then `size` bytes. */
void ring_init(struct ring *ring, void *memory, size_t size);
/* Makes what the kernel has written so far available to ring_next, and gives its size. */
size_t ring_mark(struct ring *ring);
/*
 * The next record up to the mark, or nullptr. It is read in place, or from `spare` if it wraps, and
 * is valid until the next call, which hands its room back to the kernel.
 */
const struct perf_event_header *ring_next(struct ring *ring, u64_array *spare);
/* The only call that another thread may make. */
size_t ring_backlog(const struct ring *ring);
