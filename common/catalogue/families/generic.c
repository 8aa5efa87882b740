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
    {0},
};

static const struct family_sampler samplers[] = {
    {"time", "cycles"},
    {"time", "cpu-clock"},
    {"cycles", "cycles", .branch_types = PERF_SAMPLE_BRANCH_ANY},
    {"cycles", "cycles"},
    {"dcache", "L1-dcache-load-misses"},
    {"icache", "L1-icache-load-misses"},
    {"dtlb", "dTLB-load-misses"},
    {"itlb", "iTLB-load-misses"},
    {"branch", "branch-misses"},
    /* Faults come in bursts, which the kernel's steering of the period follows badly. */
    {"minor_faults", "minor-faults", PERF_SAMPLE_ADDR, .period = 47},
    {"major_faults", "major-faults", PERF_SAMPLE_ADDR, .period = 1},
    {0},
};

const struct family family_generic = {
    "generic", "Any other CPU", "*", NULL, events, NULL, samplers,
};
