/* The collector for sampled events that carry more than a stack, or whose period varies. */
#include "common/text/text.h"
#include "format/streams/counters.h"
#include "record/counters/sample_detail.h"
#include "record/session.h"

#include <inttypes.h>
#include <signal.h>

/* A new period discards the part of the old one that has passed, so changes must be rare. */
enum {
    SAMPLES_PER_PERIOD = 128
};

static const struct {
    int signal;
    const char *event;
} exceptions[] = {
    {SIGSEGV, "invalid-access (SIGSEGV)"}, {SIGBUS, "bus-error (SIGBUS)"},
    {SIGFPE, "arithmetic-fault (SIGFPE)"}, {SIGILL, "illegal-instruction (SIGILL)"},
    {SIGTRAP, "breakpoint (SIGTRAP)"},
};

struct followed_event {
    const struct planned_event *planned;
    struct sampled_event *sampled;
    struct sample_detail detail;
    struct sample_stream exception_streams[LENGTH_OF(exceptions)];
    uint64_t samples_at_this_period;
};

struct sampling {
    struct followed_event *events;
    size_t count;
};

static bool needs_following(const struct planned_event *event)
{
    return event->variation || event->attr.sample_type & ~(uint64_t)PERF_SAMPLE_PERIOD;
}

static bool is_wanted(const void *, const struct session *session)
{
    ARRAY_EACH (event, &session->plan.sampled)
        if (needs_following(event))
            return true;
    return false;
}

/* signal:signal_deliver. A positive code means that the kernel raised it, and no process. */
static void take_signal(struct followed_event *event, struct sample sample)
{
    cursor_u64(&sample.raw); /* what every tracepoint begins with */
    int signal = (int)cursor_u32(&sample.raw);
    cursor_u32(&sample.raw); /* errno */
    int code = (int)cursor_u32(&sample.raw);
    /* It is charged to the instruction that caused it, where the user's registers still point. */
    sample.misc = PERF_RECORD_MISC_USER;
    for (size_t i = 0; code > 0 && i < LENGTH_OF(exceptions); i++)
        if (exceptions[i].signal == signal)
            recording_add_sample(event->sampled->recording, &event->exception_streams[i], &sample);
}

static void take(void *context, const struct perf_event_header *record, const struct sample *sample)
{
    struct followed_event *event = context;
    const struct perf_event_attr *attr = &event->planned->attr;
    if (record->type != PERF_RECORD_SAMPLE)
        return;
    event->samples_at_this_period++;
    if (attr->sample_type & PERF_SAMPLE_RAW)
        take_signal(event, *sample);
    else if (!sample_is_no_miss(attr, sample))
        recording_add_sample(event->sampled->recording, &event->sampled->stream, sample);
}

static const char *counter_name(void *context, size_t position, [[maybe_unused]] uint64_t id)
{
    const struct planned_event *planned = ((struct followed_event *)context)->planned;
    return position ? planned->companion_names.items[position - 1] : planned->name;
}

static void follow(struct followed_event *event, struct session *session)
{
    const struct planned_event *planned = event->planned;
    struct sample_stream *stream = &event->sampled->stream;
    struct probe *probe = event->sampled->probe;
    event->detail =
        (struct sample_detail){&session->recording, planned->attr, counter_name, event,
                               planned->event_leads ? 1 + planned->companion_names.count : 0};
    event->detail.attr.inherit = session->options->scope != SCOPE_SYSTEM;
    sample_detail_attach(&event->detail, stream);
    if (planned->attr.branch_sample_type && text_equal(planned->measurement, "branch"))
        stream->name = STREAM_BRANCH_STACKS;
    for (size_t i = 0; i < LENGTH_OF(exceptions); i++) {
        event->exception_streams[i] = *stream;
        event->exception_streams[i].event = exceptions[i].event;
    }
    /* The stream that is declared ahead stands for the commonest exception. */
    if (planned->attr.sample_type & PERF_SAMPLE_RAW) {
        stream->event = exceptions[0].event;
        probe->attrs.items->exclude_callchain_kernel = 1;
    }
    probe->take = take;
    probe->context = event;
    if (planned->event_leads)
        probe->leader = 0;
    if (planned->variation)
        spool_note(&session->spool, "variation",
                   "The period of %s varied by up to %" PRIu64 " either way; each sample weighs "
                   "the period that it had. A new thread keeps the period of its birth.",
                   planned->name, planned->variation);
}

static struct error *prepare(void *state, struct session *session)
{
    struct sampling *sampling = state;
    sampling->events = NEW_N(struct followed_event, session->plan.sampled.count);
    for (size_t i = 0; i < session->plan.sampled.count; i++) {
        if (!needs_following(&session->plan.sampled.items[i]))
            continue;
        struct followed_event *event = &sampling->events[sampling->count++];
        *event = (struct followed_event){&session->plan.sampled.items[i], &session->sampled[i]};
        follow(event, session);
    }
    return nullptr;
}

static struct error *tick(void *state, struct session *, [[maybe_unused]] uint64_t now_ns)
{
    struct sampling *sampling = state;
    for (struct followed_event *event = sampling->events;
         event < sampling->events + sampling->count; event++) {
        const struct planned_event *planned = event->planned;
        if (!planned->variation || event->samples_at_this_period < SAMPLES_PER_PERIOD)
            continue;
        uint64_t period = plan_vary_period(planned->attr.sample_period, planned->variation);
        probe_ioctl(event->sampled->probe, PERF_EVENT_IOC_PERIOD, &period);
        event->samples_at_this_period = 0;
    }
    return nullptr;
}

static void deinit(void *state)
{
    struct sampling *sampling = state;
    for (size_t i = 0; i < sampling->count; i++)
        sample_detail_deinit(&sampling->events[i].detail);
    free(sampling->events);
}

static const struct collector sampling_collector = {
    .state_size = sizeof(struct sampling),
    .is_wanted = is_wanted,
    .prepare = prepare,
    .tick = tick,
    .deinit = deinit,
};
REGISTER(collectors, sampling_collector);
