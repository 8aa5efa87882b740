/* Learns from /proc what the kernel sends no events for: the state before we looked, or after a
 * loss. */
#pragma once

#include "record/pipeline/tasks.h"

/* Adds a process's threads and mappings. Those that are new hold from `since_ns`. */
void live_tasks_read(struct tasks *tasks, uint32_t pid, uint64_t since_ns);
/* Brings every known process up to date. */
void live_tasks_reread(struct tasks *tasks, uint64_t since_ns);
