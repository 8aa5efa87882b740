/*
 * The cstack collector. A CPU clock samples the threads that run; those that are blocked are looked
 * at through /proc, on a timer. Nothing is recorded at a context switch.
 */
#include "record/session.h"

#include "common/clock.h"
#include "record/readings/readings.h"
#include "record/target/cover.h"
#include "record/waits/deadlock.h"
#include "record/waits/pace.h"
#include "record/waits/rows.h"

#include <inttypes.h>

enum {
    DEFAULT_INTERVAL_MS = 10,
    SHORTEST_INTERVAL_US = 100,
    SAMPLES_PER_INTERVAL = 4,
    SHORTEST_SAMPLE_PERIOD_US = 250,
    MS_BETWEEN_DRAINS = 2,
    FREQUENT_SWITCHES_PER_CPU_MS = 2,
    MS_BETWEEN_DEADLOCK_SEARCHES = 100,
    SNAPSHOT_PATIENCE_MS = 250,
};

struct cstack {
    struct session *session;
    struct watches watches;
    struct wall_rows rows;
    struct pace pace;
    struct probe *clock;
    uint64_t arrivals_since_ns;
    uint64_t newest_serial, ended_count; /* of the tasks that have been taken in */
    uint64_t on_since_ns, deadlock_search_ns;
    bool is_on, is_snapshot, has_warned;
};

static bool is_wanted(const void *, const struct session *session)
{
    return plan_has(&session->plan, CSTACK_NAME);
}

/* The whole system has kernel threads, which have no stack that we can read, and calrec itself. */
static bool is_ours(const struct cstack *cstack, const struct thread *thread)
{
    const struct process *process = thread->process;
    return cstack->session->options->scope != SCOPE_SYSTEM ||
           ((process->code.current.count || process->origin == TRACE_ORIGIN_EXEC) &&
            process->pid != (uint32_t)getpid());
}

static void end_watch(struct cstack *cstack, struct watch *watch, struct thread *thread)
{
    if (!watch || watch->has_ended)
        return;
    watch->has_ended = true;
    glance_close(&watch->glance);
    if (!watch->is_counted)
        return;
    watch->trace_thread = recording_thread(cstack->watches.recording, thread);
    watch->ledger.was_looked_at |= thread->process->has_execed; /* it was running to do that */
    ledger_close(&watch->ledger, thread->end_ns, cstack->rows.sample_period_ns);
}

/* A new thread's counters start at 0. After an exec they go on from the program before. */
static void begin_at_birth(struct cstack *cstack, struct watch *watch, struct thread *thread,
                           const struct watch *before)
{
    const struct ledger fresh = {}, *from = before ? &before->ledger : &fresh;
    ledger_begin(&watch->ledger, thread->start_ns, from->counters, from->switches);
    watch->begun_ns = thread->start_ns;
    watch->due_ns = pace_first_look(&cstack->pace, thread->start_ns);
    watch->is_counted = true;
}

static struct watch *watch_of(struct cstack *cstack, struct thread *thread)
{
    struct watches *watches = &cstack->watches;
    struct watch *watch = watches_find(watches, thread->serial), *before = nullptr;
    if (watch || thread->serial <= cstack->newest_serial || !is_ours(cstack, thread))
        return watch;
    bool is_exec = thread_began_by_exec(thread);
    if (is_exec && thread->earlier && thread->earlier->end_ns == thread->start_ns) {
        before = watch_of(cstack, thread->earlier);
        end_watch(cstack, before, thread->earlier);
    }
    watch = watches_add(watches, thread);
    for (int state = 0; state < WALL_STATES; state++)
        watch->unsampled_ns[state] = hash_u64(thread->serial) % cstack->rows.stream.period;
    if (!cstack->is_on || !recording_wants(watches->recording, thread))
        return watch;
    bool is_known = !is_exec || (before && before->is_counted);
    if (thread->start_ns >= cstack->on_since_ns && is_known)
        begin_at_birth(cstack, watch, thread, before);
    else
        watch_begin(watches, watch, monotonic_ns());
    return watch;
}

static void follow_tasks(struct cstack *cstack)
{
    struct tasks *tasks = &cstack->watches.recording->tasks;
    for (size_t i = readings_first_newly_ended(tasks, &cstack->ended_count); i < tasks->ended.count;
         i++)
        end_watch(cstack, watch_of(cstack, tasks->ended.items[i]), tasks->ended.items[i]);
    for (size_t i = 0; tasks->serial != cstack->newest_serial && i < tasks->threads.slots.count;
         i++)
        watch_of(cstack, tasks->threads.slots.items[i].task);
    cstack->newest_serial = tasks->serial;
}

static void take_sample(void *context, const struct perf_event_header *record,
                        const struct sample *sample)
{
    struct cstack *cstack = context;
    struct recording *recording = cstack->watches.recording;
    if (record->type != PERF_RECORD_SAMPLE || !sample->pid || !cstack->is_on)
        return;
    struct thread *thread =
        tasks_thread(&recording->tasks, sample->pid, sample->tid, sample->time_ns);
    struct watch *watch = thread ? watch_of(cstack, thread) : nullptr;
    if (!watch || !watch->is_counted)
        return;
    struct site_view view = sites_view(&recording->sites, thread, sample->time_ns);
    uint32_t stack = stacks_of_sample(&recording->stacks, &view, sample);
    if (stack)
        ARRAY_PUSH(&watch->ledger.samples, {sample->time_ns, stack, sample->cpu});
}

/* --process and user regions let a thread in and out as it goes. */
static void visit(struct cstack *cstack, struct watch *watch)
{
    struct watches *watches = &cstack->watches;
    struct thread *thread = watch_thread(watches, watch);
    if (!thread) {
        watch->has_ended = true;
        watch->is_counted = false;
        return;
    }
    bool is_let_in = recording_wants(watches->recording, thread);
    if (is_let_in && !watch->is_counted && !thread->end_ns)
        watch_begin(watches, watch, monotonic_ns());
    if (watch->is_counted)
        watch_look(watches, watch);
    if (watch->is_counted && !is_let_in) {
        wall_rows_settle(&cstack->rows, watch);
        watch->is_counted = false;
    }
}

/* Draining can add watches. It must not happen inside a checkpoint. */
static void look_around(struct cstack *cstack, uint64_t due_ns, bool may_drain)
{
    uint64_t now = monotonic_ns(), drained_ns = now;
    for (size_t i = 0; i < cstack->watches.all.count; i++) {
        struct watch *watch = cstack->watches.all.items[i];
        if (watch->has_ended)
            continue;
        if (watch->due_ns <= due_ns) {
            visit(cstack, watch);
            now = monotonic_ns();
            pace_schedule(&cstack->pace, watch, now);
        }
        pace_count(&cstack->pace, watch);
        if (may_drain && now - drained_ns > MS_BETWEEN_DRAINS * NS_PER_MS) {
            drain_rings(&cstack->session->drain);
            drained_ns = now = monotonic_ns();
        }
    }
}

static void look_at_all(struct cstack *cstack, bool may_drain)
{
    follow_tasks(cstack);
    pace_begin_round(&cstack->pace, monotonic_ns());
    look_around(cstack, UINT64_MAX, may_drain);
    pace_end_round(&cstack->pace);
}

/* Going through many threads takes a while. Their accounts still open and close together. */
static void begin(struct cstack *cstack, uint64_t now_ns)
{
    follow_tasks(cstack);
    cstack->is_on = true;
    cstack->on_since_ns = now_ns;
    cstack->pace.next_ns = 0;
    ARRAY_EACH (watch, &cstack->watches.all) {
        struct thread *thread = watch_thread(&cstack->watches, *watch);
        if (thread && !thread->end_ns && recording_wants(cstack->watches.recording, thread))
            watch_begin(&cstack->watches, *watch, MAX(now_ns, thread->start_ns));
    }
}

static void stop(struct cstack *cstack, uint64_t now_ns)
{
    look_at_all(cstack, false);
    deadlocks_write(&cstack->watches, false);
    ARRAY_EACH (watch, &cstack->watches.all) {
        struct ledger *ledger = &(*watch)->ledger;
        ledger->looked_ns = MAX(MIN(ledger->looked_ns, now_ns), ledger->settled_ns);
    }
    wall_rows_settle_all(&cstack->rows, true);
    ARRAY_EACH (watch, &cstack->watches.all)
        (*watch)->is_counted = false;
    cstack->is_on = false;
}

/* A thread that runs has a stack only once the CPU clock has sampled it. */
static void take_snapshot(struct cstack *cstack)
{
    look_at_all(cstack, true);
    uint64_t until_ns = monotonic_ns() + SNAPSHOT_PATIENCE_MS * NS_PER_MS;
    for (bool is_whole = false; !is_whole && monotonic_ns() < until_ns;) {
        nanosleep(&(struct timespec){0, NS_PER_MS}, nullptr);
        drain_rings(&cstack->session->drain);
        follow_tasks(cstack);
        is_whole = true;
        ARRAY_EACH (entry, &cstack->watches.all) {
            struct watch *watch = *entry;
            if (!watch->is_counted || watch->has_ended || watch->ledger.is_blocked ||
                watch->ledger.samples.count)
                continue;
            watch_look(&cstack->watches, watch);
            is_whole = false;
        }
    }
    deadlocks_write(&cstack->watches, false);
    wall_rows_snapshot(&cstack->rows);
    cstack->is_on = false;
}

/* -F is ours unless another measurement samples. */
static uint64_t sample_period_ns(const struct session *session, uint64_t interval_ns)
{
    uint64_t shortest_ns = SHORTEST_SAMPLE_PERIOD_US * NS_PER_US;
    if (!session->plan.sampled.count && session->options->plan.frequency)
        return MAX(NS_PER_SECOND / session->options->plan.frequency, shortest_ns);
    /* Not a round number, so that it does not fall into step with the program's timers. */
    return MAX(interval_ns / SAMPLES_PER_INTERVAL, shortest_ns) * 1013 / 1000;
}

static struct error *prepare(void *state, struct session *session)
{
    struct cstack *cstack = state;
    const struct plan *plan = &session->plan;
    TRY(readings_prepare(session, CSTACK_NAME));
    if (plan->interval_ns && plan->interval_ns < SHORTEST_INTERVAL_US * NS_PER_US)
        return error_new(ERROR_USAGE, "-s: cstack cannot look that often; give %dus or more",
                         SHORTEST_INTERVAL_US);
    TRY(glance_check_kernel(CSTACK_NAME));
    uint64_t interval_ns = plan->interval_ns ? plan->interval_ns : DEFAULT_INTERVAL_MS * NS_PER_MS;
    uint64_t period_ns = sample_period_ns(session, interval_ns);
    *cstack = (struct cstack){
        .session = session,
        .watches = {&session->recording},
        .rows = {.watches = &cstack->watches,
                 .stream = {CSTACK_NAME, CSTACK_NAME, CSTACK_EVENT, TRACE_UNIT_NANOSECONDS,
                            interval_ns, CSTACK_EXTRA_COLUMNS},
                 .sample_period_ns = period_ns,
                 .samples_kernel = plan->kernel_allowed},
        .pace = pace_of(interval_ns, plan->interval_ns),
        .is_snapshot = !session->options->duration_ns,
    };
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = period_ns,
                                   .exclude_kernel = !plan->kernel_allowed,
                                   .exclude_hv = 1,
                                   .exclude_idle = 1};
    session_ask_for_stacks(session, &attr);
    cstack->clock = session_add_probe(session, "cstack's CPU clock", PROBE_SAMPLES, &attr);
    cstack->clock->take = take_sample;
    cstack->clock->context = cstack;
    recording_stream(&session->recording, &cstack->rows.stream);
    return nullptr;
}

static struct error *start(void *state, struct session *session)
{
    struct cstack *cstack = state;
    uint64_t now_ns = monotonic_ns();
    cstack->watches.spare_descriptors = glance_spare_descriptors() / 2;
    if (session->probes.is_on)
        begin(cstack, now_ns);
    return nullptr;
}

/* A thread's own clock sets and cancels a timer at each switch. A CPU's clock runs on. */
static struct error *spare_frequent_switches(struct cstack *cstack, uint64_t now_ns)
{
    struct session *session = cstack->session;
    uint64_t span_ms = (now_ns - TAKE_LEAVING(cstack->arrivals_since_ns, now_ns)) / NS_PER_MS;
    if (TAKE_LEAVING(cstack->watches.arrivals, 0) <=
            span_ms * FREQUENT_SWITCHES_PER_CPU_MS * session->probes.cpus.count ||
        cstack->clock->is_cpu_wide || session->options->own_threads_only || session->ending ||
        !cover_may_use_cpus(session))
        return nullptr;
    spool_note(&session->spool, "cstack-cpu-wide",
               "The target switches threads very often, so its running stacks were picked from "
               "whole-CPU events.");
    return cover_leave_threads(session);
}

static struct error *tick(void *state, struct session *session, uint64_t now_ns)
{
    struct cstack *cstack = state;
    size_t known = cstack->watches.all.count;
    follow_tasks(cstack);
    if (!cstack->is_on)
        return nullptr;
    if (cstack->is_snapshot) {
        take_snapshot(cstack);
        return nullptr;
    }
    if (cstack->watches.all.count != known)
        pace_ask_by(&cstack->pace, pace_first_look(&cstack->pace, now_ns));
    if (now_ns >= cstack->pace.next_ns) {
        pace_begin_round(&cstack->pace, now_ns);
        look_around(cstack, now_ns, true);
        pace_end_round(&cstack->pace);
        follow_tasks(cstack);
    }
    /* A program that hangs may be killed before the next checkpoint. */
    if (now_ns >= cstack->deadlock_search_ns) {
        cstack->deadlock_search_ns = now_ns + MS_BETWEEN_DEADLOCK_SEARCHES * NS_PER_MS;
        deadlocks_write(&cstack->watches, true);
        TRY(spare_frequent_switches(cstack, now_ns));
    }
    session_wake_at(session, cstack->pace.next_ns);
    return nullptr;
}

static void switched(void *state, struct session *session, uint64_t now_ns)
{
    struct cstack *cstack = state;
    if (session->probes.is_on) {
        begin(cstack, now_ns);
    } else if (cstack->is_on) {
        drain_rings(&session->drain);
        stop(cstack, now_ns);
    }
}

static void explain_gaps(struct cstack *cstack, struct session *session)
{
    static const char forbidden[] =
        "the stacks of blocked threads in process %u may not be read; run calrec as root, give it "
        "CAP_SYS_PTRACE, or let it start the program (see kernel.yama.ptrace_scope)";
    uint32_t pid = TAKE_LEAVING(cstack->watches.forbidden_pid, 0);
    if (pid && !cstack->has_warned) {
        cstack->has_warned = true;
        warnings_add(session->warnings, forbidden, pid);
        spool_note(&session->spool, "cstack-forbidden",
                   "Some blocked time has no stack: calrec needed root or CAP_SYS_PTRACE to read "
                   "it.");
    }
    uint64_t gap_ms = pace_news_of_gap(&cstack->pace) / NS_PER_MS;
    if (gap_ms)
        spool_note(&session->spool, "cstack-pace",
                   "To bound calrec's cost, some of the many threads were looked at only every "
                   "%" PRIu64 " ms. Each thread's totals are not affected.",
                   gap_ms);
}

static void before_segment_end(void *state, struct session *, [[maybe_unused]] bool ends_file)
{
    struct cstack *cstack = state;
    if (cstack->is_on && !cstack->is_snapshot)
        look_at_all(cstack, true);
}

static void checkpoint(void *state, struct session *session, bool ends_segment)
{
    struct cstack *cstack = state;
    follow_tasks(cstack);
    if (cstack->is_on && !cstack->is_snapshot) {
        deadlocks_write(&cstack->watches, false);
        wall_rows_settle_all(&cstack->rows, ends_segment);
    }
    watches_sweep(&cstack->watches);
    recording_stream(&session->recording, &cstack->rows.stream);
    explain_gaps(cstack, session);
}

static void finish(void *state, struct session *, uint64_t now_ns)
{
    struct cstack *cstack = state;
    if (cstack->is_on)
        stop(cstack, now_ns);
}

static void deinit(void *state)
{
    watches_deinit(&((struct cstack *)state)->watches);
}

static const struct collector cstack_collector = {
    .state_size = sizeof(struct cstack),
    .is_wanted = is_wanted,
    .prepare = prepare,
    .start = start,
    .tick = tick,
    .switched = switched,
    .finish = finish,
    .before_segment_end = before_segment_end,
    .checkpoint = checkpoint,
    .deinit = deinit,
};
REGISTER(collectors, cstack_collector);
