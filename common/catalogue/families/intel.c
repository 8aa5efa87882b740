/*
 * Intel's performance cores. The cycle breakdown is levels 1 and 2 of Intel's top-down method, from
 * events on the general counters: those can take turns, and need no group.
 */
#include "common/catalogue/families/rows.h"

/* From Skylake to Redwood Cove. */
static const struct family_event core_events[] = {
    {"IDQ_UOPS_NOT_DELIVERED.CORE", "Slots that the front end left empty", RAW(0x019c)},
    {"CYCLE_ACTIVITY.STALLS_TOTAL", "Cycles without execution", RAW(0x40004a3)},
    {"CYCLE_ACTIVITY.STALLS_L1D_MISS", "Stalls while a load misses L1", RAW(0xc000ca3)},
    {"CYCLE_ACTIVITY.STALLS_L2_MISS", "Stalls while a load misses L2", RAW(0x50005a3)},
    {"MEM_INST_RETIRED.ALL_LOADS", "Loads retired", RAW(0x81d0)},
    {"MEM_INST_RETIRED.ALL_STORES", "Stores retired", RAW(0x82d0)},
    {"MEM_INST_RETIRED.STLB_MISS_LOADS", "Retired loads that missed both TLBs", RAW(0x11d0)},
    {"MEM_LOAD_RETIRED.L1_MISS", "Retired loads that missed L1", RAW(0x08d1)},
    {"MEM_LOAD_RETIRED.L2_MISS", "Retired loads that missed L2", RAW(0x10d1)},
    {"MEM_LOAD_RETIRED.L3_MISS", "Retired loads that missed L3", RAW(0x20d1)},
    {"L2_RQSTS.ALL_CODE_RD", "Code reads that reached L2", RAW(0xe424)},
    {"LONGEST_LAT_CACHE.MISS", "Requests of this core that missed L3", RAW(0x412e)},
    {"FRONTEND_RETIRED.L1I_MISS", "Retired instructions whose fetch missed L1", RAW(0x01c6), 0x12},
    {"FRONTEND_RETIRED.STLB_MISS", "Retired instructions whose fetch missed both TLBs", RAW(0x01c6),
     0x15},
    {"BR_INST_RETIRED.COND", "Conditional branches retired", RAW(0x11c4)},
    {"BR_INST_RETIRED.NEAR_RETURN", "Returns retired", RAW(0x08c4)},
    {"BR_INST_RETIRED.NEAR_TAKEN", "Taken branches retired", RAW(0x20c4)},
    {"BR_MISP_RETIRED.RET", "Mispredicted returns retired", RAW(0x08c5)},
    {"BR_MISP_RETIRED.NEAR_TAKEN", "Mispredicted taken branches retired", RAW(0x20c5)},
    {"MACHINE_CLEARS.MEMORY_ORDERING", "Pipeline clears for memory ordering", RAW(0x02c3)},
    {"FP_ARITH_INST_RETIRED.SCALAR", "Floating-point instructions on 1 value", RAW(0x03c7)},
    {"FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE", "Floating-point instructions on 2 values",
     RAW(0x04c7)},
    {"FP_ARITH_INST_RETIRED.4_FLOPS", "Floating-point instructions on 4 values", RAW(0x18c7)},
    {"FP_ARITH_INST_RETIRED.8_FLOPS", "Floating-point instructions on 8 values", RAW(0x60c7)},
    {"FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE", "Floating-point instructions on 16 values",
     RAW(0x80c7)},
    {},
};

static const struct family_formula core_formulas[] = {
    {"l1d_accesses", "MEM_INST_RETIRED.ALL_LOADS"},
    {"l1d_misses", "MEM_LOAD_RETIRED.L1_MISS"},
    {"l1d_miss_stall", "100 * CYCLE_ACTIVITY.STALLS_L1D_MISS / cycles"},
    {"l1i_accesses", ""},
    {"l1i_misses", "L2_RQSTS.ALL_CODE_RD"},
    {"l2_accesses", "MEM_LOAD_RETIRED.L1_MISS"},
    {"l2_misses", "MEM_LOAD_RETIRED.L2_MISS"},
    {"l2_writebacks", "L2_LINES_OUT.NON_SILENT"},
    {"l2_miss_stall", "100 * CYCLE_ACTIVITY.STALLS_L2_MISS / cycles"},
    {"l3_accesses", "MEM_LOAD_RETIRED.L2_MISS"},
    {"l3_misses", "MEM_LOAD_RETIRED.L3_MISS"},
    {"memory_lines", "LONGEST_LAT_CACHE.MISS"},
    NO_GENERIC_TLB_METRICS,
    {"dtlb_references", "MEM_INST_RETIRED.ALL_LOADS + MEM_INST_RETIRED.ALL_STORES"},
    {"dtlb_l1_misses", "DTLB_LOAD_MISSES.STLB_HIT + DTLB_STORE_MISSES.STLB_HIT + dtlb_l2_misses"},
    {"dtlb_l2_misses", "DTLB_LOAD_MISSES.WALK_COMPLETED + DTLB_STORE_MISSES.WALK_COMPLETED"},
    {"dtlb_walk_cycles", "100 * DTLB_LOAD_MISSES.WALK_ACTIVE / cycles"},
    {"itlb_l1_misses", "ITLB_MISSES.STLB_HIT + itlb_l2_misses"},
    {"itlb_l2_misses", "ITLB_MISSES.WALK_COMPLETED"},
    {"itlb_stall", "100 * ICACHE_TAG.STALLS / cycles"},
    {"l1i_stall", "100 * ICACHE_DATA.STALLS / cycles"},
    {"conditional_branches", "BR_INST_RETIRED.COND"},
    {"conditional_mispredicts", "BR_MISP_RETIRED.COND"},
    {"indirect_branches", "BR_INST_RETIRED.INDIRECT"},
    {"indirect_mispredicts", "BR_MISP_RETIRED.INDIRECT"},
    {"returns", "BR_INST_RETIRED.NEAR_RETURN"},
    {"return_mispredicts", "BR_MISP_RETIRED.RET"},
    {"taken_branches", "BR_INST_RETIRED.NEAR_TAKEN"},
    {"taken_mispredicts", "BR_MISP_RETIRED.NEAR_TAKEN"},
    {"ordering_clears", "MACHINE_CLEARS.MEMORY_ORDERING"},
    {"fp_operations",
     "FP_ARITH_INST_RETIRED.SCALAR + 2 * FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE + 4 * "
     "FP_ARITH_INST_RETIRED.4_FLOPS + 8 * FP_ARITH_INST_RETIRED.8_FLOPS + 16 * "
     "FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE"},
    {"fp_assists", "ASSISTS.FP"},

    /* From Ice Lake on. */
    {"slots", "TOPDOWN.SLOTS"},
    {"unstalled", "100 * UOPS_RETIRED.SLOTS / slots"},
    {"front_end", "100 * (IDQ_UOPS_NOT_DELIVERED.CORE - INT_MISC.UOP_DROPPING) / slots"},
    {"back_end", "100 * TOPDOWN.BACKEND_BOUND_SLOTS / slots"},
    {"flush", "max(0, 100 - unstalled - front_end - back_end)"},
    {"core_share", "100 - smt * max(0, 100 - 100 * CPU_CLK_UNHALTED.DISTRIBUTED / cycles)"},
    {},
};

static const struct family_sampler core_samplers[] = {
    {"dtlb", "MEM_INST_RETIRED.STLB_MISS_LOADS", PERF_SAMPLE_ADDR, .precision = 2},
    {"dtlb", "DTLB_LOAD_MISSES.WALK_COMPLETED"},
    {"icache", "FRONTEND_RETIRED.L1I_MISS", .precision = 2},
    {"icache", "L2_RQSTS.ALL_CODE_RD"},
    {"itlb", "FRONTEND_RETIRED.STLB_MISS", .precision = 2},
    {"itlb", "ITLB_MISSES.WALK_COMPLETED"},
    {"branch", "branch-misses", .precision = 2},
    {"alat", "MACHINE_CLEARS.MEMORY_ORDERING"},
    {},
};

static const struct family core = {
    .parent = &family_generic,
    .events = core_events,
    .formulas = core_formulas,
    .samplers = core_samplers,
};

static const struct family_event lake_events[] = {
    {"CYCLE_ACTIVITY.STALLS_MEM_ANY", "Stalls while a load is pending", RAW(0x140014a3)},
    {"EXE_ACTIVITY.1_PORTS_UTIL", "Cycles that executed 1 micro-op", RAW(0x02a6)},
    {"EXE_ACTIVITY.2_PORTS_UTIL", "Cycles that executed 2 micro-ops", RAW(0x04a6)},
    {"DTLB_LOAD_MISSES.STLB_HIT", "Loads served by the second TLB", RAW(0x2008)},
    {"DTLB_LOAD_MISSES.WALK_COMPLETED", "Page walks for loads", RAW(0x0e08)},
    {"DTLB_LOAD_MISSES.WALK_ACTIVE", "Cycles of page walks for loads", RAW(0x1001008)},
    {"DTLB_STORE_MISSES.STLB_HIT", "Stores served by the second TLB", RAW(0x2049)},
    {"DTLB_STORE_MISSES.WALK_COMPLETED", "Page walks for stores", RAW(0x0e49)},
    {"ITLB_MISSES.STLB_HIT", "Fetches served by the second TLB", RAW(0x2085)},
    {"ITLB_MISSES.WALK_COMPLETED", "Page walks for fetches", RAW(0x0e85)},
    {"ICACHE_64B.IFTAG_HIT", "Fetches that hit L1", RAW(0x0183)},
    {"ICACHE_64B.IFTAG_MISS", "Fetches that missed L1", RAW(0x0283)},
    {"ICACHE_64B.IFTAG_STALL", "Cycles that a fetch waited for its tag or TLB", RAW(0x0483)},
    {"ICACHE_16B.IFDATA_STALL", "Cycles that a fetch waited for a miss of L1", RAW(0x0480)},
    {"L2_LINES_OUT.NON_SILENT", "Lines written back from L2", RAW(0x02f2)},
    {},
};

static const struct family_formula lake_formulas[] = {
    {"data_access", "back_end * (CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES) / "
                    "(CYCLE_ACTIVITY.STALLS_TOTAL + EXE_ACTIVITY.1_PORTS_UTIL + unstalled / 100 * "
                    "EXE_ACTIVITY.2_PORTS_UTIL + EXE_ACTIVITY.BOUND_ON_STORES)"},
    {"l1i_accesses", "ICACHE_64B.IFTAG_HIT + ICACHE_64B.IFTAG_MISS"},
    {"l1i_misses", "ICACHE_64B.IFTAG_MISS"},
    {"l1i_stall", "100 * ICACHE_16B.IFDATA_STALL / cycles"},
    {"itlb_references", "l1i_accesses"},
    {"itlb_stall", "100 * ICACHE_64B.IFTAG_STALL / cycles"},
    {"divider", "100 * ARITH.DIVIDER_ACTIVE / cycles"},
    {},
};

static const struct family lake = {
    .parent = &core,
    .events = lake_events,
    .formulas = lake_formulas,
};

static const struct family_event skylake_events[] = {
    {"UOPS_ISSUED.ANY", "Micro-ops issued", RAW(0x010e)},
    {"UOPS_RETIRED.RETIRE_SLOTS", "Slots that retired a micro-op", RAW(0x02c2)},
    {"INT_MISC.RECOVERY_CYCLES", "Cycles of recovery from a flush", RAW(0x010d)},
    {"CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", "Crystal cycles with the core to itself", RAW(0x023c)},
    {"CPU_CLK_UNHALTED.REF_XCLK", "Crystal cycles while not halted", RAW(0x013c)},
    {"EXE_ACTIVITY.BOUND_ON_STORES", "Cycles with a full store buffer", RAW(0x40a6)},
    {"ARITH.DIVIDER_ACTIVE", "Cycles in which a divider was busy", RAW(0x1000114)},
    {"BR_INST_RETIRED.COND", "Conditional branches retired", RAW(0x01c4)},
    {"BR_MISP_RETIRED.CONDITIONAL", "Mispredicted conditional branches retired", RAW(0x01c5)},
    {"FP_ASSIST.ANY", "Cycles with a floating-point assist", RAW(0x1001eca)},
    {},
};

static const struct family_formula skylake_formulas[] = {
    {"core_share", "100 - smt * 50 * max(0, 1 - CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE / "
                   "CPU_CLK_UNHALTED.REF_XCLK)"},
    {"slots", "4 * cycles * core_share / 100"},
    {"unstalled", "100 * UOPS_RETIRED.RETIRE_SLOTS / slots"},
    {"front_end", "100 * IDQ_UOPS_NOT_DELIVERED.CORE / slots"},
    /* Under SMT Intel takes half of the core's recovery cycles, which only root may count. */
    {"flush", "100 * max(0, UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4 * "
              "INT_MISC.RECOVERY_CYCLES) / slots"},
    {"back_end", "max(0, 100 - unstalled - front_end - flush)"},
    {"conditional_mispredicts", "BR_MISP_RETIRED.CONDITIONAL"},
    {"indirect_branches", ""},
    {"indirect_mispredicts", ""},
    {"fp_assists", "FP_ASSIST.ANY"},
    {},
};

static const struct family skylake = {
    .name = "skylake",
    .title = "Intel Skylake to Comet Lake, Cascade Lake and Cooper Lake",
    .models = "GenuineIntel-6-@(4E|5E|8E|9E|A5|A6|55)/*",
    .parent = &lake,
    .events = skylake_events,
    .formulas = skylake_formulas,
    .libpfm_names = "skx skl clx",
};

/* clang-format off */
#define EVENTS_SINCE_ICE_LAKE \
    {"TOPDOWN.SLOTS", "Issue slots of this thread", RAW(0x0400)}, \
    {"TOPDOWN.BACKEND_BOUND_SLOTS", "Slots that the back end could not take", RAW(0x02a4)}, \
    {"UOPS_RETIRED.SLOTS", "Slots that retired a micro-op", RAW(0x02c2)}, \
    {"CPU_CLK_UNHALTED.DISTRIBUTED", "Core cycles, shared among its threads", RAW(0x02ec)}, \
    {"BR_INST_RETIRED.INDIRECT", "Indirect jumps and calls retired", RAW(0x80c4)}, \
    {"BR_MISP_RETIRED.COND", "Mispredicted conditional branches retired", RAW(0x11c5)}, \
    {"BR_MISP_RETIRED.INDIRECT", "Mispredicted indirect branches retired", RAW(0x80c5)}, \
    {"ASSISTS.FP", "Floating-point assists by microcode", RAW(0x02c1)}
/* clang-format on */

static const struct family_event icelake_events[] = {
    EVENTS_SINCE_ICE_LAKE,
    {"INT_MISC.UOP_DROPPING", "Slots whose micro-ops were dropped", RAW(0x100d)},
    {"INT_MISC.CLEARS_COUNT", "Pipeline flushes", RAW(0x104010d)},
    {"EXE_ACTIVITY.BOUND_ON_STORES", "Cycles with a full store buffer", RAW(0x20040a6)},
    {"ARITH.DIVIDER_ACTIVE", "Cycles in which a divider was busy", RAW(0x1000914)},
    {},
};

static const struct family_formula icelake_formulas[] = {
    {"back_end", "100 * (TOPDOWN.BACKEND_BOUND_SLOTS + 5 * INT_MISC.CLEARS_COUNT) / slots"},
    {},
};

static const struct family icelake = {
    .name = "icelake",
    .title = "Intel Ice Lake, Tiger Lake and Rocket Lake",
    .models = "GenuineIntel-6-@(6A|6C|7D|7E|8C|8D|A7)/*",
    .parent = &lake,
    .events = icelake_events,
    .formulas = icelake_formulas,
    .libpfm_names = "icx icl",
};

static const struct family_event golden_cove_events[] = {
    EVENTS_SINCE_ICE_LAKE,
    {"INT_MISC.UOP_DROPPING", "Slots whose micro-ops were dropped", RAW(0x10ad)},
    {"TOPDOWN.MEMORY_BOUND_SLOTS", "Slots lost to loads and stores", RAW(0x10a4)},
    {"ARITH.FPDIV_ACTIVE", "Cycles in which the floating-point divider was busy", RAW(0x10001b0)},
    {"ARITH.DIV_ACTIVE", "Cycles in which a divider was busy", RAW(0x10009b0)},
    {"DTLB_LOAD_MISSES.STLB_HIT", "Loads served by the second TLB", RAW(0x2012)},
    {"DTLB_LOAD_MISSES.WALK_COMPLETED", "Page walks for loads", RAW(0x0e12)},
    {"DTLB_LOAD_MISSES.WALK_ACTIVE", "Cycles of page walks for loads", RAW(0x1001012)},
    {"DTLB_STORE_MISSES.STLB_HIT", "Stores served by the second TLB", RAW(0x2013)},
    {"DTLB_STORE_MISSES.WALK_COMPLETED", "Page walks for stores", RAW(0x0e13)},
    {"ITLB_MISSES.STLB_HIT", "Fetches served by the second TLB", RAW(0x2011)},
    {"ITLB_MISSES.WALK_COMPLETED", "Page walks for fetches", RAW(0x0e11)},
    {"ICACHE_TAG.STALLS", "Cycles that a fetch waited for its tag or TLB", RAW(0x0483)},
    {"ICACHE_DATA.STALLS", "Cycles that a fetch waited for a miss of L1", RAW(0x0480)},
    {"L2_LINES_OUT.NON_SILENT", "Lines written back from L2", RAW(0x0226)},
    {},
};

static const struct family_formula golden_cove_formulas[] = {
    {"data_access", "100 * TOPDOWN.MEMORY_BOUND_SLOTS / slots"},
    {"fpu", "100 * ARITH.FPDIV_ACTIVE / cycles"},
    {"divider", "100 * ARITH.DIV_ACTIVE / cycles"},
    {},
};

static const struct family golden_cove = {
    .name = "golden_cove",
    .title = "Intel Sapphire Rapids, Emerald Rapids, and Alder and Raptor Lake's P-cores",
    .models = "GenuineIntel-6-@(8F|CF|97|9A|B7|BA|BF)/@(cpu|cpu_core)",
    .parent = &core,
    .events = golden_cove_events,
    .formulas = golden_cove_formulas,
    .libpfm_names = "spr emr adl_glc",
};

static const struct family_event redwood_cove_events[] = {
    {"FRONTEND_RETIRED.L1I_MISS", "Retired instructions whose fetch missed L1", RAW(0x03c6), 0x12},
    {"FRONTEND_RETIRED.STLB_MISS", "Retired instructions whose fetch missed both TLBs", RAW(0x03c6),
     0x15},
    {},
};

static const struct family redwood_cove = {
    .name = "redwood_cove",
    .title = "Intel Granite Rapids, and Meteor Lake's P-cores",
    .models = "GenuineIntel-6-@(AD|AE|AA|AC|B5)/@(cpu|cpu_core)",
    .parent = &golden_cove,
    .events = redwood_cove_events,
    .libpfm_names = "gnr",
};

static const struct family_event lion_cove_events[] = {
    {"TOPDOWN.SLOTS", "Issue slots of this thread", RAW(0x0400)},
    {"TOPDOWN.BACKEND_BOUND_SLOTS", "Slots that the back end could not take", RAW(0x02a4)},
    {"UOPS_RETIRED.SLOTS", "Slots that retired a micro-op", RAW(0x02c2)},
    {"IDQ_BUBBLES.CORE", "Slots that the front end left empty", RAW(0x019c)},
    {"LONGEST_LAT_CACHE.MISS", "Requests of this core that missed L3", RAW(0x412e)},
    {"MEM_INST_RETIRED.ALL_LOADS", "Loads retired", RAW(0x81d0)},
    {"MEM_INST_RETIRED.ALL_STORES", "Stores retired", RAW(0x82d0)},
    {"DTLB_LOAD_MISSES.WALK_COMPLETED", "Page walks for loads", RAW(0x0e12)},
    {"DTLB_STORE_MISSES.WALK_COMPLETED", "Page walks for stores", RAW(0x0e13)},
    {"ITLB_MISSES.WALK_COMPLETED", "Page walks for fetches", RAW(0x0e11)},
    {},
};

static const struct family_formula lion_cove_formulas[] = {
    {"unstalled", "100 * UOPS_RETIRED.SLOTS / TOPDOWN.SLOTS"},
    {"front_end", "100 * IDQ_BUBBLES.CORE / TOPDOWN.SLOTS"},
    {"back_end", "100 * TOPDOWN.BACKEND_BOUND_SLOTS / TOPDOWN.SLOTS"},
    {"flush", "max(0, 100 - unstalled - front_end - back_end)"},
    WHOLE_CORE,
    {"memory_lines", "LONGEST_LAT_CACHE.MISS"},
    NO_GENERIC_TLB_METRICS,
    {"dtlb_references", "MEM_INST_RETIRED.ALL_LOADS + MEM_INST_RETIRED.ALL_STORES"},
    {"dtlb_l2_misses", "DTLB_LOAD_MISSES.WALK_COMPLETED + DTLB_STORE_MISSES.WALK_COMPLETED"},
    {"itlb_l2_misses", "ITLB_MISSES.WALK_COMPLETED"},
    {},
};

static const struct family lion_cove = {
    .name = "lion_cove",
    .title = "Intel Lunar and Arrow Lake's P-cores",
    .models = "GenuineIntel-6-@(BD|C5|C6)/@(cpu|cpu_core)",
    .parent = &family_generic,
    .events = lion_cove_events,
    .formulas = lion_cove_formulas,
};

const struct family *const intel_families[] = {&skylake,      &icelake,   &golden_cove,
                                               &redwood_cove, &lion_cove, nullptr};
