/*
 * Two rings for each CPU: a large one for samples, and a small one for forks, execs and mappings,
 * so that samples can never crowd those out. Each ring belongs to an idle event on calrec itself,
 * which no target's exit can hang up; the target's events are pointed at it.
 */
#pragma once

#include "common/error.h"
#include "record/kernel/budget.h"
#include "record/kernel/ring.h"

enum ring_kind {
    RING_SAMPLES,
    RING_TASKS,
    RING_KINDS,
};

struct cpu_ring {
    struct ring ring;
    int fd;
    uint32_t cpu;
    uint64_t marked_tail;
    bool may_hide_loss; /* it may have been full, and the kernel has written nothing since */
};

struct ring_set {
    struct ring_sizes sizes;
    size_t cpu_count;
    struct cpu_ring *rings[RING_KINDS];
};

u32_array ring_set_online_cpus();

/* Takes the sizes that suit the rate, or the largest that the locked-memory allowance holds. */
[[nodiscard]] struct error *ring_set_init(struct ring_set *set, const u32_array *cpus,
                                          uint64_t samples_per_second);
void ring_set_deinit(struct ring_set *set);

/*
 * The kernel announces a loss only ahead of the next record that fits. This makes it write one, a
 * COMM of calrec's own, into a ring that has been drained. False if calrec may not run on its CPU.
 */
bool ring_set_provoke_record(const struct cpu_ring *ring);

/* With close-on-exec. Sets errno and gives -1 on failure. */
int perf_open(const struct perf_event_attr *attr, int pid, int cpu, int group_fd,
              unsigned long flags);
