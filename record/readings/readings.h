/* What the collectors that read /proc on a timer share. */
#pragma once

#include "record/readings/cpu_budget.h"
#include "record/session.h"

/* Readings start close together, for short runs, and then keep to an interval and a cost. */
struct reading_timer {
    uint64_t interval_ns;
    uint64_t started_ns, next_ns;
    struct cpu_budget budget;
};

/* Whether a reading is due, in which case reading_timer_rest must follow it. */
bool reading_timer_is_due(struct reading_timer *timer, struct session *session, uint64_t now_ns);
void reading_timer_rest(struct reading_timer *timer, struct session *session, uint64_t now_ns);

/* Whether the thread is a live one of a program that is to be measured. */
bool readings_want(const struct session *session, const struct thread *thread);
/* For a collector's `prepare`. Refuses --cgroup and --cpu, which name no processes. */
[[nodiscard]] struct error *readings_prepare(struct session *session, const char *option);

/* The position in tasks->ended of the first thread that has ended since the call before. */
static inline size_t readings_first_newly_ended(const struct tasks *tasks, uint64_t *ended_count)
{
    uint64_t fresh = tasks->ended_count - TAKE_LEAVING(*ended_count, tasks->ended_count);
    return minus_or_zero(tasks->ended.count, fresh);
}

/* The kernel's counters of such a thread go on from the program before. */
static inline bool thread_began_by_exec(const struct thread *thread)
{
    return thread->process->origin == TRACE_ORIGIN_EXEC &&
           thread->start_ns == thread->process->start_ns;
}
