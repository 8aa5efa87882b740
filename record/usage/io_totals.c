#include "record/usage/io_totals.h"

#include "common/proc.h"

typedef ARRAY(const struct process *) process_array;

bool io_parse(char *text, uint64_t *amounts)
{
    static const char *const keys[IO_USAGE_AMOUNTS] = {"rchar", "wchar",      "syscr",
                                                       "syscw", "read_bytes", "write_bytes"};
    AUTO_FREE char *owned = text;
    for (size_t i = 0; owned && i < IO_USAGE_AMOUNTS; i++)
        amounts[i] = proc_number(owned, keys[i]);
    return owned;
}

static void add(struct io_figures *to, struct io_figures figures, int sign)
{
    for (size_t i = 0; i < IO_USAGE_AMOUNTS; i++)
        to->of[i] += sign * figures.of[i];
}

/* Our own reading makes it wrap, by the same amount each time. */
static struct io_figures read_reaped()
{
    struct io_figures reaped = {};
    AUTO_ARRAY u32_array tids = {};
    proc_list(&tids, "/proc/self/task");
    io_parse(proc_read("/proc/self/io"), reaped.of);
    ARRAY_EACH (tid, &tids) {
        struct io_figures own = {};
        io_parse(proc_read("/proc/self/task/%u/io", *tid), own.of);
        add(&reaped, own, -1);
    }
    return reaped;
}

static bool is_live(const struct session *session, uint32_t pid)
{
    const struct process *process = tasks_process(&session->recording.tasks, pid);
    return process && process->live_threads;
}

static int compare_serials(const void *first, const void *second)
{
    return COMPARE((*(struct process *const *)first)->serial,
                   (*(struct process *const *)second)->serial);
}

/* Parents first, so that a child which is waited for meanwhile is not counted twice. */
static process_array live_processes(const struct session *session)
{
    process_array processes = {};
    ARRAY_EACH (slot, &session->recording.tasks.processes.slots)
        if (((const struct process *)slot->task)->live_threads)
            ARRAY_PUSH(&processes, slot->task);
    ARRAY_SORT(&processes, compare_serials);
    return processes;
}

/* An orphan may have passed to a reaper within the target. */
static bool is_root(const struct session *session, const struct process *process)
{
    struct proc_stat stat;
    return !is_live(session, process->parent_pid) && proc_stat_read(process->pid, &stat) &&
           stat.parent_pid != (uint32_t)getpid() && !is_live(session, stat.parent_pid);
}

void io_totals_follow(struct io_totals *totals, const struct session *session)
{
    if (!session->launch.has_ended || TAKE_LEAVING(totals->has_reaped, true))
        return;
    add(&totals->gone, read_reaped(), 1);
    add(&totals->gone, totals->reaped_before, -1);
}

struct io_figures io_totals_read(struct io_totals *totals, const struct session *session)
{
    AUTO_ARRAY process_array processes = live_processes(session);
    AUTO_ARRAY io_root_array earlier_roots = TAKE_LEAVING(totals->roots, (io_root_array){});
    AUTO(map_deinit) struct map readable = {};
    struct io_figures sum = {};
    ARRAY_EACH (process, &processes) {
        struct io_figures own;
        if (!io_parse(proc_read("/proc/%u/io", (*process)->pid), own.of))
            continue;
        map_put(&readable, (*process)->pid, true);
        if (is_root(session, *process))
            ARRAY_PUSH(&totals->roots, {(*process)->pid, own});
        add(&sum, own, 1);
    }
    ARRAY_EACH (root, &earlier_roots)
        if (!map_get(&readable, root->pid))
            add(&totals->gone, root->last, 1);
    add(&sum, totals->gone, 1);
    return sum;
}

/* What a child did before it ended is added to its parent only when that waits for it. */
static bool add_ended_children(const struct session *session, struct io_figures *figures)
{
    AUTO_ARRAY u32_array children = {};
    ARRAY_EACH (slot, &session->recording.tasks.threads.slots) {
        const struct thread *thread = slot->task;
        if (!thread->end_ns)
            proc_add_children(&children, thread->process->pid, thread->tid);
    }
    ARRAY_EACH (child, &children) {
        struct io_figures own = {};
        struct proc_stat stat;
        if (is_live(session, *child) || *child == (uint32_t)getpid())
            continue;
        if (!io_parse(proc_read("/proc/%u/io", *child), own.of) && proc_stat_read(*child, &stat))
            return false;
        add(figures, own, 1);
    }
    return true;
}

bool io_totals_begin(struct io_totals *totals, const struct session *session,
                     struct io_figures *figures)
{
    totals->reaped_before = read_reaped();
    *figures = (struct io_figures){};
    if (!add_ended_children(session, figures))
        return false;
    add(figures, io_totals_read(totals, session), 1);
    return true;
}

void io_totals_deinit(struct io_totals *totals)
{
    free(totals->roots.items);
    *totals = (struct io_totals){};
}
