#include "record/kernel/probe.h"

#include "record/plan.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>

static struct perf_event_attr completed(struct perf_event_attr attr, enum probe_role role)
{
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    if (role == PROBE_COUNTS)
        attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return attr;
}

struct probe *probe_set_add(struct probe_set *set, const char *name, enum probe_role role,
                            const struct perf_event_attr *attr)
{
    struct probe *probe = NEW(struct probe);
    probe->name = name;
    probe->role = role;
    ARRAY_PUSH(&probe->attrs, completed(*attr, role));
    if (role != PROBE_COUNTS) {
        probe->attrs.items->sample_id_all = 1;
        probe->attrs.items->sample_type |=
            PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    }
    ARRAY_PUSH(&set->probes, probe);
    return probe;
}

void probe_add_companion(struct probe *probe, const struct perf_event_attr *attr)
{
    ARRAY_PUSH(&probe->attrs, completed(*attr, probe->role));
}

static struct error *explain(const struct probe *probe, const struct perf_event_attr *attr,
                             struct probe_place place, int os_error)
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (os_error != EMFILE)
        return plan_explain_refusal(attr, probe->name, place.pid < 0 || place.is_cgroup, os_error);
    return error_new(ERROR_LIMIT,
                     "cannot open %s: each thread needs descriptors for each CPU, and %llu are too "
                     "few; raise `ulimit -Hn`, or run as root",
                     probe->name, (unsigned long long)limit.rlim_cur);
}

/* The leader opens switched off, so that no record comes before there is a ring to take it. */
static struct error *open_group(const struct probe *probe, struct probe_place place, int cpu,
                                bool starts_at_exec, int *fds)
{
    size_t leader = probe->leader, count = probe->attrs.count;
    for (size_t step = 0; step < count; step++) {
        size_t i = (leader + step) % count;
        struct perf_event_attr attr = probe->attrs.items[i];
        attr.inherit = !probe->is_cpu_wide;
        attr.disabled = i == leader;
        attr.enable_on_exec = i == leader && starts_at_exec;
        fds[i] = perf_open(&attr, place.pid, cpu, i == leader ? -1 : fds[leader],
                           place.is_cgroup ? PERF_FLAG_PID_CGROUP : 0);
        if (fds[i] >= 0)
            continue;
        int os_error = errno;
        while (step--)
            close(TAKE_FD(fds[(leader + step) % count]));
        return os_error == ESRCH ? nullptr : explain(probe, &attr, place, os_error);
    }
    return nullptr;
}

static struct error *connect_to_ring(struct probe_set *set, const struct probe *probe, int fd,
                                     size_t cpu_index)
{
    enum ring_kind kind = probe->role == PROBE_TASKS ? RING_TASKS : RING_SAMPLES;
    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, set->rings.rings[kind][cpu_index].fd) != 0 ||
        ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
        return error_os(errno, "cannot connect %s to its ring", probe->name);
    for (size_t i = 0; i < set->probes.count; i++)
        if (set->probes.items[i] == probe)
            map_put(&set->probe_by_id, id, i + 1);
    return nullptr;
}

static struct error *open_once(struct probe_set *set, struct probe *probe, struct probe_place place,
                               int cpu, size_t cpu_index)
{
    bool is_on = set->is_on || probe->role == PROBE_TASKS;
    int fds[PROBE_MAX_EVENTS] = {-1};
    if (probe->attrs.count > PROBE_MAX_EVENTS)
        return error_new(ERROR_LIMIT, "%s: a group has at most %d events", probe->name,
                         PROBE_MAX_EVENTS);
    TRY(open_group(probe, place, cpu, is_on && place.waits_for_exec, fds));
    if (fds[0] < 0)
        return nullptr;
    ARRAY_APPEND(&probe->fds, fds, probe->attrs.count);
    if (probe->role != PROBE_COUNTS)
        TRY(connect_to_ring(set, probe, fds[0], cpu_index));
    if (is_on && !place.waits_for_exec)
        ioctl(fds[probe->leader], PERF_EVENT_IOC_ENABLE, 0);
    return nullptr;
}

static bool runs_on(const struct probe_set *set, const struct probe *probe, uint32_t cpu)
{
    return (!probe->cpus.count || u32_array_has(&probe->cpus, cpu)) &&
           (!set->chosen_cpus.count || probe->role == PROBE_TASKS ||
            u32_array_has(&set->chosen_cpus, cpu));
}

struct error *probe_set_open(struct probe_set *set, struct probe *probe, struct probe_place place)
{
    probe->is_cpu_wide = place.pid < 0 || place.is_cgroup;
    /* An inherited event can follow its thread across CPUs only if it has no ring. */
    if (probe->role == PROBE_COUNTS && !probe->is_cpu_wide)
        return open_once(set, probe, place, -1, 0);
    for (size_t i = 0; i < set->cpus.count; i++)
        if (runs_on(set, probe, set->cpus.items[i]))
            TRY(open_once(set, probe, place, (int)set->cpus.items[i], i));
    return nullptr;
}

void probe_close(struct probe *probe)
{
    ARRAY_EACH (fd, &probe->fds)
        close(*fd);
    ARRAY_FREE(&probe->fds);
}

void probe_read(const struct probe *probe, struct probe_count *counts)
{
    memset(counts, 0, probe->attrs.count * sizeof *counts);
    for (size_t i = 0; i < probe->fds.count; i++) {
        struct probe_count one, *sum = &counts[i % probe->attrs.count];
        if (read(probe->fds.items[i], &one, sizeof one) != sizeof one)
            continue;
        sum->value += one.value;
        sum->enabled_ns += one.enabled_ns;
        sum->running_ns += one.running_ns;
    }
}

void probe_ioctl(const struct probe *probe, unsigned long request, void *argument)
{
    for (size_t i = 0; i < probe->fds.count; i += probe->attrs.count)
        ioctl(probe->fds.items[i], request, argument);
}

static void probe_switch(const struct probe *probe, bool on)
{
    for (size_t i = probe->leader; i < probe->fds.count; i += probe->attrs.count)
        ioctl(probe->fds.items[i], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Twice: a thread that is being created copies the old state before it joins the event's list. */
void probe_set_switch(struct probe_set *set, bool on)
{
    set->is_on = on;
    for (int pass = 0; pass < 2; pass++)
        ARRAY_EACH (probe, &set->probes)
            if ((*probe)->role != PROBE_TASKS)
                probe_switch(*probe, on);
}

void probe_set_deinit(struct probe_set *set)
{
    ARRAY_EACH (probe, &set->probes) {
        probe_close(*probe);
        free((*probe)->attrs.items);
        free((*probe)->cpus.items);
        free(*probe);
    }
    free(set->probes.items);
    free(set->cpus.items);
    map_deinit(&set->probe_by_id);
    ring_set_deinit(&set->rings);
    *set = (struct probe_set){};
}
