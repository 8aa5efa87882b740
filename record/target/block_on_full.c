/*
 * --block-on-full: a guard thread pauses the target while a ring is nearly full. Each pause is
 * made by a short-lived thread with PTRACE_SEIZE, and ends when that thread does: the kernel then
 * lets every tracee go, with any signal that it had pending, just as it does if calrec is killed.
 */
#include "record/session.h"

#include "common/clock.h"
#include "common/proc.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/ptrace.h>

enum {
    KEY_BLOCK_ON_FULL = 0x210,
    LOOK_EVERY_US = 200,
    PAUSE_MARK = 1,
    RESUME_MARK = 0,
};

struct guard {
    bool is_asked_for, is_running;
    pthread_t thread;
    /* Neither changes while the guard runs. */
    const struct ring_set *rings;
    const u32_array *roots;

    atomic_bool must_end;
    atomic_uint_fast64_t pauses, paused_ns;
    int refusal; /* the errno of the trial */
};

static error_t parse_option(int key, [[maybe_unused]] char *value, struct argp_state *state)
{
    if (key != KEY_BLOCK_ON_FULL)
        return ARGP_ERR_UNKNOWN;
    ((struct guard *)state->input)->is_asked_for = true;
    return 0;
}

static const struct argp_option options[] = {
    {"block-on-full", KEY_BLOCK_ON_FULL, 0, 0,
     "Pause the target, instead of losing samples, when calrec falls behind; this can interrupt a "
     "wait call",
     3},
    {},
};
static const struct argp parser = {options, parse_option};

/* Marks are counted in quarters of a ring, from where the recorder is woken. */
static bool is_filled_to(const struct guard *guard, size_t mark)
{
    for (int kind = 0; kind < RING_KINDS; kind++) {
        for (size_t i = 0; i < guard->rings->cpu_count; i++) {
            const struct ring *ring = &guard->rings->rings[kind][i].ring;
            size_t woken_at =
                kind == RING_SAMPLES ? guard->rings->sizes.wake_bytes : ring->size / 4;
            if (ring_backlog(ring) >= woken_at + mark * ring->size / 4)
                return true;
        }
    }
    return false;
}

static bool nap(const struct guard *guard)
{
    struct timespec time = timespec_of_ns(LOOK_EVERY_US * NS_PER_US);
    nanosleep(&time, nullptr);
    return !guard->must_end;
}

/* From /proc, since the recorder's own list is stale just when it is behind. Counts new stops. */
static size_t stop_tree(const struct guard *guard)
{
    AUTO_ARRAY u32_array pids = {};
    AUTO_ARRAY u32_array tids = {};
    size_t stopped = 0;
    ARRAY_APPEND(&pids, guard->roots->items, guard->roots->count);
    for (size_t i = 0; i < pids.count; i++) {
        if (pids.items[i] == (uint32_t)getpid())
            continue;
        proc_list(&tids, "/proc/%u/task", pids.items[i]);
        ARRAY_EACH (tid, &tids) {
            stopped +=
                ptrace(PTRACE_SEIZE, *tid, 0, 0) == 0 && ptrace(PTRACE_INTERRUPT, *tid, 0, 0) == 0;
            proc_add_children(&pids, pids.items[i], *tid);
        }
    }
    return stopped;
}

static void *pause_target(void *state)
{
    struct guard *guard = state;
    uint64_t start_ns = monotonic_ns();
    while (stop_tree(guard) && is_filled_to(guard, RESUME_MARK))
        continue;
    while (is_filled_to(guard, RESUME_MARK) && nap(guard))
        continue;
    guard->pauses++;
    guard->paused_ns += monotonic_ns() - start_ns;
    return nullptr;
}

static void run_in_thread(void *(*work)(void *), struct guard *guard)
{
    pthread_t thread;
    if (pthread_create(&thread, nullptr, work, guard) == 0)
        pthread_join(thread, nullptr);
}

static void *watch_rings(void *guard)
{
    while (nap(guard))
        if (is_filled_to(guard, PAUSE_MARK))
            run_in_thread(pause_target, guard);
    return nullptr;
}

/* A seize alone stops nothing. */
static void *try_seizing(void *state)
{
    struct guard *guard = state;
    ARRAY_EACH (pid, guard->roots)
        if (ptrace(PTRACE_SEIZE, *pid, 0, 0) != 0 && errno != ESRCH)
            guard->refusal = errno;
    return nullptr;
}

static bool is_wanted(const void *state, const struct session *)
{
    return ((const struct guard *)state)->is_asked_for;
}

static struct error *prepare(void *, struct session *session)
{
    if (session->options->scope == SCOPE_SYSTEM)
        return error_new(
            ERROR_USAGE,
            "--block-on-full cannot pause a whole system; launch a program, or use -p");
    return nullptr;
}

static struct error *start(void *state, struct session *session)
{
    struct guard *guard = state;
    guard->rings = &session->probes.rings;
    guard->roots = &session->roots;
    run_in_thread(try_seizing, guard);
    if (guard->refusal)
        return error_new(ERROR_SYSTEM,
                         "--block-on-full cannot trace the target: %s; end any debugger on it, and "
                         "give calrec CAP_SYS_PTRACE or set the sysctl kernel.yama.ptrace_scope=0",
                         strerror(guard->refusal));
    int os_error = pthread_create(&guard->thread, nullptr, watch_rings, guard);
    guard->is_running = !os_error;
    return os_error ? error_os(os_error, "--block-on-full: cannot start a thread") : nullptr;
}

static void deinit(void *state)
{
    struct guard *guard = state;
    guard->must_end = true;
    if (TAKE_LEAVING(guard->is_running, false))
        pthread_join(guard->thread, nullptr);
}

static void finish(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct guard *guard = state;
    deinit(guard);
    if (guard->pauses)
        spool_note(&session->spool, "blocked",
                   "--block-on-full paused the target %llu times, for %.3f s in all.",
                   (unsigned long long)guard->pauses, (double)guard->paused_ns / NS_PER_SECOND);
}

static const struct collector guard_collector = {
    sizeof(struct guard), &parser, is_wanted, prepare, start, .finish = finish, .deinit = deinit,
};
REGISTER(collectors, guard_collector);
