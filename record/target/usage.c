/* The whole-run figures: times, faults and switches, over the time that measuring is on. */
#include "record/session.h"

#include "common/clock.h"
#include "common/proc.h"

#include <inttypes.h>

enum figure {
    REAL,
    CPU,
    USER,
    SYSTEM,
    MINOR,
    MAJOR,
    VOLUNTARY,
    INVOLUNTARY,
    FIGURES
};

/* Reading an event interrupts the CPU that it runs on, so many of them are read less often. */
enum {
    CHEAP_DESCRIPTORS = 256
};

struct usage {
    struct probe *clock; /* nullptr for the whole system */
    uint64_t last[FIGURES], owed[FIGURES];
    bool is_known[FIGURES];
    bool is_on, was_ever_off, has_finished;
    uint64_t left_out_ns, checkpoints;
};

static void set(struct usage *usage, uint64_t *now, enum figure figure, uint64_t value)
{
    usage->is_known[figure] = true;
    now[figure] += value;
}

static void read_cpus(struct usage *usage, const struct session *session, uint64_t *now)
{
    AUTO_FREE char *text = proc_read("/proc/stat");
    const u32_array *chosen = &session->options->cpus;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        unsigned cpu;
        uint64_t user, nice, system, irq, softirq;
        if (strncmp(line, "cpu ", 4) == 0 ||
            sscanf(line, "cpu%u %" SCNu64 " %" SCNu64 " %" SCNu64 " %*u %*u %" SCNu64 " %" SCNu64,
                   &cpu, &user, &nice, &system, &irq, &softirq) != 6 ||
            (chosen->count && !u32_array_has(chosen, cpu)))
            continue;
        set(usage, now, USER, proc_ticks_ns(user + nice));
        set(usage, now, SYSTEM, proc_ticks_ns(system + irq + softirq));
    }
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static void add_process(struct usage *usage, uint32_t pid, uint64_t *now)
{
    struct proc_stat stat;
    if (!proc_stat_read(pid, &stat))
        return;
    set(usage, now, USER, stat.user_ns);
    set(usage, now, SYSTEM, stat.system_ns);
    set(usage, now, MINOR, stat.minor_faults);
    set(usage, now, MAJOR, stat.major_faults);
}

static void read_processes(struct usage *usage, const struct session *session, uint64_t *now)
{
    const struct rusage *end = &session->launch.usage;
    if (session->options->scope == SCOPE_LAUNCH && session->launch.has_ended) {
        set(usage, now, USER, timeval_ns(end->ru_utime));
        set(usage, now, SYSTEM, timeval_ns(end->ru_stime));
        set(usage, now, MINOR, end->ru_minflt);
        set(usage, now, MAJOR, end->ru_majflt);
        /* Switches are known only for the whole life of the program. */
        if (!usage->was_ever_off) {
            set(usage, now, VOLUNTARY, end->ru_nvcsw);
            set(usage, now, INVOLUNTARY, end->ru_nivcsw);
        }
        return;
    }
    ARRAY_EACH (pid, &session->roots)
        add_process(usage, *pid, now);
    ARRAY_EACH (slot, &session->recording.tasks.processes.slots) {
        const struct process *process = slot->task;
        if (process->live_threads && session->cgroup_fd < 0 &&
            !u32_array_has(&session->roots, slot->id))
            add_process(usage, slot->id, now);
    }
}

static void read_figures(struct usage *usage, const struct session *session, uint64_t now_ns)
{
    uint64_t now[FIGURES] = {};
    set(usage, now, REAL, now_ns);
    bool is_counted = usage->clock && !usage->clock->is_left_out;
    struct probe_count count;
    (usage->clock ? read_processes : read_cpus)(usage, session, now);
    if (is_counted)
        probe_read(usage->clock, &count);
    else /* it may have been counted until now */
        usage->last[CPU] = usage->last[USER] + usage->last[SYSTEM];
    set(usage, now, CPU, is_counted ? count.value : now[USER] + now[SYSTEM]);
    /* A privileged exec takes a process away from the clock, but not from the kernel's accounts. */
    if (session->launch.has_ended && session->privileged_execs && !usage->was_ever_off)
        now[CPU] = MAX(now[CPU], now[USER] + now[SYSTEM]);
    for (int figure = 0; figure < FIGURES; figure++) {
        /* A sum dips until an ended child is waited for. The clock stops by itself in a pause. */
        if ((usage->is_on || (figure == CPU && is_counted)) && now[figure] > usage->last[figure])
            usage->owed[figure] += now[figure] - usage->last[figure];
        usage->last[figure] = MAX(usage->last[figure], now[figure]);
    }
    usage->is_on = session->probes.is_on;
    usage->was_ever_off |= !usage->is_on;
}

static bool always(const void *, const struct session *)
{
    return true;
}

static struct error *prepare(void *state, struct session *session)
{
    struct usage *usage = state;
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1,
                                   .config = session->cgroup_fd >= 0 ? PERF_COUNT_SW_CPU_CLOCK
                                                                     : PERF_COUNT_SW_TASK_CLOCK};
    /* As a counter, a clock runs in the kernel too, whatever it excludes. */
    if (session->options->scope != SCOPE_SYSTEM || session->cgroup_fd >= 0) {
        usage->clock = session_add_probe(session, "the CPU clock", PROBE_COUNTS, &attr);
        usage->clock->is_dispensable = true;
    }
    return nullptr;
}

static struct error *start(void *state, struct session *session)
{
    read_figures(state, session, monotonic_ns());
    return nullptr;
}

static void switched(void *state, struct session *session, uint64_t now_ns)
{
    read_figures(state, session, now_ns);
}

static void finish(void *state, struct session *session, uint64_t now_ns)
{
    struct usage *usage = state;
    read_figures(usage, session, now_ns);
    usage->has_finished = true;
}

static void checkpoint(void *state, struct session *session, bool ends_segment)
{
    static const char *const names[FIGURES] = {TOTAL_REAL_NS,
                                               TOTAL_CPU_NS,
                                               TOTAL_USER_NS,
                                               TOTAL_SYSTEM_NS,
                                               TOTAL_MINOR_FAULTS,
                                               TOTAL_MAJOR_FAULTS,
                                               TOTAL_VOLUNTARY_SWITCHES,
                                               TOTAL_INVOLUNTARY_SWITCHES};
    struct usage *usage = state;
    if (!ends_segment && usage->clock &&
        usage->checkpoints++ % (1 + usage->clock->fds.count / CHEAP_DESCRIPTORS))
        return;
    if (!usage->has_finished)
        read_figures(usage, session, monotonic_ns());
    uint64_t left_out = MIN(session->recording.left_out_ns - usage->left_out_ns, usage->owed[CPU]);
    usage->left_out_ns += left_out;
    usage->owed[CPU] -= left_out;
    for (int figure = 0; figure < FIGURES; figure++)
        if (usage->is_known[figure] && (usage->owed[figure] || ends_segment))
            spool_total(&session->spool, names[figure], TAKE_LEAVING(usage->owed[figure], 0));
}

static const struct collector usage_collector = {
    sizeof(struct usage), .is_wanted = always,      .prepare = prepare, .start = start,
    .switched = switched, .checkpoint = checkpoint, .finish = finish,   .needs_no_events = true,
};
REGISTER(collectors, usage_collector);
