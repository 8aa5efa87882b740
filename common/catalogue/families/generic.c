/* The events that the kernel names alike on every CPU. */
#include "common/catalogue/family.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define CACHE(id, result)                                                                          \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##id | PERF_COUNT_HW_CACHE_OP_READ << 8 |              \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct family_event events[] = {
    {"cycles", "Core cycles while not halted", HARDWARE(CPU_CYCLES)},
    {"instructions", "Instructions retired", HARDWARE(INSTRUCTIONS)},
    {"ref-cycles", "Cycles at the reference frequency", HARDWARE(REF_CPU_CYCLES)},
    {"branches", "Branches retired", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "Branches that were mispredicted", HARDWARE(BRANCH_MISSES)},
    {"cache-references", "Accesses to a cache, as a rule the last", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", "Misses of a cache, as a rule the last", HARDWARE(CACHE_MISSES)},
    {"stalled-cycles-frontend", "Cycles in which the front end supplied nothing",
     HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "Cycles in which the back end accepted nothing",
     HARDWARE(STALLED_CYCLES_BACKEND)},
    {"L1-dcache-loads", "Reads of the first-level data cache", CACHE(L1D, ACCESS)},
    {"L1-dcache-load-misses", "Reads that missed the first-level data cache", CACHE(L1D, MISS)},
    {"L1-icache-loads", "Reads of the first-level instruction cache", CACHE(L1I, ACCESS)},
    {"L1-icache-load-misses", "Reads that missed the first-level instruction cache",
     CACHE(L1I, MISS)},
    {"LLC-loads", "Reads of the last-level cache", CACHE(LL, ACCESS)},
    {"LLC-load-misses", "Reads that missed the last-level cache", CACHE(LL, MISS)},
    {"dTLB-loads", "Look-ups in the data TLB", CACHE(DTLB, ACCESS)},
    {"dTLB-load-misses", "Look-ups that missed the data TLB", CACHE(DTLB, MISS)},
    {"iTLB-loads", "Look-ups in the instruction TLB", CACHE(ITLB, ACCESS)},
    {"iTLB-load-misses", "Look-ups that missed the instruction TLB", CACHE(ITLB, MISS)},
    {"cpu-clock", "Nanoseconds on a CPU, by the CPU's clock", SOFTWARE(CPU_CLOCK)},
    {"task-clock", "Nanoseconds on a CPU, by the thread's clock", SOFTWARE(TASK_CLOCK)},
    {"page-faults", "Page faults of every kind", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", "Page faults served without I/O", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", "Page faults that waited for I/O", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"alignment-faults", "Unaligned accesses that the kernel completed",
     SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", "Instructions that the kernel emulated", SOFTWARE(EMULATION_FAULTS)},
    {"context-switches", "Times that a thread left its CPU", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "Times that a thread moved to another CPU", SOFTWARE(CPU_MIGRATIONS)},
    /* The threshold, in cycles, leaves out most loads that hit the first level. */
    {"load-latency", "Loads that took over 8 cycles, with their address, latency and source",
     .spelled = "/mem-loads,ldlat=8/"},
    {"load-latency-aux", "What some cores need beside load-latency", .spelled = "/mem-loads-aux/"},
    {"ibs-op", "Operations that AMD's instruction-based sampling follows",
     .spelled = "ibs_op/cnt_ctl=1/"},
    {"ibs-op-filtered", "The same, where the kernel can leave its own operations out",
     .spelled = "ibs_op/cnt_ctl=1,swfilt=1/"},
    {"signals", "Signals delivered", .spelled = "signal:signal_deliver"},
    {},
};

/* A family gives the terms at the top, and the metrics follow from them. */
static const struct family_formula formulas[] = {
    {"branch_count", "branches"},
    {"mispredicts", "branch-misses"},
    {"l1d_accesses", "L1-dcache-loads"},
    {"l1d_misses", "L1-dcache-load-misses"},
    {"l1i_accesses", "L1-icache-loads"},
    {"l1i_misses", "L1-icache-load-misses"},
    {"l3_accesses", "LLC-loads"},
    {"l3_misses", "LLC-load-misses"},
    {"memory_lines", "l3_misses"},
    {"front_end", "100 * stalled-cycles-frontend / cycles"},
    {"back_end", "100 * stalled-cycles-backend / cycles"},
    /* Which level of the TLB these miss differs from CPU to CPU. */
    {"dtlb_mpki", "1000 * dTLB-load-misses / instructions"},
    {"itlb_mpki", "1000 * iTLB-load-misses / instructions"},

    {"cpi", "cycles / instructions"},
    {"ipc", "instructions / cycles"},
    {"mips", "instructions / core_seconds / 1e6"},
    {"mhz", "cycles / core_seconds / 1e6"},
    {"stalled", "100 - unstalled"},
    {"execution", "max(0, back_end - data_access)"},

    {"predicted", "100 - mispredicted"},
    {"mispredicted", "100 * mispredicts / branch_count"},
    {"branch_mpki", "1000 * mispredicts / instructions"},
    {"wrong_path", "100 * conditional_mispredicts / branch_count"},
    {"wrong_target", "max(0, mispredicted - wrong_path)"},
    {"conditional_mispredicted", "100 * conditional_mispredicts / conditional_branches"},
    {"indirect_mispredicted", "100 * indirect_mispredicts / indirect_branches"},
    {"return_mispredicted", "100 * return_mispredicts / returns"},
    {"branch_density", "1000 * branch_count / instructions"},
    {"conditional_share", "100 * conditional_branches / branch_count"},
    {"indirect_share", "100 * indirect_branches / branch_count"},
    {"return_share", "100 * returns / branch_count"},
    {"taken_share", "100 * taken_branches / branch_count"},
    {"taken_mispredicted", "100 * taken_mispredicts / taken_branches"},
    {"not_taken_mispredicted",
     "100 * max(0, mispredicts - taken_mispredicts) / (branch_count - taken_branches)"},

    {"l1d_missed", "100 * l1d_misses / l1d_accesses"},
    {"l1d_mpki", "1000 * l1d_misses / instructions"},
    {"l1i_missed", "100 * l1i_misses / l1i_accesses"},
    {"l1i_mpki", "1000 * l1i_misses / instructions"},
    {"l1i_miss_rate", "l1i_misses / seconds"},
    {"l2_missed", "100 * l2_misses / l2_accesses"},
    {"l2_mpki", "1000 * l2_misses / instructions"},
    {"l2_writeback_pki", "1000 * l2_writebacks / instructions"},
    {"l2_access_distance", "instructions / l2_accesses"},
    {"l3_missed", "100 * l3_misses / l3_accesses"},
    {"l3_mpki", "1000 * l3_misses / instructions"},
    {"memory_bandwidth", "64 * memory_lines / seconds / 1e6"},

    {"dtlb_l1_missed", "100 * dtlb_l1_misses / dtlb_references"},
    {"dtlb_l2_missed", "100 * dtlb_l2_misses / dtlb_l1_misses"},
    {"dtlb_walks_resolved", "max(0, dtlb_l2_misses - page-faults)"},
    {"dtlb_walker_resolved", "100 * dtlb_walks_resolved / dtlb_l2_misses"},
    {"dtlb_served_by_tlb", "100 - 100 * dtlb_l2_misses / dtlb_references"},
    {"dtlb_served_by_walker", "100 * dtlb_walks_resolved / dtlb_references"},
    {"dtlb_served_by_trap", "100 * min(page-faults, dtlb_l2_misses) / dtlb_references"},
    {"dtlb_l1_mpki", "1000 * dtlb_l1_misses / instructions"},
    {"dtlb_l2_mpki", "1000 * dtlb_l2_misses / instructions"},
    {"itlb_l1_missed", "100 * itlb_l1_misses / itlb_references"},
    {"itlb_l2_missed", "100 * itlb_l2_misses / itlb_l1_misses"},
    {"itlb_served_by_tlb", "100 - itlb_served_by_walker"},
    {"itlb_served_by_walker", "100 * itlb_l2_misses / itlb_references"},
    {"itlb_l1_mpki", "1000 * itlb_l1_misses / instructions"},
    {"itlb_l2_mpki", "1000 * itlb_l2_misses / instructions"},

    {"fp_density", "1000 * fp_operations / instructions"},
    {"mflops", "fp_operations / seconds / 1e6"},
    {"fp_assist_pki", "1000 * fp_assists / instructions"},
    {"ordering_clear_pki", "1000 * ordering_clears / instructions"},
    {"loads_failed", "100 * ordering_clears / l1d_accesses"},

    {"cpus_used", "task-clock / seconds / 1e9"},
    {"minor_fault_rate", "minor-faults / seconds"},
    {"major_fault_rate", "major-faults / seconds"},
    {"switch_rate", "context-switches / seconds"},
    {"migration_rate", "cpu-migrations / seconds"},
    {},
};

#define MEMORY_ACCESS (PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

static const struct family_sampler samplers[] = {
    {"time", "cycles"},
    {"time", "cpu-clock"},
    {"cycles", "cycles", .branch_types = PERF_SAMPLE_BRANCH_ANY},
    {"cycles", "cycles"},
    {"dcache", "load-latency", MEMORY_ACCESS, .precision = 2, .leader = "load-latency-aux"},
    {"dcache", "load-latency", MEMORY_ACCESS, .precision = 2},
    {"dcache", "ibs-op", MEMORY_ACCESS},
    {"dcache", "ibs-op-filtered", MEMORY_ACCESS},
    {"dcache", "L1-dcache-load-misses"},
    {"icache", "L1-icache-load-misses"},
    {"dtlb", "dTLB-load-misses"},
    {"itlb", "iTLB-load-misses"},
    {"branch", "branch-misses"},
    /* Stacks that were taken at mispredictions would overstate how common those are. */
    {"branch_stacks", "branches", .branch_types = PERF_SAMPLE_BRANCH_ANY},
    /* Faults come in bursts, which the kernel's steering of the period follows badly. */
    {"minor_faults", "minor-faults", PERF_SAMPLE_ADDR, .period = 47},
    {"major_faults", "major-faults", PERF_SAMPLE_ADDR, .period = 1},
#ifdef __aarch64__
    {"alignment_faults", "alignment-faults", PERF_SAMPLE_ADDR, .period = 1},
    {"emulation_faults", "emulation-faults", .period = 1},
#endif
    {"signals", "signals", PERF_SAMPLE_RAW, .period = 1},
    {},
};

const struct family family_generic = {
    .name = "generic",
    .title = "Any other CPU",
    .models = "*",
    .events = events,
    .formulas = formulas,
    .samplers = samplers,
};
