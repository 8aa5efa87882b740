/* Where a sampled memory access was served, from the kernel's perf_mem_data_src. */
#pragma once

#include "common/base.h"

enum data_level {
    DATA_NO_ACCESS, /* instruction-based sampling also follows other operations */
    DATA_L1,
    /* The rest are misses of the first level. */
    DATA_FILL_BUFFER,
    DATA_L2,
    DATA_L3,
    DATA_OTHER_CACHE,
    DATA_MEMORY,
    DATA_REMOTE_CACHE,
    DATA_REMOTE_MEMORY,
    DATA_UNCACHED,
    DATA_UNKNOWN,
    DATA_LEVELS,
};

enum data_level data_level_of(uint64_t source);
const char *data_level_name(enum data_level level);
/* Another core held the line and had changed it: the mark of contention or false sharing. */
bool data_was_modified_elsewhere(uint64_t source);
