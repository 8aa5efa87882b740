/* Counts and times each process's system calls, from the kernel's raw_syscalls tracepoints. */
#pragma once

#include "format/streams/usage.h"
#include "record/session.h"

struct syscall_event {
    uint64_t time_ns;
    uint32_t pid, tid;
    int32_t number;
    bool is_exit, has_failed;
};

struct syscall_tally {
    uint64_t number;
    uint64_t row[SYSCALLS_COLUMN_COUNT];
};

struct syscalls {
    struct session *session;
    /* A thread can enter a call on one CPU and leave it on another, so events wait to be sorted. */
    ARRAY(struct syscall_event) events;
    ARRAY(struct syscall_event) entered; /* each thread's present call */
    struct map entered_by_tid;
    ARRAY(struct syscall_tally) tallies;
    struct map tally_by_key;
    int trial_fd;
    uint32_t own_pid;
};

/* Adds the probes, or says why this user may not have them. */
[[nodiscard]] struct error *syscalls_prepare(struct syscalls *syscalls, struct session *session);
/* Every event before that time has been drained. */
void syscalls_tally(struct syscalls *syscalls, uint64_t before_ns);
/* For a pause, over which no call is timed. */
void syscalls_forget_entries(struct syscalls *syscalls);
void syscalls_write(struct syscalls *syscalls);
void syscalls_deinit(struct syscalls *syscalls);
