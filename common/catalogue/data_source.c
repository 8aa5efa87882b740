#include "common/catalogue/data_source.h"

#include <linux/perf_event.h>

static uint64_t field(uint64_t source, unsigned shift, unsigned bits)
{
    return source >> shift & ((UINT64_C(1) << bits) - 1);
}

/* Some of these numbers are newer than the oldest headers that we build with. */
static enum data_level by_number(uint64_t number, bool is_remote)
{
    enum {
        L2_FILL_BUFFER = 5,
        MEMORY_SIDE_CACHE,
        LEVEL_0,
        UNCACHED,
        CXL,
        IO,
    };
    switch (number) {
    case LEVEL_0:
    case PERF_MEM_LVLNUM_L1:
        return DATA_L1;
    case PERF_MEM_LVLNUM_LFB:
        return DATA_FILL_BUFFER;
    case L2_FILL_BUFFER:
    case PERF_MEM_LVLNUM_L2:
        return is_remote ? DATA_REMOTE_CACHE : DATA_L2;
    case PERF_MEM_LVLNUM_L3:
        return is_remote ? DATA_REMOTE_CACHE : DATA_L3;
    case MEMORY_SIDE_CACHE:
    case PERF_MEM_LVLNUM_L4:
    case PERF_MEM_LVLNUM_ANY_CACHE:
        return is_remote ? DATA_REMOTE_CACHE : DATA_OTHER_CACHE;
    case CXL:
    case PERF_MEM_LVLNUM_PMEM:
    case PERF_MEM_LVLNUM_RAM:
        return is_remote ? DATA_REMOTE_MEMORY : DATA_MEMORY;
    case UNCACHED:
    case IO:
        return DATA_UNCACHED;
    default:
        return DATA_UNKNOWN;
    }
}

/* The older field, with a bit for each level. */
static enum data_level by_bits(uint64_t bits)
{
    static const uint64_t masks[DATA_LEVELS] = {
        [DATA_L1] = PERF_MEM_LVL_L1,
        [DATA_FILL_BUFFER] = PERF_MEM_LVL_LFB,
        [DATA_L2] = PERF_MEM_LVL_L2,
        [DATA_L3] = PERF_MEM_LVL_L3,
        [DATA_MEMORY] = PERF_MEM_LVL_LOC_RAM,
        [DATA_REMOTE_CACHE] = PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2,
        [DATA_REMOTE_MEMORY] = PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
        [DATA_UNCACHED] = PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC,
    };
    for (enum data_level level = DATA_L1; level < DATA_UNKNOWN; level++)
        if (bits & masks[level])
            return level;
    return DATA_UNKNOWN;
}

enum data_level data_level_of(uint64_t source)
{
    uint64_t bits = field(source, PERF_MEM_LVL_SHIFT, 14);
    /* A miss says where the data was not. */
    if (bits & PERF_MEM_LVL_MISS && !(bits & PERF_MEM_LVL_HIT))
        return DATA_UNKNOWN;
    enum data_level level =
        by_number(field(source, PERF_MEM_LVLNUM_SHIFT, 4), field(source, PERF_MEM_REMOTE_SHIFT, 1));
    if (level == DATA_UNKNOWN)
        level = by_bits(bits);
    bool is_no_access = field(source, PERF_MEM_OP_SHIFT, 5) == PERF_MEM_OP_NA;
    return level == DATA_UNKNOWN && is_no_access ? DATA_NO_ACCESS : level;
}

const char *data_level_name(enum data_level level)
{
    static const char *const names[DATA_LEVELS] = {
        "no access", "L1",           "L1 fill buffer", "L2",       "L3",     "another cache",
        "memory",    "remote cache", "remote memory",  "uncached", "unknown"};
    return names[level];
}

bool data_was_modified_elsewhere(uint64_t source)
{
    return field(source, PERF_MEM_SNOOP_SHIFT, 5) & PERF_MEM_SNOOP_HITM;
}
