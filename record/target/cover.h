/* Opens a session's probes so that each thread of the target is measured exactly once. */
#pragma once

#include "record/session.h"

[[nodiscard]] struct error *cover_target(struct session *session);
/*
 * An exec that changes privileges strips a process of its events, which looks like its exit. If it
 * lives on, this attaches to it afresh or says why it cannot. `context` is the session.
 */
void cover_again_if_alive(void *context, const struct process *process, uint64_t end_ns);
/* Whether events may be opened on whole CPUs. */
bool cover_may_use_cpus(const struct session *session);
/* Whether it samples with a period, and would measure the same on whole CPUs. */
bool cover_can_move(const struct perf_event_attr *attr);
/* Moves the probes of such events from the threads to whole CPUs, where they run on. */
[[nodiscard]] struct error *cover_move_periods(struct session *session);
/* Also moves or drops the others that it can: each event on a thread slows each of its switches. */
[[nodiscard]] struct error *cover_leave_threads(struct session *session);
