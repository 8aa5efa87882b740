#include "record/usage/activity.h"

#include "common/clock.h"
#include "common/proc.h"

static struct thread_activity *find(const struct activity *activity, const struct thread *thread)
{
    uint32_t position = thread ? map_get(&activity->positions, thread->serial) : 0;
    return position ? &activity->threads.items[position - 1] : nullptr;
}

static void read_thread(struct activity *activity, struct thread_activity *seen, bool counts)
{
    struct sched_counters now;
    uint64_t io[IO_USAGE_AMOUNTS], now_ns = monotonic_ns(), span = now_ns - seen->read_ns;
    if (!glance_counters(&seen->glance, &now))
        return;
    uint64_t run = minus_or_zero(now.run_ns, seen->counters.run_ns);
    uint64_t ready = minus_or_zero(now.ready_ns, seen->counters.ready_ns);
    bool has_io =
        activity->has_io && (run || !counts) &&
        io_parse(proc_read("/proc/%u/task/%u/io", seen->glance.pid, seen->glance.tid), io);
    for (size_t i = 0; has_io && counts && i < IO_USAGE_AMOUNTS; i++) {
        seen->owed_io[i] += minus_or_zero(io[i], seen->io[i]);
        activity->io_so_far.of[i] += minus_or_zero(io[i], seen->io[i]);
    }
    if (has_io)
        memcpy(seen->io, io, sizeof io);
    seen->counters = now;
    seen->read_ns = now_ns;
    if (!counts)
        return;
    seen->owed_ns += span;
    seen->owed_run_ns += run;
    seen->owed_ready_ns += ready;
    seen->run_share = (double)run / (double)MAX(span, run + ready + 1);
    seen->ready_share = (double)ready / (double)MAX(span, run + ready + 1);
}

static struct thread_activity *meet(struct activity *activity, const struct thread *thread)
{
    struct thread_activity seen = {
        thread->serial, thread->start_ns,
        glance_at(thread->process->pid, thread->tid, &activity->spare_descriptors), .run_share = 1};
    bool is_exec = thread_began_by_exec(thread);
    /* The counters go on through an exec, but of several threads any one may have made it. */
    bool goes_on = is_exec && thread->earlier && thread->earlier->process->threads == 1;
    const struct thread_activity *before = goes_on ? find(activity, thread->earlier) : nullptr;
    if (before) {
        seen.counters = before->counters;
        memcpy(seen.io, before->io, sizeof seen.io);
    } else if (thread->start_ns < activity->on_since_ns || is_exec) {
        seen.read_ns = monotonic_ns();
        read_thread(activity, &seen, false);
    }
    if (!activity->first_process)
        activity->first_process = thread->process->serial;
    activity->has_other_processes |= thread->process->serial != activity->first_process;
    ARRAY_PUSH(&activity->threads, seen);
    map_put(&activity->positions, thread->serial, activity->threads.count);
    return &ARRAY_LAST(&activity->threads);
}

static void close_account(struct activity *activity, struct session *session, struct thread *thread)
{
    struct thread_activity *seen = find(activity, thread);
    if (!seen &&
        (thread->start_ns < activity->on_since_ns || !recording_wants(&session->recording, thread)))
        return;
    seen = seen ? seen : meet(activity, thread);
    uint64_t tail = minus_or_zero(thread->end_ns, seen->read_ns);
    uint64_t run = (uint64_t)((double)tail * seen->run_share);
    seen->owed_ns += tail;
    seen->owed_run_ns += run;
    seen->counters.run_ns += run;
    seen->owed_ready_ns += (uint64_t)((double)tail * seen->ready_share);
    seen->trace_thread = recording_thread(&session->recording, thread);
    seen->has_ended = true;
    glance_close(&seen->glance);
    if (thread->process->has_execed) {
        struct thread *next = tasks_find(&session->recording.tasks, thread->tid, thread->end_ns);
        if (next && next->earlier == thread && !find(activity, next))
            meet(activity, next);
    }
}

void activity_follow(struct activity *activity, struct session *session)
{
    const struct tasks *tasks = &session->recording.tasks;
    size_t first = readings_first_newly_ended(tasks, &activity->ended_count);
    for (size_t i = first; activity->on_since_ns && i < tasks->ended.count; i++)
        close_account(activity, session, tasks->ended.items[i]);
    if (activity->follows_totals)
        io_totals_follow(&activity->totals, session);
}

void activity_read(struct activity *activity, struct session *session)
{
    activity_follow(activity, session);
    struct io_figures totals = {};
    if (activity->follows_totals) /* first, so that they hold nothing that a thread will get */
        totals = io_totals_read(&activity->totals, session);
    ARRAY_EACH (slot, &session->recording.tasks.threads.slots) {
        struct thread *thread = slot->task;
        struct thread_activity *seen = find(activity, thread);
        bool is_let_in = readings_want(session, thread);
        if (thread->end_ns || (!seen && !is_let_in))
            continue;
        seen = seen ? seen : meet(activity, thread);
        read_thread(activity, seen, is_let_in || !thread->process->code.current.count);
        seen->trace_thread = recording_thread(&session->recording, thread);
    }
    for (size_t i = 0; activity->follows_totals && i < IO_USAGE_AMOUNTS; i++) {
        /* What seemed missed may since have been read from a thread that was then too new. */
        int64_t missed = MAX((int64_t)(totals.of[i] - activity->io_so_far.of[i]),
                             -(int64_t)activity->missed_io[i]);
        activity->missed_io[i] += missed;
        activity->io_so_far.of[i] += missed;
    }
}

void activity_begin(struct activity *activity, struct session *session)
{
    activity_follow(activity, session);
    activity_deinit(activity);
    activity->spare_descriptors = glance_spare_descriptors() / 4;
    activity->on_since_ns = monotonic_ns();
    ARRAY_EACH (slot, &session->recording.tasks.threads.slots) {
        struct thread *thread = slot->task;
        if (readings_want(session, thread) || thread->process->origin == TRACE_ORIGIN_LAUNCH)
            meet(activity, thread);
    }
    activity->follows_totals = activity->has_io && session->options->scope != SCOPE_SYSTEM &&
                               !session->recording.process_names &&
                               !session->recording.needs_regions;
    if (!activity->follows_totals ||
        io_totals_begin(&activity->totals, session, &activity->io_so_far))
        return;
    activity->follows_totals = false;
    spool_note(&session->spool, "io",
               "I/O after a thread's last reading is left out: the target had an ended child when "
               "measuring began, whose figures only root may read.");
}

/* The counters lag, so what does not fit in the time that has passed stays owed. */
static void write_thread(struct activity *activity, struct spool *spool,
                         struct thread_activity *seen)
{
    uint64_t span = TAKE_LEAVING(seen->owed_ns, 0), run = MIN(seen->owed_run_ns, span);
    uint64_t ready = MIN(seen->owed_ready_ns, span - run), amounts = 0;
    seen->owed_run_ns -= run;
    seen->owed_ready_ns -= ready;
    if (activity->has_run_status && span)
        spool_record(spool, TRACE_RUN_STATUS,
                     (uint64_t[]){seen->trace_thread, run, ready, span - run - ready});
    uint64_t row[IO_USAGE_FIRST_AMOUNT + IO_USAGE_AMOUNTS] = {seen->trace_thread};
    for (size_t i = 0; i < IO_USAGE_AMOUNTS; i++)
        amounts |= row[IO_USAGE_FIRST_AMOUNT + i] = TAKE_LEAVING(seen->owed_io[i], 0);
    if (activity->has_io && (amounts || seen->glance.pid == seen->glance.tid))
        spool_record(spool, TRACE_IO_USAGE, row);
    spool_remember(spool, &activity->last_trace_thread, TAKE_LEAVING(seen->trace_thread, 0));
}

static void write_missed_io(struct activity *activity, struct spool *spool)
{
    uint64_t row[IO_USAGE_FIRST_AMOUNT + IO_USAGE_AMOUNTS] = {
        activity->has_other_processes ? 0 : spool_recall(spool, activity->last_trace_thread)};
    uint64_t amounts = 0;
    for (size_t i = 0; i < IO_USAGE_AMOUNTS; i++)
        amounts |= row[IO_USAGE_FIRST_AMOUNT + i] = TAKE_LEAVING(activity->missed_io[i], 0);
    if (amounts)
        spool_record(spool, TRACE_IO_USAGE, row);
}

void activity_write(struct activity *activity, struct session *session)
{
    size_t kept = 0;
    map_clear(&activity->positions);
    ARRAY_EACH (seen, &activity->threads) {
        if (seen->trace_thread)
            write_thread(activity, &session->spool, seen);
        if (seen->has_ended)
            continue;
        activity->threads.items[kept++] = *seen;
        map_put(&activity->positions, seen->serial, kept);
    }
    activity->threads.count = kept;
    write_missed_io(activity, &session->spool);
}

void activity_deinit(struct activity *activity)
{
    ARRAY_EACH (seen, &activity->threads)
        glance_close(&seen->glance);
    ARRAY_FREE(&activity->threads);
    map_deinit(&activity->positions);
    io_totals_deinit(&activity->totals);
    activity->follows_totals = false;
    activity->on_since_ns = 0;
}
