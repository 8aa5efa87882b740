/*
 * A new thread's timer or counter starts with a whole period, so on average each thread ends with
 * half a period unsampled, and one shorter than a period is never seen. Where that adds up and
 * whole-CPU events are allowed, sampling moves to those, which run on from thread to thread.
 */
#include "record/target/cover.h"

enum {
    THREADS_PER_LOOK = 32,
    TOLERATED_PERCENT = 5,
};

struct short_threads {
    uint64_t ended, samples; /* at the last look */
    bool has_decided;
};

static bool is_wanted(const void *, const struct session *session)
{
    bool has_period = false;
    ARRAY_EACH (event, &session->plan.sampled)
        has_period |= cover_can_move(&event->attr);
    return session->options->scope != SCOPE_SYSTEM && !session->options->own_threads_only &&
           has_period;
}

static struct error *tick(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct short_threads *seen = state;
    uint64_t ended = session->recording.tasks.ended_count - seen->ended;
    uint64_t samples = session->recording.counts.samples - seen->samples;
    if (seen->has_decided || ended < THREADS_PER_LOOK || session->ending)
        return nullptr;
    seen->ended += ended;
    seen->samples += samples;
    if (!session->probes.is_on || ended * 100 / 2 <= samples * TOLERATED_PERCENT)
        return nullptr;
    seen->has_decided = true;
    if (!cover_may_use_cpus(session))
        return nullptr;
    spool_note(&session->spool, "cpu-wide",
               "The target makes many short-lived threads, so its samples were picked from "
               "whole-CPU events.");
    return cover_move_periods(session);
}

static const struct collector short_threads_collector = {sizeof(struct short_threads),
                                                         .is_wanted = is_wanted, .tick = tick};
REGISTER(collectors, short_threads_collector);
