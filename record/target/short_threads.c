/*
 * A new thread's timer starts with a whole period, so on average each thread ends with half a
 * period unsampled, and one shorter than a period is never seen. Where that adds up and whole-CPU
 * events are allowed, sampling moves to those, which run on from thread to thread.
 */
#include "record/target/cover.h"

#include "common/text.h"

enum {
    THREADS_PER_LOOK = 32,
    TOLERATED_PERCENT = 5,
};

struct short_threads {
    uint64_t ended, samples; /* at the last look */
    bool has_decided;
};

static bool is_wanted(UNUSED const void *state, const struct session *session)
{
    return session->options->scope != SCOPE_SYSTEM && !session->options->own_threads_only &&
           session->plan.frequency;
}

static struct error *move_to_cpus(struct session *session)
{
    session->recording.tasks.ignores_strangers = true;
    for (size_t i = 0; i < session->plan.sampled.count; i++) {
        struct probe *probe = session->sampled[i].probe;
        bool is_timer = probe->attrs.items->freq ||
                        text_equal(session->sampled[i].stream.unit, TRACE_UNIT_NANOSECONDS);
        if (probe->is_cpu_wide || !is_timer)
            continue;
        probe_close(probe);
        TRY(probe_set_open(&session->probes, probe, (struct probe_place){-1}));
        spool_note(&session->spool, "cpu-wide",
                   "The target makes many short-lived threads, so its samples were picked from "
                   "whole-CPU events.");
    }
    return NULL;
}

static struct error *tick(void *state, struct session *session, UNUSED uint64_t now_ns)
{
    struct short_threads *seen = state;
    uint64_t ended = session->recording.tasks.ended_count - seen->ended;
    uint64_t samples = session->recording.counts.samples - seen->samples;
    if (seen->has_decided || ended < THREADS_PER_LOOK || session->ending)
        return NULL;
    seen->ended += ended;
    seen->samples += samples;
    if (!session->probes.is_on || ended * 100 / 2 <= samples * TOLERATED_PERCENT)
        return NULL;
    seen->has_decided = true;
    return cover_may_use_cpus(session) ? move_to_cpus(session) : NULL;
}

static const struct collector short_threads_collector = {sizeof(struct short_threads),
                                                         .is_wanted = is_wanted, .tick = tick};
REGISTER(collectors, short_threads_collector);
