#include "record/pipeline/tasks.h"

#include "common/text/text.h"
#include "record/pipeline/code/jit_code.h"

enum {
    KERNEL_NAME_BYTES = 15
};

static void *index_get(const struct task_index *index, uint32_t id)
{
    uint32_t position = map_get(&index->by_id, id);
    return position ? index->slots.items[position - 1].task : nullptr;
}

static void index_put(struct task_index *index, uint32_t id, void *task)
{
    uint32_t *position = map_entry(&index->by_id, id);
    if (!*position) {
        ARRAY_PUSH(&index->slots, {id});
        *position = index->slots.count;
    }
    index->slots.items[*position - 1].task = task;
}

static void index_remove(struct task_index *index, uint32_t id)
{
    uint32_t position = map_get(&index->by_id, id);
    struct task_slot last = index->slots.items[--index->slots.count];
    index->slots.items[position - 1] = last;
    map_put(&index->by_id, last.id, position);
    map_remove(&index->by_id, id);
}

struct process *tasks_process(const struct tasks *tasks, uint32_t pid)
{
    return index_get(&tasks->processes, pid);
}

static struct process *live_process(const struct tasks *tasks, uint32_t pid)
{
    struct process *process = tasks_process(tasks, pid);
    return process && process->live_threads ? process : nullptr;
}

static struct thread *live_thread(const struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    struct thread *thread = index_get(&tasks->threads, tid);
    return thread && !thread->end_ns && thread->process->pid == pid ? thread : nullptr;
}

void thread_set_name(struct thread *thread, const char *name)
{
    snprintf(thread->name, sizeof thread->name, "%s", name);
    thread->id = (struct trace_id){};
    if (!*thread->process->name)
        memcpy(thread->process->name, thread->name, sizeof thread->name);
}

/* The kernel's name is the one that users typed (a script, a link), but it is cut short. */
void process_set_path(struct process *process, const char *path)
{
    free(process->path);
    process->path = text_copy(path);
    if (strlen(process->name) == KERNEL_NAME_BYTES &&
        text_starts_with(basename(path), process->name))
        snprintf(process->name, sizeof process->name, "%s", basename(path));
}

static void end_thread(struct tasks *tasks, struct thread *thread, uint64_t time_ns)
{
    if (!thread || thread->end_ns)
        return;
    thread->end_ns = MAX(time_ns, 1);
    thread->process->live_threads--;
    tasks->ended_count++;
    ARRAY_PUSH(&tasks->ended, thread);
}

static struct thread *add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
                                 uint64_t time_ns)
{
    struct thread *thread = NEW(struct thread);
    *thread = (struct thread){.serial = ++tasks->serial,
                              .start_ns = time_ns,
                              .tid = tid,
                              .process = process,
                              .earlier = index_get(&tasks->threads, tid)};
    memcpy(thread->name, process->name, sizeof thread->name);
    end_thread(tasks, thread->earlier, time_ns);
    index_put(&tasks->threads, tid, thread);
    process->live_threads++;
    process->threads++;
    return thread;
}

static struct process *add_process(struct tasks *tasks, uint32_t pid, uint64_t parent_serial,
                                   enum trace_origin origin, uint64_t time_ns)
{
    struct process *process = NEW(struct process);
    *process = (struct process){++tasks->serial, parent_serial, time_ns, pid, .origin = origin};
    index_put(&tasks->processes, pid, process);
    return process;
}

struct thread *tasks_add_running(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
    struct thread *thread = live_thread(tasks, pid, tid);
    if (thread)
        return thread;
    struct process *process = live_process(tasks, pid);
    if (!process)
        process = add_process(tasks, pid, 0, TRACE_ORIGIN_ATTACH, time_ns);
    return add_thread(tasks, process, tid, time_ns);
}

struct thread *tasks_find(const struct tasks *tasks, uint32_t tid, uint64_t time_ns)
{
    struct thread *thread = index_get(&tasks->threads, tid);
    while (thread && thread->earlier && thread->start_ns > time_ns)
        thread = thread->earlier;
    return thread;
}

static struct thread *meet(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
    if (!live_process(tasks, pid)) {
        if (tasks->ignores_strangers)
            return nullptr;
        if (tasks->discover)
            tasks->discover(tasks, pid, 0);
    }
    return tasks_add_running(tasks, pid, tid, time_ns);
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
    struct thread *thread = tasks_find(tasks, tid, time_ns);
    return thread && thread->process->pid == pid ? thread : meet(tasks, pid, tid, time_ns);
}

/* An event can come twice, or after /proc has told of it, so applying one again changes nothing. */
static void apply_fork(struct tasks *tasks, const struct task_event *event)
{
    if (live_thread(tasks, event->pid, event->tid))
        return;
    struct thread *parent =
        tasks_thread(tasks, event->parent_pid, event->parent_tid, event->time_ns);
    if (!parent || live_thread(tasks, event->pid, event->tid))
        return;
    struct process *process = parent->process;
    if (event->pid != event->parent_pid) {
        process = add_process(tasks, event->pid, parent->process->serial, TRACE_ORIGIN_FORK,
                              event->time_ns);
        process->parent_pid = event->parent_pid;
        memcpy(process->name, parent->process->name, sizeof process->name);
        process->path = parent->process->path ? text_copy(parent->process->path) : nullptr;
        address_space_copy(&process->code, &parent->process->code);
        address_space_copy(&process->data, &parent->process->data);
    }
    tasks->has_new_stack |= process == parent->process;
    struct thread *thread = add_thread(tasks, process, event->tid, event->time_ns);
    thread_set_name(thread, parent->name);
}

static void end_process(struct tasks *tasks, struct process *process, uint64_t time_ns)
{
    end_thread(tasks, live_thread(tasks, process->pid, process->pid), time_ns);
    /* A thread that execs takes the main thread's id, and its own id gets no exit. */
    for (size_t i = 0; process->live_threads && i < tasks->threads.slots.count; i++) {
        struct thread *thread = tasks->threads.slots.items[i].task;
        if (thread->process == process)
            end_thread(tasks, thread, time_ns);
    }
}

static void apply_exec(struct tasks *tasks, const struct task_event *event)
{
    struct process *before = live_process(tasks, event->pid);
    if (!before && tasks->ignores_strangers)
        return;
    /* Nothing has run in it yet: calrec's own child, or this exec told a second time. */
    if (before && !before->code.current.count && before->origin != TRACE_ORIGIN_FORK) {
        *before->name = '\0';
        thread_set_name(tasks_add_running(tasks, event->pid, event->tid, event->time_ns),
                        event->name);
        return;
    }
    struct process *process = add_process(tasks, event->pid, before ? before->serial : 0,
                                          TRACE_ORIGIN_EXEC, event->time_ns);
    tasks->exec_count++;
    if (before) {
        before->has_execed = true;
        process->parent_pid = before->parent_pid;
        end_process(tasks, before, event->time_ns);
    }
    thread_set_name(add_thread(tasks, process, event->tid, event->time_ns), event->name);
}

static void apply_map(struct tasks *tasks, const struct task_event *event)
{
    struct thread *thread = tasks_thread(tasks, event->pid, event->tid, event->time_ns);
    if (!thread || (!event->is_code && !tasks->tracks_data))
        return;
    struct process *process = thread->process;
    struct module *module = modules_acquire(&tasks->modules, event, process->parent_pid);
    /* An exec maps the program before anything else. */
    if (!process->path && module && event->is_code && *module->path == '/')
        process_set_path(process, module->path);
    address_space_add(event->is_code ? &process->code : &process->data,
                      (struct mapping){event->start, event->start + event->size,
                                       module_bias(module, event), event->time_ns,
                                       .module = module});
}

void tasks_apply(struct tasks *tasks, const struct task_event *event)
{
    struct thread *thread;
    switch (event->kind) {
    case TASK_FORK:
        apply_fork(tasks, event);
        break;
    case TASK_EXEC:
        apply_exec(tasks, event);
        break;
    case TASK_RENAME:
        if ((thread = tasks_thread(tasks, event->pid, event->tid, event->time_ns)))
            thread_set_name(thread, event->name);
        break;
    case TASK_EXIT:
        end_thread(tasks, live_thread(tasks, event->pid, event->tid), event->time_ns);
        break;
    case TASK_MAP:
        apply_map(tasks, event);
        break;
    }
}

static void process_destroy(struct tasks *tasks, struct process *process)
{
    if (tasks_process(tasks, process->pid) == process)
        index_remove(&tasks->processes, process->pid);
    address_space_deinit(&process->code);
    address_space_deinit(&process->data);
    jit_code_destroy(process->jit);
    free(process->path);
    free(process);
}

static void thread_destroy(struct tasks *tasks, struct thread *thread)
{
    struct thread *later = index_get(&tasks->threads, thread->tid);
    if (later != thread) {
        while (later->earlier != thread)
            later = later->earlier;
        later->earlier = thread->earlier;
    } else if (thread->earlier) {
        index_put(&tasks->threads, thread->tid, thread->earlier);
    } else {
        index_remove(&tasks->threads, thread->tid);
    }
    if (--thread->process->threads == 0)
        process_destroy(tasks, thread->process);
    map_deinit(&thread->chosen_events);
    free(thread);
}

void tasks_collect(struct tasks *tasks, uint64_t before_ns,
                   void (*leaving)(void *context, struct thread *thread), void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < tasks->ended.count; i++) {
        struct thread *thread = tasks->ended.items[i];
        if (thread->end_ns > before_ns) {
            tasks->ended.items[kept++] = thread;
            continue;
        }
        if (leaving)
            leaving(context, thread);
        thread_destroy(tasks, thread);
    }
    tasks->ended.count = kept;
    ARRAY_EACH (slot, &tasks->processes.slots) {
        struct process *process = slot->task;
        address_space_forget(&process->code, before_ns);
        address_space_forget(&process->data, before_ns);
    }
    modules_collect(&tasks->modules, before_ns);
}

void tasks_deinit(struct tasks *tasks)
{
    ARRAY_EACH (slot, &tasks->threads.slots)
        end_thread(tasks, slot->task, 1);
    tasks_collect(tasks, UINT64_MAX, nullptr, nullptr);
    modules_deinit(&tasks->modules);
    free(tasks->ended.items);
    free(tasks->processes.slots.items);
    free(tasks->threads.slots.items);
    map_deinit(&tasks->processes.by_id);
    map_deinit(&tasks->threads.by_id);
    *tasks = (struct tasks){};
}
