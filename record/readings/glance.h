/* What /proc tells of one thread, without stopping or waking it. */
#pragma once

#include "common/error.h"

/* A running thread's times lag: `run_ns` by up to a tick, and `ready_ns` until it gets a CPU. */
struct sched_counters {
    uint64_t run_ns, ready_ns;
    uint64_t arrivals; /* on a CPU. While this stands still, so do the thread's registers */
};

struct switch_counts {
    uint64_t voluntary, preempted;
};

enum {
    CALL_ARGUMENTS = 6
};

struct blocked_call {
    int64_t number; /* -1 outside a system call */
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t sp, pc;
};

enum glimpse {
    GLIMPSE_RUNNABLE,
    GLIMPSE_IN_CALL,
    GLIMPSE_FORBIDDEN, /* it is blocked, and we may not see where */
    GLIMPSE_GONE,
};

struct glance {
    uint32_t pid, tid;
    int schedstat_fd, syscall_fd;
    size_t *spare_descriptors; /* files stay open while some are left */
};

struct glance glance_at(uint32_t pid, uint32_t tid, size_t *spare_descriptors);
void glance_close(struct glance *glance);
/* How many more files calrec can keep open, beside those that it may need for itself. */
size_t glance_spare_descriptors();
/* Refuses a kernel that does not count these times. */
[[nodiscard]] struct error *glance_check_kernel(const char *what);

/* Each gives false once the thread has gone. */
bool glance_counters(struct glance *glance, struct sched_counters *counters);
/* `inner_tid` is its id in its own pid namespace. */
bool glance_status(const struct glance *glance, struct switch_counts *switches,
                   uint32_t *inner_tid);
enum glimpse glance_call(struct glance *glance, struct blocked_call *call);
/* As ps shows it: R, S, D, T...; 0 once it has gone. */
char glance_state_letter(const struct glance *glance);
/* Gives the size read, which ends at the first page that is not mapped. */
size_t glance_memory(const struct glance *glance, uint64_t address, void *bytes, size_t size);
