/* Keeps some recurring work to a share of one CPU. A zeroed one has saved up in full. */
#pragma once

#include "common/clock.h"

struct cpu_budget {
    uint64_t paid_ns; /* when the CPU time spent so far will have been rested for */
    uint64_t cpu_ns;
};

static inline void cpu_budget_start(struct cpu_budget *budget)
{
    budget->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Rest from quiet times is saved, up to `saved_cpu_ms` of work, so that a burst is not held up. */
static inline void cpu_budget_stop(struct cpu_budget *budget, uint64_t now_ns, double percent,
                                   uint64_t saved_cpu_ms)
{
    uint64_t factor = (uint64_t)(100 / percent);
    uint64_t saved_ns = MIN(saved_cpu_ms * NS_PER_MS * factor, now_ns);
    budget->paid_ns = MAX(budget->paid_ns, now_ns - saved_ns) +
                      (clock_ns(CLOCK_THREAD_CPUTIME_ID) - budget->cpu_ns) * factor;
}
