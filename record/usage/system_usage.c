/* --system-usage: run status, I/O and system calls. */
#include "common/clock.h"
#include "common/text/parse.h"
#include "record/usage/activity.h"
#include "record/usage/syscalls.h"

#define OPTION "--system-usage"

enum {
    KEY_SYSTEM_USAGE = 0x100,
    INTERVAL_MS = 50,
};

struct system_usage {
    bool is_wanted, wants_syscalls;
    struct reading_timer timer;
    struct activity activity;
    struct syscalls syscalls;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    static const char *const words[] = {"runstatus", "cpu", "io", "syscalls", "all", nullptr};
    enum {
        RUN_STATUS = 1,
        CPU = 2,
        IO = 4,
        SYSCALLS = 8
    };
    if (key != KEY_SYSTEM_USAGE)
        return ARGP_ERR_UNKNOWN;
    unsigned parts = 0;
    struct error *error = parse_choices(OPTION, value && *value ? value : "all", words, &parts);
    *(struct system_usage *)state->input = (struct system_usage){
        .is_wanted = true,
        .wants_syscalls = parts & SYSCALLS,
        .timer = {INTERVAL_MS * NS_PER_MS},
        .activity = {.has_run_status = parts & (RUN_STATUS | CPU), .has_io = parts & IO},
    };
    return record_option_outcome(state, error);
}

static bool is_wanted(const void *state, const struct session *)
{
    return ((const struct system_usage *)state)->is_wanted;
}

static bool reads_proc(const struct system_usage *usage)
{
    return usage->activity.has_run_status || usage->activity.has_io;
}

static struct error *prepare(void *state, struct session *session)
{
    struct system_usage *usage = state;
    TRY(readings_prepare(session, OPTION));
    if (reads_proc(usage))
        TRY(glance_check_kernel(OPTION));
    if (usage->wants_syscalls &&
        warnings_take(session->warnings, syscalls_prepare(&usage->syscalls, session)))
        spool_note(&session->spool, "syscalls",
                   "System calls were not counted: that needs root, and tracefs.");
    return nullptr;
}

static void settle(struct system_usage *usage, struct session *session, bool reads_again,
                   uint64_t drained_to_ns)
{
    if (usage->activity.on_since_ns && reads_again)
        activity_read(&usage->activity, session);
    activity_follow(&usage->activity, session);
    activity_write(&usage->activity, session);
    syscalls_tally(&usage->syscalls, drained_to_ns);
    syscalls_write(&usage->syscalls);
}

static void switched(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct system_usage *usage = state;
    if (session->probes.is_on && reads_proc(usage))
        activity_begin(&usage->activity, session);
    if (session->probes.is_on)
        return;
    drain_rings(&session->drain);
    settle(usage, session, true, UINT64_MAX);
    activity_deinit(&usage->activity);
    syscalls_forget_entries(&usage->syscalls);
}

static struct error *start(void *state, struct session *session)
{
    switched(state, session, monotonic_ns());
    return nullptr;
}

static struct error *tick(void *state, struct session *session, uint64_t now_ns)
{
    struct system_usage *usage = state;
    syscalls_tally(&usage->syscalls, session->drain.drained_to_ns);
    activity_follow(&usage->activity, session);
    if (reads_proc(usage) && reading_timer_is_due(&usage->timer, session, now_ns)) {
        activity_read(&usage->activity, session);
        reading_timer_rest(&usage->timer, session, now_ns);
    }
    return nullptr;
}

static void checkpoint(void *state, struct session *session, bool ends_segment)
{
    settle(state, session, ends_segment, session->drain.drained_to_ns);
}

static void finish(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct system_usage *usage = state;
    settle(usage, session, true, UINT64_MAX);
    activity_deinit(&usage->activity);
}

static void deinit(void *state)
{
    struct system_usage *usage = state;
    activity_deinit(&usage->activity);
    syscalls_deinit(&usage->syscalls);
}

static const struct argp_option options[] = {
    {"system-usage", KEY_SYSTEM_USAGE, "WHAT", OPTION_ARG_OPTIONAL,
     "Each process's use of the system: all (the default), or any of runstatus:io:syscalls", 1},
    {},
};

static const struct collector system_usage_collector = {
    .state_size = sizeof(struct system_usage),
    .argp = &(const struct argp){options, parse_option},
    .is_wanted = is_wanted,
    .prepare = prepare,
    .start = start,
    .tick = tick,
    .switched = switched,
    .checkpoint = checkpoint,
    .finish = finish,
    .deinit = deinit,
};
REGISTER(collectors, system_usage_collector);
