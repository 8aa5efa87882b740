#include "record/pipeline/live_tasks.h"

#include "common/clock.h"
#include "common/proc.h"
#include "common/text/text.h"
#include "record/pipeline/code/mapped_file.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/sysmacros.h>

static void apply_maps(struct tasks *tasks, uint32_t pid, uint32_t tid, char *maps,
                       uint64_t since_ns)
{
    for (char *line; (line = strsep(&maps, "\n"));) {
        struct task_event event = {TASK_MAP, since_ns, pid, tid};
        char rights[5];
        unsigned major, minor;
        uint64_t end;
        int name_at = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
                   &event.start, &end, rights, &event.offset, &major, &minor, &event.file.inode,
                   &name_at) < 7)
            continue;
        event.size = end - event.start;
        event.is_code = rights[2] == 'x';
        event.file.device = makedev(major, minor);
        event.name = line[name_at] ? line + name_at : "//anon";
        tasks_apply(tasks, &event);
    }
}

static char *program_of(uint32_t tid)
{
    AUTO_FREE char *link = text_format("/proc/%u/exe", tid);
    char path[PATH_MAX] = "";
    if (readlink(link, path, sizeof path - 1) < 0)
        return nullptr;
    return mapped_path(path);
}

static void read_threads(struct tasks *tasks, uint32_t pid, const u32_array *tids,
                         uint64_t since_ns)
{
    ARRAY_EACH (tid, tids) {
        const struct thread *known = tasks_find(tasks, *tid, UINT64_MAX);
        if (known && !known->end_ns && known->process->pid == pid && !since_ns)
            continue;
        AUTO_FREE char *name = proc_read("/proc/%u/task/%u/comm", pid, *tid);
        if (!name || !*name)
            continue;
        name[strlen(name) - 1] = '\0';
        thread_set_name(tasks_add_running(tasks, pid, *tid, since_ns), name);
    }
}

void live_tasks_read(struct tasks *tasks, uint32_t pid, uint64_t since_ns)
{
    struct proc_stat stat;
    AUTO_ARRAY u32_array tids = {};
    if (!proc_stat_read(pid, &stat) || (stat.is_ending && stat.thread_count <= 1))
        return;
    proc_list(&tids, "/proc/%u/task", pid);
    /* A main thread that has exited stays listed, with no mappings. */
    if (stat.is_ending && tids.count > 1)
        memmove(tids.items, tids.items + 1, --tids.count * sizeof *tids.items);
    if (!tids.count)
        return;
    AUTO_FREE char *maps = proc_read("/proc/%u/maps", tids.items[0]);
    AUTO_FREE char *program = program_of(tids.items[0]);
    struct process *process = tasks_process(tasks, pid);
    if (process && process->path && program && !text_equal(process->path, program) && since_ns)
        tasks_apply(tasks, &(struct task_event){TASK_EXEC, since_ns, pid, pid, .name = stat.name});

    process = tasks_add_running(tasks, pid, tids.items[0], since_ns)->process;
    if (!*process->name) {
        const struct process *parent = tasks_process(tasks, stat.parent_pid);
        process->parent_pid = stat.parent_pid;
        process->parent_serial = parent && parent->serial < process->serial ? parent->serial : 0;
        memcpy(process->name, stat.name, sizeof process->name);
        thread_set_name(tasks_find(tasks, tids.items[0], UINT64_MAX), stat.name);
    }
    if (!process->path && program)
        process_set_path(process, program);
    read_threads(tasks, pid, &tids, since_ns);
    apply_maps(tasks, pid, tids.items[0], maps, since_ns);
}

void live_tasks_reread(struct tasks *tasks, uint64_t since_ns)
{
    ARRAY_EACH (slot, &tasks->threads.slots) {
        const struct thread *thread = slot->task;
        uint32_t pid = thread->process->pid;
        if (!thread->end_ns && tgkill((pid_t)pid, (pid_t)thread->tid, 0) != 0 && errno == ESRCH)
            tasks_apply(tasks, &(struct task_event){TASK_EXIT, monotonic_ns(), pid, thread->tid});
    }
    for (size_t i = 0; i < tasks->processes.slots.count; i++) {
        const struct process *process = tasks->processes.slots.items[i].task;
        if (process->live_threads)
            live_tasks_read(tasks, process->pid, since_ns);
    }
}
