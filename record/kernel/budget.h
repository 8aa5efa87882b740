/* How large the rings, the snapshot and the default rate can be on a given machine. */
#pragma once

#include "common/base.h"

enum {
    MAX_SNAPSHOT_BYTES = 65528, /* the kernel's limit */
    /* What one recorder thread is trusted to drain, with room to spare. */
    DRAINED_SAMPLES_PER_SECOND = 100000,
};

/* Of each CPU's two rings, without their control pages. */
struct ring_sizes {
    size_t samples, tasks;
    size_t wake_bytes; /* of samples, after which the recorder is woken */
};

/* `memory_bytes` is the machine's. */
struct ring_sizes budget_first_sizes(uint64_t samples_per_second, size_t cpu_count,
                                     uint64_t memory_bytes);
/* The next sizes to try after the kernel has refused to lock these. False if there are none. */
bool budget_shrink(struct ring_sizes *sizes);
/* The kernel reserves the whole snapshot for each sample, however short the stack. */
uint32_t budget_snapshot_bytes(size_t sample_ring_bytes);
/* Whether the ring would fill while the recorder reads a large table of symbols. */
bool budget_is_tight(size_t sample_ring_bytes, uint64_t samples_per_second);
/* `wanted`, or the highest prime that can be drained with every CPU busy. */
uint64_t budget_frequency(uint64_t wanted, size_t cpu_count);
