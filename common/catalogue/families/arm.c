/* Arm's Neoverse cores. The cycle breakdown is Arm's top-down method for each of them. */
#include "common/catalogue/families/rows.h"

/* A core tells the kernel which of these it has; a hypervisor may hide some. */
#define COMMON(number) RAW(number), .must_be_listed = true

static const struct family_event neoverse_events[] = {
    {"STALL_FRONTEND", "Cycles in which the front end supplied nothing", COMMON(0x23)},
    {"STALL_BACKEND", "Cycles in which the back end accepted nothing", COMMON(0x24)},
    {"L1D_CACHE", "Accesses to the L1 data cache", COMMON(0x04)},
    {"L1D_CACHE_REFILL", "Refills of the L1 data cache", COMMON(0x03)},
    {"L1I_CACHE", "Accesses to the L1 instruction cache", COMMON(0x14)},
    {"L1I_CACHE_REFILL", "Refills of the L1 instruction cache", COMMON(0x01)},
    {"L2D_CACHE", "Accesses to L2", COMMON(0x16)},
    {"L2D_CACHE_REFILL", "Refills of L2", COMMON(0x17)},
    {"L2D_CACHE_WB", "Lines written back from L2", COMMON(0x18)},
    {"LL_CACHE_RD", "Reads of the last cache", COMMON(0x36)},
    {"LL_CACHE_MISS_RD", "Reads that missed the last cache", COMMON(0x37)},
    {"L1D_TLB", "Look-ups in the first data TLB", COMMON(0x25)},
    {"L1D_TLB_REFILL", "Refills of the first data TLB", COMMON(0x05)},
    {"DTLB_WALK", "Page walks for data", COMMON(0x34)},
    {"L1I_TLB", "Look-ups in the first instruction TLB", COMMON(0x26)},
    {"L1I_TLB_REFILL", "Refills of the first instruction TLB", COMMON(0x02)},
    {"ITLB_WALK", "Page walks for fetches", COMMON(0x35)},
    {"BR_RETIRED", "Branches retired", COMMON(0x21)},
    {"BR_MIS_PRED_RETIRED", "Mispredicted branches retired", COMMON(0x22)},
    {},
};

static const struct family_formula neoverse_formulas[] = {
    {"front_end", "100 * STALL_FRONTEND / cycles"},
    {"back_end", "100 * STALL_BACKEND / cycles"},
    {"unstalled", "max(0, 100 - front_end - back_end)"},
    WHOLE_CORE,
    {"l1d_accesses", "L1D_CACHE"},
    {"l1d_misses", "L1D_CACHE_REFILL"},
    {"l1i_accesses", "L1I_CACHE"},
    {"l1i_misses", "L1I_CACHE_REFILL"},
    {"l2_accesses", "L2D_CACHE"},
    {"l2_misses", "L2D_CACHE_REFILL"},
    {"l2_writebacks", "L2D_CACHE_WB"},
    {"l3_accesses", "LL_CACHE_RD"},
    {"l3_misses", "LL_CACHE_MISS_RD"},
    NO_GENERIC_TLB_METRICS,
    {"dtlb_references", "L1D_TLB"},
    {"dtlb_l1_misses", "L1D_TLB_REFILL"},
    {"dtlb_l2_misses", "DTLB_WALK"},
    {"itlb_references", "L1I_TLB"},
    {"itlb_l1_misses", "L1I_TLB_REFILL"},
    {"itlb_l2_misses", "ITLB_WALK"},
    {"branch_count", "BR_RETIRED"},
    {"mispredicts", "BR_MIS_PRED_RETIRED"},
    {},
};

static const struct family_sampler neoverse_samplers[] = {
    {"dcache", "L1D_CACHE_REFILL"}, {"icache", "L1I_CACHE_REFILL"},    {"dtlb", "DTLB_WALK"},
    {"itlb", "ITLB_WALK"},          {"branch", "BR_MIS_PRED_RETIRED"}, {},
};

static const struct family neoverse_n1 = {
    .name = "neoverse_n1",
    .title = "Arm Neoverse N1 and Cortex-A76",
    .models = "arm-41-D0[BC]-*",
    .parent = &family_generic,
    .events = neoverse_events,
    .formulas = neoverse_formulas,
    .samplers = neoverse_samplers,
    .libpfm_names = "arm_n1",
};

static const struct family_event slot_events[] = {
    {"STALL_SLOT", "Slots in which nothing was sent for execution", COMMON(0x3f)},
    {"STALL_SLOT_FRONTEND", "Slots that the front end left empty", COMMON(0x3e)},
    {"STALL_SLOT_BACKEND", "Slots that the back end could not take", COMMON(0x3d)},
    {"STALL_BACKEND_MEM", "Back-end stalls while the core's last cache misses", COMMON(0x4005)},
    {"OP_SPEC", "Operations executed", COMMON(0x3b)},
    {"OP_RETIRED", "Operations retired", COMMON(0x3a)},
    {"BR_MIS_PRED", "Mispredicted branches executed", COMMON(0x10)},
    {"FP_SCALE_OPS_SPEC", "Scalable floating-point operations, per 128 bits", RAW(0x80c0)},
    {"FP_FIXED_OPS_SPEC", "Other floating-point operations", RAW(0x80c1)},
    {},
};

/* Recovery from a flush looks like a stall; each core's formulas move it to where it belongs. */
static const struct family_formula slot_formulas[] = {
    {"empty_slots", "STALL_SLOT"},
    {"front_end_slots", "STALL_SLOT_FRONTEND"},
    {"front_end_recovery", "BR_MIS_PRED"},
    {"back_end_recovery", "3 * BR_MIS_PRED"},
    {"issued", "100 * (1 - empty_slots / slots)"},
    {"unstalled", "issued * OP_RETIRED / OP_SPEC"},
    {"front_end", "100 * max(0, front_end_slots / slots - front_end_recovery / cycles)"},
    {"back_end", "100 * max(0, STALL_SLOT_BACKEND / slots - back_end_recovery / cycles)"},
    {"flush", "issued - unstalled + 100 * (front_end_recovery + back_end_recovery) / cycles"},
    {"l2_miss_stall", "100 * STALL_BACKEND_MEM / cycles"},
    {"fp_operations", "FP_SCALE_OPS_SPEC + FP_FIXED_OPS_SPEC"},
    {},
};

static const struct family with_slots = {
    .parent = &neoverse_n1,
    .events = slot_events,
    .formulas = slot_formulas,
};

static const struct family_formula v1_formulas[] = {
    {"slots", "8 * cycles"},
    {"front_end_recovery", "4 * BR_MIS_PRED"},
    {"back_end_recovery", "0"},
    /* Its vectors have 256 bits. */
    {"fp_operations", "2 * FP_SCALE_OPS_SPEC + FP_FIXED_OPS_SPEC"},
    {},
};

static const struct family neoverse_v1 = {
    .name = "neoverse_v1",
    .title = "Arm Neoverse V1",
    .models = "arm-41-D40-*",
    .parent = &with_slots,
    .formulas = v1_formulas,
    .libpfm_names = "arm_v1",
};

static const struct family_formula n2_formulas[] = {{"slots", "5 * cycles"}, {}};

static const struct family neoverse_n2 = {
    .name = "neoverse_n2",
    .title = "Arm Neoverse N2 from revision r0p3",
    .models = "arm-41-D49-*",
    .parent = &with_slots,
    .formulas = n2_formulas,
    .libpfm_names = "arm_n2",
};

/* By an erratum, these count one slot too many in each cycle. */
static const struct family_formula early_n2_formulas[] = {
    {"empty_slots", "STALL_SLOT - cycles"},
    {"front_end_slots", "STALL_SLOT_FRONTEND - cycles"},
    {},
};

static const struct family neoverse_early_n2 = {
    .name = "neoverse_n2_r0p2",
    .title = "Arm Neoverse N2 up to revision r0p2",
    .models = "arm-@(41|6D)-D49-r0p[012]/*",
    .parent = &neoverse_n2,
    .formulas = early_n2_formulas,
};

static const struct family_formula v2_formulas[] = {{"slots", "8 * cycles"}, {}};

static const struct family neoverse_v2 = {
    .name = "neoverse_v2",
    .title = "Arm Neoverse V2",
    .models = "arm-41-D4F-*",
    .parent = &with_slots,
    .formulas = v2_formulas,
    .libpfm_names = "arm_v2",
};

static const struct family_event n3_events[] = {
    {"STALL_FRONTEND_FLUSH", "Front-end stalls in recovery from a flush", RAW(0x8162)},
    {"STALL_BACKEND_MEMBOUND", "Back-end stalls that wait for memory", RAW(0x8164)},
    {},
};

static const struct family_formula n3_formulas[] = {
    {"slots", "5 * cycles"},
    {"front_end_recovery", "STALL_FRONTEND_FLUSH"},
    {"back_end_recovery", "0"},
    {"data_access", "back_end * min(1, STALL_BACKEND_MEMBOUND / STALL_BACKEND)"},
    {},
};

static const struct family neoverse_n3 = {
    .name = "neoverse_n3",
    .title = "Arm Neoverse N3",
    .models = "arm-41-D8E-*",
    .parent = &with_slots,
    .events = n3_events,
    .formulas = n3_formulas,
    .libpfm_names = "arm_n3",
};

static const struct family_formula v3_formulas[] = {{"slots", "10 * cycles"}, {}};

static const struct family neoverse_v3 = {
    .name = "neoverse_v3",
    .title = "Arm Neoverse V3",
    .models = "arm-41-D8[34]-*",
    .parent = &neoverse_n3,
    .formulas = v3_formulas,
    .libpfm_names = "arm_v3",
};

const struct family *const arm_families[] = {&neoverse_n1, &neoverse_v1, &neoverse_early_n2,
                                             &neoverse_n2, &neoverse_v2, &neoverse_n3,
                                             &neoverse_v3, nullptr};
