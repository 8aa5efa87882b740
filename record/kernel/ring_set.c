#include "record/kernel/ring_set.h"

#include "common/proc.h"
#include "record/plan.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

int perf_open(const struct perf_event_attr *attr, int pid, int cpu, int group_fd,
              unsigned long flags)
{
    struct perf_event_attr sized = *attr;
    sized.size = sizeof sized;
    return (int)syscall(SYS_perf_event_open, &sized, pid, cpu, group_fd,
                        flags | PERF_FLAG_FD_CLOEXEC);
}

u32_array ring_set_online_cpus()
{
    u32_array cpus = {};
    AUTO_FREE char *online = proc_read("/sys/devices/system/cpu/online");
    if (online)
        cpu_list_parse(online, &cpus);
    for (long cpu = 0; !online && cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) /* no /sys */
        ARRAY_PUSH(&cpus, cpu);
    return cpus;
}

static struct error *open_ring(struct cpu_ring *ring, size_t size, uint32_t wake_bytes)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .comm = 1,
        .watermark = 1,
        .wakeup_watermark = wake_bytes,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    AUTO_CLOSE int fd = perf_open(&attr, 0, (int)ring->cpu, -1, 0);
    if (fd < 0)
        return plan_explain_refusal(&attr, "a ring", false, errno);
    void *memory = mmap(nullptr, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return error_new(ERROR_LIMIT,
                         "cannot lock memory for the rings: %s; raise `ulimit -l` or the sysctl "
                         "kernel.perf_event_mlock_kb, or give calrec CAP_IPC_LOCK",
                         strerror(errno));
    ring_init(&ring->ring, memory, size);
    ring->fd = TAKE_FD(fd);
    return nullptr;
}

static struct error *open_rings(struct ring_set *set, const u32_array *cpus,
                                struct ring_sizes sizes)
{
    *set = (struct ring_set){sizes, cpus->count};
    for (int kind = 0; kind < RING_KINDS; kind++)
        set->rings[kind] = NEW_N(struct cpu_ring, cpus->count);
    for (size_t i = 0; i < cpus->count; i++) {
        set->rings[RING_SAMPLES][i].cpu = set->rings[RING_TASKS][i].cpu = cpus->items[i];
        TRY(open_ring(&set->rings[RING_SAMPLES][i], sizes.samples, sizes.wake_bytes));
        /* At once: a mapped file must be opened before it can vanish. */
        TRY(open_ring(&set->rings[RING_TASKS][i], sizes.tasks, 1));
    }
    return nullptr;
}

/* The allowance is shared by all of a user's processes and cannot be read, so it is tried. */
struct error *ring_set_init(struct ring_set *set, const u32_array *cpus,
                            uint64_t samples_per_second)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
    struct ring_sizes sizes = budget_first_sizes(samples_per_second, cpus->count, memory);
    for (;;) {
        struct error *error = open_rings(set, cpus, sizes);
        if (!error)
            return nullptr;
        ring_set_deinit(set);
        if (error->kind != ERROR_LIMIT || !budget_shrink(&sizes))
            return error;
        error_free(error);
    }
}

void ring_set_deinit(struct ring_set *set)
{
    for (int kind = 0; kind < RING_KINDS; kind++) {
        for (size_t i = 0; i < set->cpu_count; i++) {
            struct cpu_ring *ring = &set->rings[kind][i];
            if (!ring->ring.control)
                continue;
            munmap(ring->ring.control, getpagesize() + ring->ring.size);
            close(ring->fd);
        }
        free(set->rings[kind]);
    }
    *set = (struct ring_set){};
}

bool ring_set_provoke_record(const struct cpu_ring *ring)
{
    cpu_set_t before, only;
    CPU_ZERO(&only);
    CPU_SET(ring->cpu, &only);
    if (sched_getaffinity(0, sizeof before, &before) != 0 ||
        sched_setaffinity(0, sizeof only, &only) != 0)
        return false;
    char name[16];
    prctl(PR_GET_NAME, name);
    ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
    prctl(PR_SET_NAME, name);
    ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
    sched_setaffinity(0, sizeof before, &before);
    return true;
}
