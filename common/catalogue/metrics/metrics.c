#include "common/catalogue/metrics/metrics.h"

#include "common/text/name_array.h"
#include "common/text/text.h"

#define HIGHER METRIC_HIGHER_IS_BETTER
#define LOWER METRIC_LOWER_IS_BETTER
#define PER_THOUSAND "per 1,000 instructions"

const struct derived_metric derived_metrics[] = {
    {"cpi", "Cycles per instruction", "", LOWER},
    {"ipc", "Instructions per cycle", "", HIGHER},
    {"mips", "Instruction rate while running", "million per second", HIGHER},
    {"mhz", "Mean clock rate while running", "MHz"},

    {"unstalled", "Unstalled execution", "% of cycles", HIGHER},
    {"stalled", "Lost to all stalls", "% of cycles", LOWER},
    {"front_end", "Lost to the front end", "% of cycles", LOWER},
    {"flush", "Lost to pipeline flushes", "% of cycles", LOWER},
    {"back_end", "Lost to the back end", "% of cycles", LOWER},
    {"data_access", "Back end: data access (cache and TLB)", "% of cycles", LOWER},
    {"execution", "Back end: dependency and execution stalls", "% of cycles", LOWER},
    {"fpu", "Held up in the FPU", "% of cycles", LOWER},
    {"core_share", "This thread's share of the core", "%", HIGHER},

    {"branch_count", "Branches predicted", "", METRIC_NEUTRAL, METRIC_IS_COUNT},
    {"predicted", "Predicted correctly", "% of branches", HIGHER},
    {"mispredicted", "Mispredicted", "% of branches", LOWER},
    {"wrong_path", "Wrong path", "% of branches", LOWER},
    {"wrong_target", "Wrong target", "% of branches", LOWER},
    {"branch_mpki", "Mispredictions", PER_THOUSAND, LOWER},
    {"conditional_mispredicted", "Conditional branches mispredicted", "%", LOWER},
    {"indirect_mispredicted", "Indirect branches mispredicted", "%", LOWER},
    {"return_mispredicted", "Returns mispredicted", "%", LOWER},
    {"branch_density", "Branches", PER_THOUSAND},
    {"conditional_share", "Conditional branches", "% of branches"},
    {"indirect_share", "Indirect branches", "% of branches"},
    {"return_share", "Returns", "% of branches"},
    {"taken_share", "Taken branches", "% of branches"},
    {"taken_mispredicted", "Taken branches mispredicted", "%", LOWER},
    {"not_taken_mispredicted", "Untaken branches mispredicted", "%", LOWER},

    {"l1d_misses", "L1 data cache misses", "", LOWER, METRIC_IS_COUNT},
    {"l1d_missed", "L1 data cache miss ratio", "%", LOWER},
    {"l1d_mpki", "L1 data cache misses", PER_THOUSAND, LOWER},
    {"l1d_miss_stall", "Stalled while a load misses L1", "% of cycles", LOWER},
    {"l1i_accesses", "L1 instruction cache references", "", METRIC_NEUTRAL, METRIC_IS_COUNT},
    {"l1i_misses", "L1 instruction cache misses", "", LOWER, METRIC_IS_COUNT},
    {"l1i_missed", "L1 instruction cache miss ratio", "%", LOWER},
    {"l1i_mpki", "L1 instruction cache misses", PER_THOUSAND, LOWER},
    {"l1i_miss_rate", "L1 instruction cache misses", "per second", LOWER},
    {"l1i_stall", "Lost to instruction cache misses", "% of cycles", LOWER},
    {"l2_missed", "L2 cache miss ratio", "%", LOWER},
    {"l2_mpki", "L2 cache misses", PER_THOUSAND, LOWER},
    {"l2_writeback_pki", "L2 cache writebacks", PER_THOUSAND, LOWER},
    {"l2_access_distance", "Instructions per L2 access", "", HIGHER},
    {"l2_miss_stall", "Stalled while a load misses L2", "% of cycles", LOWER},
    {"l3_missed", "Last-level cache miss ratio", "%", LOWER},
    {"l3_mpki", "Last-level cache misses", PER_THOUSAND, LOWER},
    {"memory_bandwidth", "Read from memory", "MB per second"},

    {"dtlb_references", "L1 data TLB references", "", METRIC_NEUTRAL, METRIC_IS_COUNT},
    {"dtlb_l2_misses", "L2 data TLB misses", "", LOWER, METRIC_IS_COUNT},
    {"dtlb_l1_missed", "L1 data TLB miss ratio", "%", LOWER},
    {"dtlb_l2_missed", "L2 data TLB miss ratio", "%", LOWER},
    {"dtlb_walker_resolved", "L2 data TLB misses that the page walker resolved", "%", HIGHER},
    {"dtlb_served_by_tlb", "Data references served by the TLBs", "%", HIGHER},
    {"dtlb_served_by_walker", "Data references served by the page walker", "%", LOWER},
    {"dtlb_served_by_trap", "Data references served by a page fault", "%", LOWER},
    {"dtlb_l1_mpki", "L1 data TLB misses", PER_THOUSAND, LOWER},
    {"dtlb_l2_mpki", "L2 data TLB misses", PER_THOUSAND, LOWER},
    {"dtlb_mpki", "Data TLB misses, at the level that the kernel counts", PER_THOUSAND, LOWER,
     METRIC_IS_FALLBACK},
    {"dtlb_walk_cycles", "Walking page tables for loads", "% of cycles", LOWER},
    {"itlb_references", "L1 instruction TLB references", "", METRIC_NEUTRAL, METRIC_IS_COUNT},
    {"itlb_l2_misses", "L2 instruction TLB misses", "", LOWER, METRIC_IS_COUNT},
    {"itlb_l1_missed", "L1 instruction TLB miss ratio", "%", LOWER},
    {"itlb_l2_missed", "L2 instruction TLB miss ratio", "%", LOWER},
    {"itlb_served_by_tlb", "Fetches served by the TLBs", "%", HIGHER},
    {"itlb_served_by_walker", "Fetches served by the page walker or a page fault", "%", LOWER},
    {"itlb_l1_mpki", "L1 instruction TLB misses", PER_THOUSAND, LOWER},
    {"itlb_l2_mpki", "L2 instruction TLB misses", PER_THOUSAND, LOWER},
    {"itlb_mpki", "Instruction TLB misses, at the level that the kernel counts", PER_THOUSAND,
     LOWER, METRIC_IS_FALLBACK},
    {"itlb_stall", "Lost to instruction TLB misses", "% of cycles", LOWER},

    {"fp_density", "Floating-point operations", PER_THOUSAND},
    {"mflops", "Floating-point rate", "million per second", HIGHER},
    {"fp_assist_pki", "Floating-point assists", PER_THOUSAND, LOWER},
    {"divider", "A divider was busy", "% of cycles", LOWER},
    {"ordering_clears", "Memory-ordering clears", "", LOWER, METRIC_IS_COUNT},
    {"ordering_clear_pki", "Memory-ordering clears", PER_THOUSAND, LOWER},
    {"loads_failed", "Loads whose speculation failed", "%", LOWER},

    {"cpus_used", "CPUs in use", ""},
    {"minor_fault_rate", "Minor page faults", "per second", LOWER},
    {"major_fault_rate", "Major page faults", "per second", LOWER},
    {"switch_rate", "Context switches", "per second", LOWER},
    {"migration_rate", "Moves to another CPU", "per second", LOWER},
    {},
};

const struct event_set event_sets[] = {
    {"cpi", "Cycles and instructions", "cpi ipc mips mhz"},
    {"stall", "Cycle breakdown",
     "unstalled front_end flush back_end data_access execution fpu core_share", "threadswitch"},
    {"brpred", "Branch prediction",
     "branch_count predicted mispredicted wrong_path wrong_target branch_mpki "
     "conditional_mispredicted indirect_mispredicted return_mispredicted flush"},
    {"brpath", "Branch paths",
     "branch_density conditional_share indirect_share return_share taken_share taken_mispredicted "
     "not_taken_mispredicted"},
    {"l1dcache", "First-level data cache", "l1d_misses l1d_missed l1d_mpki l1d_miss_stall"},
    {"l1icache", "First-level instruction cache",
     "l1i_accesses l1i_misses l1i_missed l1i_mpki l1i_miss_rate l1i_stall front_end"},
    {"l2cache", "Second-level cache",
     "l2_missed l2_mpki l2_writeback_pki l2_access_distance l2_miss_stall", "l2dcache l2icache"},
    {"l3cache", "Last-level cache", "l3_missed l3_mpki"},
    {"memory", "Memory bandwidth", "memory_bandwidth", "cpubus sysbus queues"},
    {"tlb", "Both TLBs",
     "dtlb_l1_mpki dtlb_l2_mpki dtlb_mpki dtlb_walker_resolved itlb_l1_mpki "
     "itlb_l2_mpki itlb_mpki"},
    {"dtlb", "Data TLB",
     "dtlb_references dtlb_l2_misses dtlb_l1_missed dtlb_l2_missed dtlb_walker_resolved "
     "dtlb_served_by_tlb dtlb_served_by_walker dtlb_served_by_trap dtlb_l1_mpki dtlb_l2_mpki "
     "dtlb_mpki dtlb_walk_cycles stalled data_access execution"},
    {"itlb", "Instruction TLB",
     "itlb_references itlb_l2_misses itlb_l1_missed itlb_l2_missed itlb_served_by_tlb "
     "itlb_served_by_walker itlb_l1_mpki itlb_l2_mpki itlb_mpki itlb_stall stalled front_end"},
    {"fp", "Floating point", "fp_density mflops fp_assist_pki fpu divider"},
    {"dspec", "Load speculation", "ordering_clears ordering_clear_pki loads_failed"},
    {"kernel", "Kernel events",
     "cpus_used minor_fault_rate major_fault_rate switch_rate migration_rate"},
    {},
};

const struct derived_metric *derived_metric_find(const char *name)
{
    for (const struct derived_metric *metric = derived_metrics; metric->name; metric++)
        if (text_equal(metric->name, name))
            return metric;
    return nullptr;
}

const struct event_set *event_set_find(const char *name)
{
    for (const struct event_set *set = event_sets; set->name; set++)
        if (strcasecmp(set->name, name) == 0 || words_contain(set->older_names, name))
            return set;
    return nullptr;
}

const char *derived_metric_better(const struct derived_metric *metric)
{
    return metric->direction == HIGHER ? "higher" : metric->direction == LOWER ? "lower" : "";
}
