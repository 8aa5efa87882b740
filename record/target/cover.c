#include "record/target/cover.h"

#include "common/clock.h"
#include "common/proc.h"
#include "common/text/text.h"
#include "record/pipeline/live_tasks.h"

enum {
    /* A listing can skip a thread while others exit, so one quiet scan proves nothing. */
    QUIET_SCANS = 2,
    MAX_SCANS = 10,
    OPENINGS_BETWEEN_DRAINS = 16,
    SPARE_DESCRIPTORS = 64,
    MAX_REATTACHMENTS = 32,
};

static constexpr uint32_t FIRST_PID_NAMESPACE = 0xEFFFFFFCU; /* the kernel's PROC_PID_INIT_INO */

bool cover_may_use_cpus(const struct session *session)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = 1};
    AUTO_CLOSE int fd = perf_open(&attr, -1, (int)session->probes.cpus.items[0], -1, 0);
    return fd >= 0;
}

static struct error *cover_thread(struct session *session, struct probe_place place)
{
    ARRAY_EACH (probe, &session->probes.probes)
        if (!(*probe)->is_cpu_wide && !(*probe)->is_left_out)
            TRY(probe_set_open(&session->probes, *probe, place));
    return nullptr;
}

/*
 * A thread inherits events only if its creator had them, and nothing tells whether it did. So each
 * thread found gets its own, until scans find no more, and the drain drops a second cover.
 */
static struct error *cover_process(struct session *session, uint32_t pid, bool may_drain)
{
    AUTO(map_deinit) struct map covered = {};
    AUTO_ARRAY u32_array tids = {};
    session->drain.may_cover_twice = true;
    for (int scan = 0, quiet = 0; scan < MAX_SCANS && quiet < QUIET_SCANS; scan++) {
        size_t before = covered.count;
        proc_list(&tids, "/proc/%u/task", pid);
        ARRAY_EACH (tid, &tids) {
            if (map_get(&covered, *tid))
                continue;
            map_put(&covered, *tid, 1);
            TRY(cover_thread(session, (struct probe_place){(int)*tid}));
            if (may_drain && covered.count % OPENINGS_BETWEEN_DRAINS == 0)
                drain_rings(&session->drain);
        }
        quiet = covered.count == before ? quiet + 1 : 0;
    }
    live_tasks_read(&session->recording.tasks, pid, 0);
    return nullptr;
}

static bool has_descriptors_for_threads(const struct session *session)
{
    size_t per_thread = 0;
    ARRAY_EACH (probe, &session->probes.probes)
        per_thread += (*probe)->attrs.count *
                      ((*probe)->role == PROBE_COUNTS ? 1 : session->probes.cpus.count);
    size_t needed = per_thread * session->recording.tasks.threads.slots.count +
                    RING_KINDS * session->probes.cpus.count;
    return needed + needed / 8 + SPARE_DESCRIPTORS <= session->launch.original_files.rlim_max;
}

/* A server's workers are its children, so they belong to the target. Gives those that are new. */
static u32_array read_descendants(struct session *session)
{
    struct tasks *tasks = &session->recording.tasks;
    AUTO_ARRAY u32_array family = {};
    AUTO_ARRAY u32_array tids = {};
    u32_array added = {};
    ARRAY_APPEND(&family, session->roots.items, session->roots.count);
    for (size_t i = 0; i < family.count; i++) {
        uint32_t pid = family.items[i];
        if (pid == (uint32_t)getpid())
            continue;
        if (!tasks_process(tasks, pid)) {
            live_tasks_read(tasks, pid, 0);
            ARRAY_PUSH(&added, pid);
        }
        proc_list(&tids, "/proc/%u/task", pid);
        ARRAY_EACH (tid, &tids)
            proc_add_children(&family, pid, *tid);
    }
    return added;
}

static struct error *cover_each(struct session *session, const u32_array *pids)
{
    ARRAY_EACH (pid, pids) {
        struct error *error =
            error_context(cover_process(session, *pid, true), "cannot attach to %u", *pid);
        if (error && (error->kind == ERROR_LIMIT || u32_array_has(&session->roots, *pid)))
            return error;
        warnings_take(session->warnings, error);
    }
    return nullptr;
}

static struct error *cover_processes(struct session *session)
{
    /* First, since opening the files is slow, and no ring may fill meanwhile. */
    AUTO_ARRAY u32_array pids = read_descendants(session);
    bool is_short = !has_descriptors_for_threads(session);
    ARRAY_EACH (probe, &session->probes.probes)
        (*probe)->is_left_out = is_short && (*probe)->is_dispensable;
    if (is_short && cover_may_use_cpus(session)) {
        session->recording.tasks.ignores_strangers = true;
        spool_note(&session->spool, "cpu-wide",
                   "The target has too many threads for an event on each, so its samples were "
                   "picked from whole-CPU events.");
        ARRAY_EACH (probe, &session->probes.probes)
            if ((*probe)->role != PROBE_COUNTS)
                TRY(probe_set_open(&session->probes, *probe, (struct probe_place){-1}));
    }
    TRY(cover_each(session, &pids));
    /* A child born meanwhile is known from its fork record if it inherited the events. */
    drain_rings(&session->drain);
    AUTO_ARRAY u32_array latecomers = read_descendants(session);
    return cover_each(session, &latecomers);
}

/* Thousands of threads take a while, and the run's time and CPU time begin only after the last. */
static struct error *cover_then_switch_on(struct session *session)
{
    bool is_on = TAKE_LEAVING(session->probes.is_on, false);
    TRY(cover_processes(session));
    if (is_on)
        probe_set_switch(&session->probes, true);
    return nullptr;
}

static struct error *cover_system(struct session *session)
{
    struct probe_set *probes = &session->probes;
    struct tasks *tasks = &session->recording.tasks;
    /* For a cgroup too, all tasks are followed: one may be moved into it. */
    ARRAY_EACH (probe, &probes->probes)
        if ((*probe)->role == PROBE_TASKS)
            TRY(probe_set_open(probes, *probe, (struct probe_place){-1}));
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE)
        spool_note(&session->spool, "namespace",
                   "calrec ran in a pid namespace: processes outside it have no id there, and were "
                   "not sampled.");
    thread_set_name(tasks_add_running(tasks, 0, 0, 0), "[idle]");
    /* The kernel gives this id to a thread in its last moments. */
    thread_set_name(tasks_add_running(tasks, UINT32_MAX, UINT32_MAX, 0), "[exited]");
    AUTO_ARRAY u32_array pids = {};
    proc_list(&pids, "/proc");
    ARRAY_EACH (pid, &pids) {
        drain_rings(&session->drain);
        live_tasks_read(tasks, *pid, 0);
    }
    struct probe_place place = {session->cgroup_fd, session->cgroup_fd >= 0};
    ARRAY_EACH (probe, &probes->probes)
        if ((*probe)->role != PROBE_TASKS)
            TRY(probe_set_open(probes, *probe, place));
    return nullptr;
}

static struct error *cover_program(struct session *session)
{
    uint32_t pid = session->launch.pid;
    struct thread *thread = tasks_add_running(&session->recording.tasks, pid, pid, 0);
    thread->process->origin = TRACE_ORIGIN_LAUNCH;
    thread->process->parent_pid = getpid();
    thread_set_name(thread, basename(session->launch.path));
    ARRAY_PUSH(&session->roots, pid);
    return cover_thread(session, (struct probe_place){(int)pid, .waits_for_exec = true});
}

struct error *cover_target(struct session *session)
{
    switch (session->options->scope) {
    case SCOPE_LAUNCH:
        return cover_program(session);
    case SCOPE_ATTACH:
        return cover_then_switch_on(session);
    default:
        return cover_system(session);
    }
}

/* Counts in a sample would come to include the CPU's other processes. */
bool cover_can_move(const struct perf_event_attr *attr)
{
    return (attr->freq || attr->sample_period > 1) && !(attr->sample_type & PERF_SAMPLE_READ);
}

struct error *cover_move_periods(struct session *session)
{
    session->recording.tasks.ignores_strangers = true;
    ARRAY_EACH (probe, &session->probes.probes) {
        if ((*probe)->is_cpu_wide || (*probe)->role != PROBE_SAMPLES ||
            !cover_can_move((*probe)->attrs.items))
            continue;
        probe_close(*probe);
        TRY(probe_set_open(&session->probes, *probe, (struct probe_place){-1}));
    }
    return nullptr;
}

struct error *cover_leave_threads(struct session *session)
{
    TRY(cover_move_periods(session));
    ARRAY_EACH (each, &session->probes.probes) {
        struct probe *probe = *each;
        if (probe->role == PROBE_TASKS && !probe->is_cpu_wide) {
            /* Opened first: a task event may come twice, but must not be missed. */
            [[maybe_unused]] AUTO(probe_close) struct probe before = *probe;
            memset(&probe->fds, 0, sizeof probe->fds);
            TRY(probe_set_open(&session->probes, probe, (struct probe_place){-1}));
        } else if (probe->is_dispensable) {
            probe_close(probe);
            probe->is_left_out = true;
        }
    }
    return nullptr;
}

static bool lives_on(const struct session *session, const struct process *process, uint64_t end_ns)
{
    struct proc_stat stat;
    uint64_t suspended_ns = clock_ns(CLOCK_BOOTTIME) - monotonic_ns();
    return tasks_process(&session->recording.tasks, process->pid) == process &&
           proc_stat_read(process->pid, &stat) && !stat.is_ending &&
           stat.start_ns <= end_ns + suspended_ns;
}

/*
 * The only sign of a privileged program that has since ended: the kernel announces an exec, then
 * strips the events, and only then maps the program. A kill or a lost record can look the same.
 */
static bool ended_before_mapping(const struct session *session, const struct process *process)
{
    bool began_with_exec =
        process->origin == TRACE_ORIGIN_LAUNCH || process->origin == TRACE_ORIGIN_EXEC;
    bool saw_every_mapping = session->task_probe->attrs.items->mmap && !session->drain.has_missed;
    return began_with_exec && saw_every_mapping && !process->code.current.count &&
           !session->launch.signal;
}

void cover_again_if_alive(void *context, const struct process *process, uint64_t end_ns)
{
    struct session *session = context;
    bool is_alive = !session->ended_ns && lives_on(session, process, end_ns);
    if (session->options->scope == SCOPE_SYSTEM) { /* whole-CPU events are never stripped */
        if (is_alive)
            live_tasks_read(&session->recording.tasks, process->pid, 0);
        return;
    }
    if (!is_alive && !ended_before_mapping(session, process))
        return;
    /* Each time takes descriptors for the rest of the run. */
    is_alive &= session->privileged_execs++ < MAX_REATTACHMENTS;
    struct error *error = is_alive ? cover_process(session, process->pid, false) : nullptr;
    const char *sequel = is_alive && !error ? "calrec attached again, after a gap"
                         : geteuid()        ? "record it as root"
                                            : "-a records it from its start";
    AUTO_FREE char *what =
        text_format("%s changed its privileges in an exec, and the kernel ended its measuring; %s",
                    process->name, sequel);
    warnings_add(session->warnings, "%s", what);
    spool_note(&session->spool, "privileged-exec", "%s.", what);
    error_free(error);
}
