/* Reading /proc. A process may vanish at any moment, so failure is an ordinary answer. */
#pragma once

#include "common/containers/array.h"

/* The whole file at a path, as text; nullptr if it cannot be read. The caller frees it. */
PRINTF_LIKE(1) char *proc_read(const char *format, ...);
/* The numbered entries of a folder, such as a process's threads, in place of what `ids` held. */
PRINTF_LIKE(2) void proc_list(u32_array *ids, const char *format, ...);
/* Appends the children of one thread. */
void proc_add_children(u32_array *pids, uint32_t pid, uint32_t tid);
/* In "Key:   value" lines, as of /proc/PID/status: the text after the key, or nullptr. */
const char *proc_field(const char *text, const char *key);
/* 0 where the text or the key is missing. */
uint64_t proc_number(const char *text, const char *key);
/* The last of a line of numbers: the innermost id of NSpid, the file-system id of Uid. */
uint64_t proc_last_number(const char *text, const char *key);

/* From /proc/PID/stat. Times and faults include those of children that were waited for. */
struct proc_stat {
    char name[64];
    bool is_ending;
    uint32_t parent_pid, thread_count;
    uint64_t minor_faults, major_faults, user_ns, system_ns;
    uint64_t start_ns; /* on CLOCK_BOOTTIME, to a hundredth of a second */
};

bool proc_stat_read(uint32_t pid, struct proc_stat *stat);
uint64_t proc_ticks_ns(uint64_t ticks);
