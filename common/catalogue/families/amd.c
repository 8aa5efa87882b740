/* AMD's Zen cores. Bits 8 to 11 of an event's number stand at bit 32 of its encoding. */
#include "common/catalogue/families/rows.h"

static const struct family_event zen_events[] = {
    {"LS_DISPATCH.ALL", "Loads and stores dispatched", RAW(0x0729)},
    {"L2_CACHE_REQ_STAT.IC_DC_HIT_IN_L2", "Requests of both L1 caches that hit L2", RAW(0xf664)},
    {"L2_CACHE_REQ_STAT.IC_DC_MISS_IN_L2", "Requests of both L1 caches that missed L2",
     RAW(0x0964)},
    {"L2_CACHE_REQ_STAT.IC_ACCESS_IN_L2", "Code reads that reached L2", RAW(0x0764)},
    {"L2_PF_MISS_L2_L3.ALL", "L2 prefetches that missed L2 and L3", RAW(0xff72)},
    {"LS_L1_D_TLB_MISS.ALL", "Accesses that missed the first data TLB", RAW(0xff45)},
    {"LS_L1_D_TLB_MISS.ALL_L2_MISS", "Accesses that missed both data TLBs", RAW(0xf045)},
    {"BP_L1_TLB_FETCH_HIT.ALL", "Fetches that hit the first TLB", RAW(0x0794)},
    {"BP_L1_TLB_MISS_L2_TLB_HIT", "Fetches served by the second TLB", RAW(0x0084)},
    {"BP_L1_TLB_MISS_L2_TLB_MISS.ALL", "Fetches that missed both TLBs", RAW(0x0f85)},
    {"EX_RET_COND", "Conditional branches retired", RAW(0x00d1)},
    {"EX_RET_BRN_TKN", "Taken branches retired", RAW(0x00c4)},
    {"EX_RET_BRN_TKN_MISP", "Mispredicted taken branches retired", RAW(0x00c5)},
    {"EX_RET_BRN_IND_MISP", "Mispredicted indirect branches retired", RAW(0x00ca)},
    {"EX_RET_NEAR_RET", "Returns retired", RAW(0x00c8)},
    {"EX_RET_NEAR_RET_MISPRED", "Mispredicted returns retired", RAW(0x00c9)},
    {"EX_DIV_BUSY", "Cycles in which the divider was busy", RAW(0x00d3)},
    {},
};

static const struct family_formula zen_formulas[] = {
    /* Before Zen 4 no event accounts for slots, and the kernel's stall events mean other things. */
    {"front_end", ""},
    {"back_end", ""},
    {"fpu", "100 * DE_DIS_DISPATCH_TOKEN_STALLS1.FP_SCH_RSRC_STALL / cycles"},
    {"divider", "100 * EX_DIV_BUSY / cycles"},
    {"l1d_accesses", "LS_DISPATCH.ALL"},
    {"l1d_misses", "LS_DMND_FILLS_FROM_SYS.ALL"},
    {"l1i_accesses", "IC_TAG_HIT_MISS.ALL_INSTRUCTION_CACHE_ACCESSES"},
    {"l1i_misses", "IC_TAG_HIT_MISS.INSTRUCTION_CACHE_MISS"},
    {"l2_accesses", "L2_CACHE_REQ_STAT.IC_DC_HIT_IN_L2 + l2_misses"},
    {"l2_misses", "L2_CACHE_REQ_STAT.IC_DC_MISS_IN_L2"},
    /* The L3's own counters serve no single process; the source of each fill does. */
    {"l3_accesses", "LS_DMND_FILLS_FROM_SYS.LOCAL_CCX + l3_misses"},
    {"l3_misses", "LS_DMND_FILLS_FROM_SYS.BEYOND_CCX"},
    {"memory_lines", "LS_ANY_FILLS_FROM_SYS.DRAM_IO_ALL + L2_PF_MISS_L2_L3.ALL"},
    NO_GENERIC_TLB_METRICS,
    {"dtlb_references", "LS_DISPATCH.ALL"},
    {"dtlb_l1_misses", "LS_L1_D_TLB_MISS.ALL"},
    {"dtlb_l2_misses", "LS_L1_D_TLB_MISS.ALL_L2_MISS"},
    {"itlb_references", "BP_L1_TLB_FETCH_HIT.ALL + itlb_l1_misses"},
    {"itlb_l1_misses", "BP_L1_TLB_MISS_L2_TLB_HIT + itlb_l2_misses"},
    {"itlb_l2_misses", "BP_L1_TLB_MISS_L2_TLB_MISS.ALL"},
    {"conditional_branches", "EX_RET_COND"},
    {"conditional_mispredicts", "EX_RET_MSPRD_BRNCH_INSTR_DIR_MSMTCH"},
    {"indirect_branches", "EX_RET_IND_BRCH_INSTR"},
    {"indirect_mispredicts", "EX_RET_BRN_IND_MISP"},
    {"returns", "EX_RET_NEAR_RET"},
    {"return_mispredicts", "EX_RET_NEAR_RET_MISPRED"},
    {"taken_branches", "EX_RET_BRN_TKN"},
    {"taken_mispredicts", "EX_RET_BRN_TKN_MISP"},
    {"fp_operations", "FP_RET_SSE_AVX_OPS.ALL"},
    {},
};

static const struct family_sampler zen_samplers[] = {
    {"dtlb", "LS_L1_D_TLB_MISS.ALL_L2_MISS"},
    {"itlb", "BP_L1_TLB_MISS_L2_TLB_MISS.ALL"},
    {"icache", "L2_CACHE_REQ_STAT.IC_ACCESS_IN_L2"},
    {},
};

static const struct family zen = {
    .parent = &family_generic,
    .events = zen_events,
    .formulas = zen_formulas,
    .samplers = zen_samplers,
};

/* clang-format off */
#define FP_SCHEDULER_STALLS \
    {"DE_DIS_DISPATCH_TOKEN_STALLS1.FP_SCH_RSRC_STALL", \
     "Cycles that dispatch waited for the floating-point scheduler", RAW(0x40ae)}
#define DEMAND_FILLS(all) \
    {"LS_DMND_FILLS_FROM_SYS.ALL", "Demand fills of the L1 data cache", RAW((all) << 8 | 0x43)}, \
    {"LS_DMND_FILLS_FROM_SYS.LOCAL_CCX", "Demand fills from L3 or a nearby L2", RAW(0x0243)}, \
    {"LS_DMND_FILLS_FROM_SYS.BEYOND_CCX", "Demand fills from memory or a distant cache", \
     RAW(((all) & 0x5c) << 8 | 0x43)}
/* clang-format on */

static const struct family_event zen2_events[] = {
    FP_SCHEDULER_STALLS,
    DEMAND_FILLS(0x5b),
    {"BP_L1_TLB_MISS_L2_TLB_MISS.ALL", "Fetches that missed both TLBs", RAW(0x0785)},
    {"EX_RET_COND_MISP", "Mispredicted conditional branches retired", RAW(0x00d2)},
    {"FP_RET_SSE_AVX_OPS.ALL", "Floating-point operations retired", RAW(0x0f03)},
    {},
};

static const struct family_formula zen2_formulas[] = {
    {"l1i_accesses", "itlb_references"},
    {"l1i_misses", "L2_CACHE_REQ_STAT.IC_ACCESS_IN_L2"},
    {"memory_lines", "l3_misses + L2_PF_MISS_L2_L3.ALL"},
    {"conditional_mispredicts", "EX_RET_COND_MISP"},
    {"indirect_branches", ""},
    {},
};

static const struct family zen2 = {
    .name = "zen2",
    .title = "AMD Zen 2",
    .models = "AuthenticAMD-23-[3-9A-F]?/*",
    .parent = &zen,
    .events = zen2_events,
    .formulas = zen2_formulas,
    .libpfm_names = "amd64_fam17h_zen2",
};

static const struct family_event since_zen3_events[] = {
    {"LS_ANY_FILLS_FROM_SYS.DRAM_IO_ALL", "Fills of the L1 data cache from memory", RAW(0x4844)},
    {"IC_TAG_HIT_MISS.ALL_INSTRUCTION_CACHE_ACCESSES", "Fetches from L1", RAW(0x100001f8e)},
    {"IC_TAG_HIT_MISS.INSTRUCTION_CACHE_MISS", "Fetches that missed L1", RAW(0x10000188e)},
    {"EX_RET_IND_BRCH_INSTR", "Indirect branches retired", RAW(0x00cc)},
    {"EX_RET_MSPRD_BRNCH_INSTR_DIR_MSMTCH", "Retired branches whose direction was mispredicted",
     RAW(0x1000000c7)},
    {},
};

static const struct family since_zen3 = {
    .parent = &zen,
    .events = since_zen3_events,
};

static const struct family_event zen3_events[] = {
    FP_SCHEDULER_STALLS,
    DEMAND_FILLS(0x5f),
    {"FP_RET_SSE_AVX_OPS.ALL", "Floating-point operations retired", RAW(0x0f03)},
    {},
};

static const struct family zen3 = {
    .name = "zen3",
    .title = "AMD Zen 3",
    .models = "AuthenticAMD-25-[0245]?/*",
    .parent = &since_zen3,
    .events = zen3_events,
    .libpfm_names = "amd64_fam19h_zen3",
};

static const struct family_event since_zen4_events[] = {
    DEMAND_FILLS(0xff),
    {"DE_NO_DISPATCH_PER_SLOT.NO_OPS_FROM_FRONTEND", "Slots that the front end left empty",
     RAW(0x1000001a0)},
    {"DE_NO_DISPATCH_PER_SLOT.BACKEND_STALLS", "Slots that the back end could not take",
     RAW(0x100001ea0)},
    {"DE_NO_DISPATCH_PER_SLOT.SMT_CONTENTION", "Slots that went to the core's other thread",
     RAW(0x1000060a0)},
    {"DE_SRC_OP_DISP.ALL", "Operations dispatched", RAW(0x07aa)},
    {"EX_RET_OPS", "Operations retired", RAW(0x00c1)},
    {"EX_NO_RETIRE.NOT_COMPLETE", "Cycles that the oldest operation was unfinished", RAW(0x02d6)},
    {"EX_NO_RETIRE.LOAD_NOT_COMPLETE", "Cycles that the oldest operation waited for a load",
     RAW(0xa2d6)},
    {},
};

/* AMD's pipeline utilization. The other thread's slots make up the rest of the 100%. */
static const struct family_formula since_zen4_formulas[] = {
    {"unstalled", "100 * EX_RET_OPS / slots"},
    {"stalled", "max(0, core_share - unstalled)"},
    {"front_end", "100 * DE_NO_DISPATCH_PER_SLOT.NO_OPS_FROM_FRONTEND / slots"},
    {"flush", "100 * max(0, DE_SRC_OP_DISP.ALL - EX_RET_OPS) / slots"},
    {"back_end", "100 * DE_NO_DISPATCH_PER_SLOT.BACKEND_STALLS / slots"},
    {"data_access",
     "back_end * min(1, EX_NO_RETIRE.LOAD_NOT_COMPLETE / EX_NO_RETIRE.NOT_COMPLETE)"},
    {"core_share", "100 - 100 * DE_NO_DISPATCH_PER_SLOT.SMT_CONTENTION / slots"},
    {},
};

static const struct family since_zen4 = {
    .parent = &since_zen3,
    .events = since_zen4_events,
    .formulas = since_zen4_formulas,
};

static const struct family_event zen4_events[] = {
    FP_SCHEDULER_STALLS,
    {"FP_RET_SSE_AVX_OPS.ALL", "Floating-point operations retired", RAW(0x1f03)},
    {},
};

static const struct family_formula zen4_formulas[] = {{"slots", "6 * cycles"}, {}};

static const struct family zen4 = {
    .name = "zen4",
    .title = "AMD Zen 4",
    .models = "AuthenticAMD-25-*",
    .parent = &since_zen4,
    .events = zen4_events,
    .formulas = zen4_formulas,
    .libpfm_names = "amd64_fam19h_zen4",
};

static const struct family_event zen5_events[] = {
    {"L2_PF_MISS_L2_L3.L2_HWPF", "L2 prefetches that missed L2 and L3", RAW(0x1f72)},
    {"FP_RET_SSE_AVX_OPS.ALL", "Floating-point operations retired", RAW(0x0f03)},
    {},
};

static const struct family_formula zen5_formulas[] = {
    {"slots", "8 * cycles"},
    {"fpu", ""},
    {"memory_lines", "LS_ANY_FILLS_FROM_SYS.DRAM_IO_ALL + L2_PF_MISS_L2_L3.L2_HWPF"},
    {},
};

static const struct family zen5 = {
    .name = "zen5",
    .title = "AMD Zen 5",
    .models = "AuthenticAMD-26-[012467]?/*",
    .parent = &since_zen4,
    .events = zen5_events,
    .formulas = zen5_formulas,
    .libpfm_names = "amd64_fam1ah_zen5",
};

const struct family *const amd_families[] = {&zen2, &zen3, &zen4, &zen5, nullptr};
