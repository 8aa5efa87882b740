#include "record/readings/readings.h"

enum {
    FIRST_GAP_MS = 2,
    READINGS_PER_AGE = 8,
    CPU_PERCENT = 1,
    SAVED_CPU_MS = 30,
};

bool reading_timer_is_due(struct reading_timer *timer, struct session *session, uint64_t now_ns)
{
    if (!session->probes.is_on)
        return false;
    if (now_ns < timer->next_ns) {
        session_wake_at(session, timer->next_ns);
        return false;
    }
    timer->started_ns = timer->started_ns ? timer->started_ns : now_ns;
    cpu_budget_start(&timer->budget);
    return true;
}

void reading_timer_rest(struct reading_timer *timer, struct session *session, uint64_t now_ns)
{
    uint64_t gap_ns =
        MAX((now_ns - timer->started_ns) / READINGS_PER_AGE, FIRST_GAP_MS * NS_PER_MS);
    cpu_budget_stop(&timer->budget, now_ns, CPU_PERCENT, SAVED_CPU_MS);
    timer->next_ns = MAX(now_ns + MIN(gap_ns, timer->interval_ns), timer->budget.paid_ns);
    session_wake_at(session, timer->next_ns);
}

/* Kernel threads have no code, and neither has a launched program before its exec. */
bool readings_want(const struct session *session, const struct thread *thread)
{
    const struct process *process = thread->process;
    return !thread->end_ns && process->code.current.count && process->pid != (uint32_t)getpid() &&
           recording_wants(&session->recording, thread);
}

struct error *readings_prepare(struct session *session, const char *option)
{
    if (session->options->cgroup || session->options->cpus.count)
        return error_new(ERROR_USAGE,
                         "%s cannot keep to --cgroup or --cpu, since it follows whole threads; "
                         "choose processes with -p, or with -a --process",
                         option);
    /* Read on demand, they would hold up the first readings for tens of milliseconds. */
    struct sites *sites = &session->recording.sites;
    bool has_stacks = session->plan.sampled.count || session->plan.has_own_clock;
    if (has_stacks && session->plan.kernel_allowed && session->options->duration_ns &&
        !sites->kernel_names)
        sites_read_kernel_names(sites);
    return nullptr;
}
