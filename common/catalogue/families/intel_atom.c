/* Intel's efficiency cores, alone or in a hybrid CPU. */
#include "common/catalogue/families/rows.h"

static const struct family_event atom_events[] = {
    {"TOPDOWN_BAD_SPECULATION.ALL", "Slots lost to flushes", RAW(0x0073)},
    {"MEM_UOPS_RETIRED.ALL_LOADS", "Loads retired", RAW(0x81d0)},
    {"MEM_UOPS_RETIRED.ALL_STORES", "Stores retired", RAW(0x82d0)},
    {"ICACHE.ACCESSES", "Fetches of a new line", RAW(0x0380)},
    {"ICACHE.MISSES", "Fetches that missed L1", RAW(0x0280)},
    {"LONGEST_LAT_CACHE.REFERENCE", "Requests of this core to the last cache", RAW(0x4f2e)},
    {"LONGEST_LAT_CACHE.MISS", "Requests of this core that missed the last cache", RAW(0x412e)},
    {"DTLB_LOAD_MISSES.WALK_COMPLETED", "Page walks for loads", RAW(0x0e08)},
    {"DTLB_STORE_MISSES.WALK_COMPLETED", "Page walks for stores", RAW(0x0e49)},
    {"ITLB_MISSES.WALK_COMPLETED", "Page walks for fetches", RAW(0x0e85)},
    {},
};

static const struct family_formula atom_formulas[] = {
    {"unstalled", "100 * TOPDOWN_RETIRING.ALL_P / slots"},
    {"front_end", "100 * TOPDOWN_FE_BOUND.ALL_P / slots"},
    {"back_end", "100 * TOPDOWN_BE_BOUND.ALL_P / slots"},
    {"flush", "100 * TOPDOWN_BAD_SPECULATION.ALL / slots"},
    WHOLE_CORE,
    {"l1d_accesses", "MEM_UOPS_RETIRED.ALL_LOADS"},
    {"l1i_accesses", "ICACHE.ACCESSES"},
    {"l1i_misses", "ICACHE.MISSES"},
    {"l3_accesses", "LONGEST_LAT_CACHE.REFERENCE"},
    {"l3_misses", "LONGEST_LAT_CACHE.MISS"},
    NO_GENERIC_TLB_METRICS,
    {"dtlb_references", "MEM_UOPS_RETIRED.ALL_LOADS + MEM_UOPS_RETIRED.ALL_STORES"},
    {"dtlb_l2_misses", "DTLB_LOAD_MISSES.WALK_COMPLETED + DTLB_STORE_MISSES.WALK_COMPLETED"},
    {"itlb_references", "ICACHE.ACCESSES"},
    {"itlb_l2_misses", "ITLB_MISSES.WALK_COMPLETED"},
    {},
};

static const struct family_sampler atom_samplers[] = {
    {"dtlb", "DTLB_LOAD_MISSES.WALK_COMPLETED"},
    {"itlb", "ITLB_MISSES.WALK_COMPLETED"},
    {"icache", "ICACHE.MISSES"},
    {},
};

static const struct family atom = {
    .parent = &family_generic,
    .events = atom_events,
    .formulas = atom_formulas,
    .samplers = atom_samplers,
};

/* Gracemont and Crestmont. */
static const struct family_event mont_events[] = {
    {"TOPDOWN_FE_BOUND.ALL", "Slots that the front end left empty", RAW(0x0071)},
    {"TOPDOWN_FE_BOUND.ICACHE", "Slots lost to instruction cache misses", RAW(0x2071)},
    {"TOPDOWN_FE_BOUND.ITLB", "Slots lost to instruction TLB misses", RAW(0x1071)},
    {"TOPDOWN_BE_BOUND.ALL", "Slots that the back end could not take", RAW(0x0074)},
    {"BR_INST_RETIRED.COND", "Conditional branches retired", RAW(0x7ec4)},
    {"BR_INST_RETIRED.INDIRECT", "Indirect jumps and calls retired", RAW(0xebc4)},
    {"BR_INST_RETIRED.NEAR_RETURN", "Returns retired", RAW(0xf7c4)},
    {"BR_MISP_RETIRED.COND", "Mispredicted conditional branches retired", RAW(0x7ec5)},
    {"BR_MISP_RETIRED.INDIRECT", "Mispredicted indirect branches retired", RAW(0xebc5)},
    {"BR_MISP_RETIRED.RETURN", "Mispredicted returns retired", RAW(0xf7c5)},
    {"MACHINE_CLEARS.MEMORY_ORDERING", "Pipeline clears for memory ordering", RAW(0x02c3)},
    {},
};

static const struct family_formula mont_formulas[] = {
    {"unstalled", "100 * TOPDOWN_RETIRING.ALL / slots"},
    {"front_end", "100 * TOPDOWN_FE_BOUND.ALL / slots"},
    {"back_end", "100 * TOPDOWN_BE_BOUND.ALL / slots"},
    {"l1i_stall", "100 * TOPDOWN_FE_BOUND.ICACHE / slots"},
    {"itlb_stall", "100 * TOPDOWN_FE_BOUND.ITLB / slots"},
    {"conditional_branches", "BR_INST_RETIRED.COND"},
    {"conditional_mispredicts", "BR_MISP_RETIRED.COND"},
    {"indirect_branches", "BR_INST_RETIRED.INDIRECT"},
    {"indirect_mispredicts", "BR_MISP_RETIRED.INDIRECT"},
    {"returns", "BR_INST_RETIRED.NEAR_RETURN"},
    {"return_mispredicts", "BR_MISP_RETIRED.RETURN"},
    {"ordering_clears", "MACHINE_CLEARS.MEMORY_ORDERING"},
    {},
};

static const struct family_sampler mont_samplers[] = {
    {"alat", "MACHINE_CLEARS.MEMORY_ORDERING"},
    {},
};

static const struct family mont = {
    .parent = &atom,
    .events = mont_events,
    .formulas = mont_formulas,
    .samplers = mont_samplers,
};

static const struct family_event gracemont_events[] = {
    {"TOPDOWN_RETIRING.ALL", "Slots that retired a micro-op", RAW(0x00c2)},
    {},
};

static const struct family_formula gracemont_formulas[] = {
    {"slots", "5 * cycles"},
    {"flush", "max(0, 100 - unstalled - front_end - back_end)"},
    {},
};

static const struct family gracemont = {
    .name = "gracemont",
    .title = "Intel Alder and Raptor Lake's E-cores",
    .models = "GenuineIntel-6-@(@(97|9A|B7|BA|BF)/cpu_atom|BE/*)",
    .parent = &mont,
    .events = gracemont_events,
    .formulas = gracemont_formulas,
    .libpfm_names = "adl_grt",
};

static const struct family_event crestmont_events[] = {
    {"TOPDOWN_RETIRING.ALL", "Slots that retired a micro-op", RAW(0x0072)},
    {"ARITH.FPDIV_ACTIVE", "Cycles in which the floating-point divider was busy", RAW(0x10002cd)},
    {"ARITH.DIV_ACTIVE", "Cycles in which a divider was busy", RAW(0x10003cd)},
    {"MEM_LOAD_UOPS_RETIRED.L1_MISS", "Retired loads that missed L1", RAW(0x40d1)},
    {"MEM_LOAD_UOPS_RETIRED.L2_MISS", "Retired loads that missed L2", RAW(0x80d1)},
    {"DTLB_LOAD_MISSES.STLB_HIT", "Loads served by the second TLB", RAW(0x2008)},
    {"DTLB_STORE_MISSES.STLB_HIT", "Stores served by the second TLB", RAW(0x2049)},
    {"ITLB_MISSES.STLB_HIT", "Fetches served by the second TLB", RAW(0x2085)},
    {},
};

static const struct family_formula crestmont_formulas[] = {
    {"slots", "6 * cycles"},
    {"fpu", "100 * ARITH.FPDIV_ACTIVE / cycles"},
    {"divider", "100 * ARITH.DIV_ACTIVE / cycles"},
    {"l1d_misses", "MEM_LOAD_UOPS_RETIRED.L1_MISS"},
    {"l2_accesses", "MEM_LOAD_UOPS_RETIRED.L1_MISS"},
    {"l2_misses", "MEM_LOAD_UOPS_RETIRED.L2_MISS"},
    {"dtlb_l1_misses", "DTLB_LOAD_MISSES.STLB_HIT + DTLB_STORE_MISSES.STLB_HIT + dtlb_l2_misses"},
    {"itlb_l1_misses", "ITLB_MISSES.STLB_HIT + itlb_l2_misses"},
    {},
};

static const struct family crestmont = {
    .name = "crestmont",
    .title = "Intel Sierra Forest, and Meteor Lake's E-cores",
    .models = "GenuineIntel-6-@(@(AA|AC|B5)/cpu_atom|@(AF|B6)/*|C5/cpu_lowpower)",
    .parent = &mont,
    .events = crestmont_events,
    .formulas = crestmont_formulas,
};

static const struct family_event skymont_events[] = {
    {"TOPDOWN_RETIRING.ALL_P", "Slots that retired a micro-op", RAW(0x02c2)},
    {"TOPDOWN_FE_BOUND.ALL_P", "Slots that the front end left empty", RAW(0x019c)},
    {"TOPDOWN_BE_BOUND.ALL_P", "Slots that the back end could not take", RAW(0x02a4)},
    {},
};

static const struct family_formula skymont_formulas[] = {{"slots", "8 * cycles"}, {}};

static const struct family skymont = {
    .name = "skymont",
    .title = "Intel Lunar and Arrow Lake's E-cores",
    .models = "GenuineIntel-6-@(BD|C5|C6)/cpu_atom",
    .parent = &atom,
    .events = skymont_events,
    .formulas = skymont_formulas,
};

const struct family *const intel_atom_families[] = {&gracemont, &crestmont, &skymont, nullptr};
