/*
 * The target's processes and threads, by time. Events are applied in order of time, and ahead of
 * the samples; what has ended stays until tasks_collect.
 */
#pragma once

#include "record/pipeline/address_space.h"

enum {
    TASK_NAME_BYTES = 64
};

/* One program in one process: an exec makes another. */
struct process {
    uint64_t serial, parent_serial, start_ns;
    uint32_t pid, parent_pid;
    enum trace_origin origin;
    char name[TASK_NAME_BYTES];
    char *path;
    struct address_space code, data; /* `data` is filled only if the events report it */
    struct jit_code *jit;            /* nullptr until anonymous code is hit */
    size_t live_threads, threads;
    bool has_execed;
    struct trace_id id;
};

struct thread {
    uint64_t serial, start_ns;
    uint64_t end_ns; /* 0 while it lives */
    uint32_t tid;
    char name[TASK_NAME_BYTES];
    struct process *process;
    struct thread *earlier; /* with the same tid */
    struct map chosen_events;
    bool is_in_region;
    struct trace_id id;
};

/* The newest process of each pid, or thread of each tid. */
struct task_index {
    ARRAY(struct task_slot {
        uint32_t id;
        void *task;
    }) slots;
    struct map by_id;
};

struct tasks {
    struct modules modules;
    struct task_index processes, threads;
    ARRAY(struct thread *) ended;
    uint64_t serial, ended_count;
    uint64_t exec_count; /* after that of a launched program */
    bool has_new_stack;  /* a process has started another thread; for the owner to clear */
    bool tracks_data;
    /* The events cover more than the target: a process that no known one forked is not ours. */
    bool ignores_strangers;
    /* Optional: fills in a process whose start was not seen. */
    void (*discover)(struct tasks *tasks, uint32_t pid, uint64_t since_ns);
};

void tasks_apply(struct tasks *tasks, const struct task_event *event);
/* The thread that had this id at that time, or nullptr. */
struct thread *tasks_find(const struct tasks *tasks, uint32_t tid, uint64_t time_ns);
/* Also makes one whose start was not seen, unless it is a stranger to be ignored. */
struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time_ns);
/* The newest program of that pid, or nullptr. */
struct process *tasks_process(const struct tasks *tasks, uint32_t pid);
/* A thread known to be running now. It and its process are made if need be. */
struct thread *tasks_add_running(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time_ns);

/* Frees what ended before a time, after showing each such thread to `leaving`. */
void tasks_collect(struct tasks *tasks, uint64_t before_ns,
                   void (*leaving)(void *context, struct thread *thread), void *context);
void tasks_deinit(struct tasks *tasks);

void thread_set_name(struct thread *thread, const char *name);
void process_set_path(struct process *process, const char *path);
