#include "record/usage/syscalls.h"

#include "common/catalogue/events/sysfs.h"
#include "common/text/text.h"
#include "record/readings/syscall_names.h"

#include <inttypes.h>

enum {
    COMMON_FIELD_BYTES = 8, /* that every tracepoint's record starts with */
    LARGEST_ERRNO = 4095,
};

static void take(struct syscalls *syscalls, const struct perf_event_header *record,
                 const struct sample *sample, bool is_exit)
{
    struct cursor raw = sample->raw;
    cursor_bytes(&raw, COMMON_FIELD_BYTES);
    int64_t number = (int64_t)cursor_u64(&raw), result = (int64_t)cursor_u64(&raw);
    if (record->type == PERF_RECORD_SAMPLE && !raw.failed)
        ARRAY_PUSH(&syscalls->events, {sample->time_ns, sample->pid, sample->tid, (int32_t)number,
                                       is_exit, is_exit && result < 0 && result >= -LARGEST_ERRNO});
}

static void take_entry(void *context, const struct perf_event_header *record,
                       const struct sample *sample)
{
    take(context, record, sample, false);
}

static void take_exit(void *context, const struct perf_event_header *record,
                      const struct sample *sample)
{
    take(context, record, sample, true);
}

static bool find_tracepoint(const char *name, struct perf_event_attr *attr)
{
    *attr =
        (struct perf_event_attr){.sample_period = 1, .sample_type = PERF_SAMPLE_RAW, .disabled = 1};
    struct error *error = sysfs_encode_tracepoint(&(struct machine){""}, name, attr);
    bool is_found = !error;
    error_free(error);
    return is_found;
}

struct error *syscalls_prepare(struct syscalls *syscalls, struct session *session)
{
    struct perf_event_attr entry, exit;
    bool is_found = find_tracepoint("raw_syscalls:sys_enter", &entry) &&
                    find_tracepoint("raw_syscalls:sys_exit", &exit);
    /* It stays open: closing a tracepoint's last event makes the kernel wait for all CPUs. */
    syscalls->trial_fd = is_found ? perf_open(&entry, 0, -1, -1, 0) : -1;
    if (syscalls->trial_fd < 0)
        return error_new(ERROR_UNSUPPORTED,
                         "--system-usage: system calls are not counted, since the raw_syscalls "
                         "tracepoints cannot be opened; run as root, in a container with "
                         "/sys/kernel/tracing mounted");
    syscalls->session = session;
    syscalls->own_pid = getpid();
    for (int is_exit = 0; is_exit < 2; is_exit++) {
        struct probe *probe = session_add_probe(session, "a system-call tracepoint", PROBE_SAMPLES,
                                                is_exit ? &exit : &entry);
        probe->take = is_exit ? take_exit : take_entry;
        probe->context = syscalls;
    }
    return nullptr;
}

static uint64_t *tally_of(struct syscalls *syscalls, struct thread *thread, int32_t number)
{
    uint64_t key = map_pair((uint32_t)thread->process->serial, (uint32_t)number);
    struct syscall_tally *tally =
        MAP_ITEM(&syscalls->tally_by_key, key, &syscalls->tallies,
                 {number, {recording_thread(&syscalls->session->recording, thread)}});
    return tally->row;
}

static void count_event(struct syscalls *syscalls, const struct syscall_event *event)
{
    struct recording *recording = &syscalls->session->recording;
    struct thread *thread = tasks_find(&recording->tasks, event->tid, event->time_ns);
    if (!thread || event->pid == syscalls->own_pid || !recording_wants(recording, thread))
        return;
    struct syscall_event *last =
        MAP_ITEM(&syscalls->entered_by_tid, event->tid, &syscalls->entered, {.is_exit = true});
    struct syscall_event before = TAKE_LEAVING(*last, *event);
    if (!event->is_exit) {
        tally_of(syscalls, thread, event->number)[SYSCALLS_CALLS]++;
        return;
    }
    /* A return from a signal handler leaves with the number -1. */
    if (before.is_exit || (before.number != event->number && event->number >= 0))
        return;
    thread = tasks_find(&recording->tasks, event->tid, before.time_ns); /* it may be an exec */
    uint64_t *row = tally_of(syscalls, thread, before.number), ns = event->time_ns - before.time_ns;
    row[SYSCALLS_ERRORS] += event->has_failed && event->number >= 0;
    row[SYSCALLS_SHORTEST] = row[SYSCALLS_TIMED]++ ? MIN(row[SYSCALLS_SHORTEST], ns) : ns;
    row[SYSCALLS_LONGEST] = MAX(row[SYSCALLS_LONGEST], ns);
    row[SYSCALLS_TOTAL] += ns;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const struct syscall_event *)a)->time_ns,
                   ((const struct syscall_event *)b)->time_ns);
}

void syscalls_tally(struct syscalls *syscalls, uint64_t before_ns)
{
    if (!syscalls->session)
        return;
    bool is_sorted = true;
    for (size_t i = 1; is_sorted && i < syscalls->events.count; i++)
        is_sorted = syscalls->events.items[i - 1].time_ns <= syscalls->events.items[i].time_ns;
    if (!is_sorted)
        ARRAY_SORT(&syscalls->events, compare_times);
    size_t kept = 0;
    ARRAY_EACH (event, &syscalls->events)
        if (event->time_ns < before_ns)
            count_event(syscalls, event);
        else
            syscalls->events.items[kept++] = *event;
    syscalls->events.count = kept;
}

void syscalls_forget_entries(struct syscalls *syscalls)
{
    syscalls->entered.count = 0;
    map_clear(&syscalls->entered_by_tid);
}

void syscalls_write(struct syscalls *syscalls)
{
    if (!syscalls->session)
        return;
    struct spool *spool = &syscalls->session->spool;
    ARRAY_EACH (tally, &syscalls->tallies) {
        AUTO_FREE char *unnamed = text_format("system call %" PRId64, (int64_t)tally->number);
        const char *name = syscall_name(tally->number);
        tally->row[SYSCALLS_NAME] = trace_add_string(&spool->tables, name ? name : unnamed);
        spool_record(spool, TRACE_SYSCALLS, tally->row);
    }
    syscalls->tallies.count = 0;
    map_clear(&syscalls->tally_by_key);

    size_t kept = 0;
    map_clear(&syscalls->entered_by_tid);
    ARRAY_EACH (entry, &syscalls->entered)
        if (!entry->is_exit &&
            tasks_find(&syscalls->session->recording.tasks, entry->tid, UINT64_MAX)) {
            syscalls->entered.items[kept++] = *entry;
            map_put(&syscalls->entered_by_tid, entry->tid, kept);
        }
    syscalls->entered.count = kept;
    if (syscalls->session->recording.counts.lost_samples)
        spool_note(spool, "syscalls-lost",
                   "Records were lost, so the counts of system calls are too low.");
}

void syscalls_deinit(struct syscalls *syscalls)
{
    if (syscalls->session)
        close(syscalls->trial_fd);
    free(syscalls->events.items);
    free(syscalls->entered.items);
    free(syscalls->tallies.items);
    map_deinit(&syscalls->entered_by_tid);
    map_deinit(&syscalls->tally_by_key);
}
