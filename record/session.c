/* The loop of a session, and its end. */
#include "record/session.h"

#include "common/clock.h"

enum {
    /* Samples wait no longer than this. */
    DRAIN_MS = 250,
    SHORTEST_DRAIN_MS = 8,
    DRAINS_PER_DOUBLING = 4, /* of the time since gaps in stacks were last likely */
    /* A starting program maps its files in a burst: one wake-up serves for all of them. */
    TASK_BURST_MS = 2,
    ROOMY_TASK_RING_BYTES = 64 * KIB,
};

void session_wake_at(struct session *session, uint64_t time_ns)
{
    session->wake_ns = MIN(session->wake_ns, time_ns);
}

void session_watch(struct session *session, int fd)
{
    ARRAY_PUSH(&session->watched, {fd, POLLIN});
}

void session_switch(struct session *session, bool on)
{
    if (on == session->probes.is_on)
        return;
    probe_set_switch(&session->probes, on);
    session->has_resumed |= on;
    uint64_t now = monotonic_ns();
    COLLECTORS_WITH (switched, each, &session->options->collectors)
        each->type->switched(each->state, session, now);
}

static void poll_until(struct pollfd *fds, size_t count, uint64_t time_ns)
{
    struct timespec timeout =
        timespec_of_ns(MIN(minus_or_zero(time_ns, monotonic_ns()), NS_PER_SECOND));
    if (ppoll(fds, count, &timeout, nullptr) < 0)
        for (size_t i = 0; i < count; i++)
            fds[i].revents = 0;
}

/* Says whether a signal has come. A process attached to that has ended is dropped. */
static bool wait_for_work(struct session *session)
{
    const struct ring_set *rings = &session->probes.rings;
    size_t kept = session->watched.count;
    session_watch(session, session->signals.fd);
    ARRAY_EACH (fd, &session->root_fds)
        session_watch(session, *fd);
    bool skips_tasks = monotonic_ns() < session->quiet_tasks_until_ns;
    if (skips_tasks)
        session_wake_at(session, session->quiet_tasks_until_ns);
    for (int kind = 0; kind < (skips_tasks ? RING_TASKS : RING_KINDS); kind++)
        for (size_t i = 0; i < rings->cpu_count; i++)
            session_watch(session, rings->rings[kind][i].fd);
    poll_until(session->watched.items, session->watched.count, session->wake_ns);

    const struct pollfd *answers = &session->watched.items[kept];
    for (size_t i = session->root_fds.count; i--;) {
        if (!answers[1 + i].revents)
            continue;
        close(session->root_fds.items[i]);
        session->root_fds.items[i] = session->root_fds.items[--session->root_fds.count];
        if (!session->root_fds.count)
            session->ending = "the target ended";
    }
    session->watched.count = kept;
    return answers[0].revents;
}

static void dump_flight(struct session *session)
{
    AUTO_FREE char *path = nullptr;
    drain_rings(&session->drain);
    recording_prepare(&session->recording, session->drain.drained_to_ns, SPOOL_NEEDS_FILE);
    if (!warnings_take(session->warnings, spool_dump(&session->spool, monotonic_ns(), &path)))
        ARRAY_PUSH(&session->dumps, TAKE(path));
}

static void act_on_signal(struct session *session, int signal)
{
    const struct record_options *options = session->options;
    bool is_on = session->probes.is_on;
    if (signal == SIGCHLD) {
        launch_reap(&session->launch);
        if (launch_was_suspended(&session->launch)) { /* the shell sees only calrec */
            signals_suspend();
            session->signals.received_ns[SIGTSTP] = 0;
            kill(session->launch.pid, SIGCONT);
        }
    } else if (signal == SIGTSTP && !options->program) {
        signals_suspend();
    } else if (signal == options->resume_signal && !is_on && !session->ending) {
        session_switch(session, true);
    } else if (signal == options->dump_signal && !session->ending) {
        dump_flight(session);
    } else if (signal == options->pause_signal && !session->ending) {
        session->resume_ns = UINT64_MAX;
        session_switch(session, false);
    } else if (signal == options->pause_signal || signal == options->resume_signal ||
               signal == options->dump_signal) {
        return;
    } else if (options->program) {
        signals_pass_on(&session->signals, signal, monotonic_ns());
    } else if (signal_terminates(signal)) {
        session->ending = ENDING_DETACHED;
    }
}

static void serve_signals(struct session *session, bool has_signal)
{
    for (int signal; has_signal && (signal = signals_next(&session->signals, session->launch.pid));)
        act_on_signal(session, signal);
    if (launch_is_running(&session->launch))
        session_wake_at(session,
                        signals_deliver(&session->signals, session->launch.pid, monotonic_ns()));
}

static void follow_schedule(struct session *session, uint64_t now_ns)
{
    if (now_ns >= session->resume_ns) {
        session->resume_ns = UINT64_MAX;
        session_switch(session, true);
    }
    if (session->launch.has_ended)
        session->ending = "the program ended";
    else if (now_ns >= session->stop_ns && !session->ending)
        session->ending = ENDING_DETACHED;
    session_wake_at(session, MIN(session->resume_ns, session->stop_ns));
}

static struct error *advance_spool(struct session *session)
{
    enum spool_need need;
    TRY(destination_pump(&session->spool.destination));
    session->spool.is_paused = !session->probes.is_on;
    TRY(recording_advance(&session->recording, session->drain.drained_to_ns, &need));
    if (need == SPOOL_AT_MAX_SIZE) {
        session->ending = "stopped at --max-size";
        warnings_add(session->warnings, "recording has stopped at --max-size; the target runs on");
    } else if (need == SPOOL_AT_DISK_RESERVE) {
        session->ending = "stopped before the disk was full";
        warnings_add(session->warnings,
                     "recording has stopped, since the disk of %s is nearly full; the target runs "
                     "on. Free some space, or use --rotate with --keep",
                     session->spool.destination.current_path);
    }
    return nullptr;
}

/*
 * An untouched stack page cuts every stack until a drain has met it. A new thread may have such
 * gaps, and one often hides another, so after either the drains come soon, and then more rarely.
 */
static uint64_t drain_interval_ns(struct session *session, uint64_t now_ns)
{
    struct recording *recording = &session->recording;
    if (recording->tasks.has_new_stack || recording->stacks.has_filled_gap)
        session->gaps_likely_ns = now_ns;
    recording->tasks.has_new_stack = recording->stacks.has_filled_gap = false;
    uint64_t interval_ns = (now_ns - session->gaps_likely_ns) / DRAINS_PER_DOUBLING;
    return MIN(MAX(interval_ns, SHORTEST_DRAIN_MS * NS_PER_MS), DRAIN_MS * NS_PER_MS);
}

struct error *session_step(struct session *session)
{
    bool has_signal = wait_for_work(session);
    uint64_t task_events = session->drain.task_events;
    drain_rings(&session->drain);

    uint64_t now = monotonic_ns();
    session->wake_ns = now + drain_interval_ns(session, now);
    if (session->recording.tasks.ended.count) /* one that lives on is found when it is collected */
        session_wake_at(session, now + DRAIN_MS * NS_PER_MS / 2);
    if (session->drain.held.count)
        session_wake_at(session, now);
    if (session->drain.task_events != task_events &&
        session->probes.rings.sizes.tasks >= ROOMY_TASK_RING_BYTES)
        session->quiet_tasks_until_ns = now + TASK_BURST_MS * NS_PER_MS;
    serve_signals(session, has_signal);
    follow_schedule(session, now);
    COLLECTORS_WITH (tick, each, &session->options->collectors)
        TRY(each->type->tick(each->state, session, now));
    if (session->ending)
        return nullptr;
    TRY(advance_spool(session));
    session_wake_at(session, spool_next_due(&session->spool));
    return nullptr;
}

static void write_ending(struct session *session)
{
    const struct launch *launch = &session->launch;
    if (!launch->has_ended)
        spool_fact(&session->spool, FACT_ENDING, "%s",
                   session->ending ? session->ending : "calrec failed");
    else if (launch->signal)
        spool_fact(&session->spool, FACT_ENDING, "signal %d", launch->signal);
    else
        spool_fact(&session->spool, FACT_ENDING, "exit status %d", launch->status);
}

static void warn_if_empty(struct session *session)
{
    const struct record_options *options = session->options;
    bool takes_samples = session->plan.sampled.count || session->plan.has_own_clock;
    if ((options->delay_ns || options->starts_paused) && !session->has_resumed)
        warnings_add(
            session->warnings,
            "the run ended before measuring began; shorten --delay, or send the resume signal");
    else if (options->process_names && takes_samples && !session->recording.counts.samples)
        warnings_add(session->warnings,
                     "no process named %s was sampled; check --process against ps",
                     options->process_names);
}

static void warn_if_oversize(struct session *session)
{
    uint64_t limit = session->options->spool.max_bytes;
    if (limit && session->spool.destination.total_bytes > limit)
        warnings_add(session->warnings,
                     "the trace has passed --max-size, since its last counts are of use only "
                     "whole; for exact counts, choose fewer modules with --module-include");
}

struct error *session_end(struct session *session)
{
    session->ended_ns = monotonic_ns();
    bool was_on = session->probes.is_on;
    probe_set_switch(&session->probes, false);
    session->probes.is_on = was_on;
    drain_finally(&session->drain);
    COLLECTORS_WITH (finish, each, &session->options->collectors)
        each->type->finish(each->state, session, session->ended_ns);
    write_ending(session);
    warn_if_empty(session);
    struct error *error = recording_finish(&session->recording, session->ended_ns);
    warn_if_oversize(session);
    ARRAY_EACH (probe, &session->probes.probes)
        probe_close(*probe);
    return error;
}

void session_await_program(struct session *session)
{
    ring_set_deinit(&session->probes.rings);
    if (!session->ending)
        session->ending = "calrec failed";
    while (launch_is_running(&session->launch)) {
        struct pollfd signal_fd = {session->signals.fd, POLLIN};
        poll_until(&signal_fd, 1, TAKE_LEAVING(session->wake_ns, UINT64_MAX));
        serve_signals(session, signal_fd.revents);
    }
}
