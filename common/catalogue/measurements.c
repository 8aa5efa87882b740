#include "common/catalogue/measurements.h"

#include <strings.h>

const struct measurement measurements[] = {
    {"fprof", nullptr, "Flat profile",
     "Samples where the program spends CPU time, with whole stacks: on cycles where there is a "
     "PMU, else on the CPU clock.",
     .samples = "time", .sets = "cpi stall", .takes_any_event = true},
    {"scgprof", nullptr, "Sampled call graph",
     "Callers and callees of each function, from the stacks of fprof's samples.", .parts = "fprof"},
    {"cgprof", nullptr, "Call graph with exact counts",
     "Samples as fprof does, and counts every call by caller and callee.", .samples = "time"},
    {"fcount", "func_count", "Function call counts", "Counts every call of each function."},
    {"fcover", "func_cover", "Function coverage", "Tells which functions ran and which did not."},
    {"cstack", nullptr, "Wall-clock call stacks",
     "Accounts for each thread's time, running or blocked, and for what it waited on.",
     .takes_interval = true, .has_own_clock = true},
    {"overview", nullptr, "Overview", "fprof, cstack and, where the CPU can, dcache in one run.",
     .parts = "fprof cstack dcache?"},
    {"ecount", "total_cpu", "Whole-run event counts",
     "Counts the events of -e for the whole run, and derives the ratios that they allow.",
     .sets = "cpi stall kernel", .counts_only = true},
    {"cpu", nullptr, "CPU metrics over time",
     "Reads event sets at intervals, and gives each metric's mean, deviation and confidence "
     "interval. Name sets after a colon, as in cpu:cpi:tlb.",
     .sets = "cpi stall brpred l1dcache l2cache l3cache tlb", .nearest = "ecount",
     .lacking = "hardware counters", .takes_interval = true, .counts_only = true},
    {"cycles", nullptr, "Cycles by block",
     "Samples cycles, with the cycles that each block of code took where branch stacks give them.",
     .samples = "cycles", .sets = "cpi stall", .nearest = "fprof", .lacking = "a cycle counter"},
    {"dcache", nullptr, "Data cache misses",
     "Samples loads that miss the first-level data cache, by code and by data, with their latency "
     "and the level that served them where the CPU tells.",
     .samples = "dcache", .sets = "cpi l1dcache l2cache l3cache", .nearest = "dtlb traps",
     .lacking = "an event for data cache misses"},
    {"icache", "icache_miss", "Instruction cache misses",
     "Samples fetches that miss the first-level instruction cache.", .samples = "icache",
     .sets = "cpi l1icache", .nearest = "itlb fprof",
     .lacking = "an event for instruction cache misses"},
    {"dtlb", nullptr, "Data TLB misses", "Samples data accesses whose translation misses the TLB.",
     .samples = "dtlb", .sets = "cpi dtlb", .nearest = "dcache traps",
     .lacking = "an event for data TLB misses"},
    {"itlb", nullptr, "Instruction TLB misses", "Samples fetches whose translation misses the TLB.",
     .samples = "itlb", .sets = "cpi itlb", .nearest = "icache traps",
     .lacking = "an event for instruction TLB misses"},
    {"branch", "branch_prediction", "Branch mispredictions",
     "Samples mispredicted branches, and the outcomes of recent branches where the CPU keeps a "
     "branch stack.",
     .samples = "branch branch_stacks?", .sets = "cpi brpred brpath", .nearest = "cycles fprof",
     .lacking = "an event for mispredicted branches"},
    {"alat", "alat_miss", "Failed load speculation",
     "Samples the pipeline clears that follow a load which ran ahead of a conflicting store.",
     .samples = "alat", .sets = "cpi dspec", .nearest = "dcache fprof",
     .lacking = "an event for memory-ordering clears"},
    {"traps", nullptr, "Page faults and other exceptions",
     "Samples minor and major page faults with their data address, and other exceptions where "
     "the kernel shows them. It needs no PMU.",
     .samples = "minor_faults major_faults alignment_faults? emulation_faults? signals?",
     .sets = "kernel", .nearest = "fprof", .lacking = "page-fault events"},
    {"pmu_trace", nullptr, "Sample list",
     "Lists each thread's samples in order, with the count of each event of -e since the sample "
     "before.",
     .samples = "time", .takes_any_event = true, .reads_counters = true},
};
const size_t measurement_count = LENGTH_OF(measurements);

const struct measurement *measurement_find(const char *name)
{
    for (size_t i = 0; i < measurement_count; i++) {
        const struct measurement *row = &measurements[i];
        if (!strcasecmp(name, row->name) || (row->older_name && !strcasecmp(name, row->older_name)))
            return row;
    }
    return nullptr;
}
