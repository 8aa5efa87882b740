/* What the vendors' tables share. */
#pragma once

#include "common/catalogue/family.h"

/* The value of an x86 event-select register, or an Arm event number. */
#define RAW(config) PERF_TYPE_RAW, config

/* clang-format off */
/* Where the vendor's own events tell the levels of a TLB apart. */
#define NO_GENERIC_TLB_METRICS {"dtlb_mpki", ""}, {"itlb_mpki", ""}
/* On a core that runs one thread. */
#define WHOLE_CORE {"core_share", "100 * min(1, cycles)"}
/* clang-format on */
