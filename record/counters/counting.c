/* The collector that reads the counted events: now and then for totals, at intervals for -m cpu. */
#include "common/clock.h"
#include "common/text/text.h"
#include "format/streams/counters.h"
#include "record/session.h"

#include <inttypes.h>

enum {
    DEFAULT_INTERVAL_MS = 100,
    /* A read interrupts the CPU that the event runs on, so totals are saved only this often. */
    TOTALS_INTERVAL_SECONDS = 10,
};

struct counter {
    const struct planned_event *event;
    struct probe *probe;
    struct probe_count last, added;
};

struct counting {
    ARRAY(struct counter) counters;
    uint64_t interval_ns; /* 0 where only totals are wanted */
    uint64_t read_ns;
    bool was_on, has_finished;
};

static bool is_wanted(const void *, const struct session *session)
{
    return session->plan.counted.count || session->plan.missing_sets.count;
}

static struct error *prepare(void *state, struct session *session)
{
    struct counting *counting = state;
    const struct plan *plan = &session->plan;
    ARRAY_EACH (event, &plan->counted) {
        struct probe *probe = session_add_probe(session, event->name, PROBE_COUNTS, &event->attr);
        ARRAY_APPEND(&probe->cpus, event->cpus.items, event->cpus.count);
        ARRAY_PUSH(&counting->counters, {event, probe});
    }
    if (plan_has(plan, "cpu")) {
        counting->interval_ns =
            plan->interval_ns ? plan->interval_ns : DEFAULT_INTERVAL_MS * NS_PER_MS;
        spool_fact(&session->spool, FACT_COUNT_INTERVAL, "%" PRIu64, counting->interval_ns);
    }
    AUTO_FREE char *sets = name_array_join(&plan->sets, " ");
    AUTO_FREE char *missing = name_array_join(&plan->missing_sets, " ");
    if (*missing)
        spool_fact(&session->spool, FACT_MISSING_SETS, "%s", missing);
    if (!plan->counted.count)
        return nullptr;
    AUTO_FREE char *smt = machine_read(&(struct machine){""}, "/sys/devices/system/cpu/smt/active");
    spool_fact(&session->spool, FACT_EVENT_SETS, "%s", sets);
    spool_fact(&session->spool, FACT_SMT, "%s", smt && text_equal(smt, "1") ? "yes" : "no");
    return nullptr;
}

static struct error *start(void *state, struct session *session)
{
    struct counting *counting = state;
    counting->read_ns = monotonic_ns();
    counting->was_on = session->probes.is_on;
    if (counting->interval_ns)
        session_wake_at(session, counting->read_ns + counting->interval_ns);
    return nullptr;
}

static uint64_t advance(uint64_t *last, uint64_t now)
{
    uint64_t before = TAKE_LEAVING(*last, MAX(*last, now));
    return *last - before;
}

/*
 * On a hybrid CPU an event counts as enabled while its thread is on the other kind of core too.
 * The pinned one runs exactly when the thread is on its own kind.
 */
static uint64_t time_on_core(const struct counting *counting, const struct counter *counter)
{
    const char *pmu = counter->event->pmu;
    ARRAY_EACH (clock, &counting->counters)
        if (pmu && clock->event->attr.pinned && text_equal(clock->event->pmu, pmu))
            return MAX(clock->added.running_ns, counter->added.running_ns);
    return counter->added.enabled_ns;
}

static void write_reading(struct counting *counting, struct session *session, uint64_t now_ns)
{
    uint64_t span_ns = advance(&counting->read_ns, now_ns);
    if (!TAKE_LEAVING(counting->was_on, session->probes.is_on))
        return;
    ARRAY_EACH (counter, &counting->counters) {
        struct probe_count now;
        probe_read(counter->probe, &now);
        counter->added = (struct probe_count){advance(&counter->last.value, now.value),
                                              advance(&counter->last.enabled_ns, now.enabled_ns),
                                              advance(&counter->last.running_ns, now.running_ns)};
    }
    struct trace_tables *tables = &session->spool.tables;
    ARRAY_EACH (counter, &counting->counters) {
        const struct planned_event *event = counter->event;
        const char *level = event->attr.exclude_kernel ? "user"
                            : event->attr.exclude_user ? "kernel"
                                                       : "all";
        spool_record(&session->spool, TRACE_COUNTS,
                     (uint64_t[]){recording_time(&session->recording, now_ns), span_ns,
                                  trace_add_string(tables, event->name),
                                  trace_add_string(tables, event->pmu),
                                  trace_add_string(tables, event->family),
                                  trace_add_string(tables, level), counter->added.value,
                                  time_on_core(counting, counter), counter->added.running_ns});
    }
}

static struct error *tick(void *state, struct session *session, uint64_t now_ns)
{
    struct counting *counting = state;
    if (!counting->interval_ns || !session->probes.is_on)
        return nullptr;
    if (now_ns >= counting->read_ns + counting->interval_ns && !session->ending)
        write_reading(counting, session, monotonic_ns());
    session_wake_at(session, counting->read_ns + counting->interval_ns);
    return nullptr;
}

static void switched(void *state, struct session *session, uint64_t now_ns)
{
    write_reading(state, session, now_ns);
}

static void checkpoint(void *state, struct session *session, bool ends_segment)
{
    struct counting *counting = state;
    uint64_t now = monotonic_ns();
    bool is_due = now >= counting->read_ns + TOTALS_INTERVAL_SECONDS * NS_PER_SECOND;
    if (!counting->has_finished && !counting->interval_ns && (ends_segment || is_due))
        write_reading(counting, session, now);
}

static void finish(void *state, struct session *session, uint64_t now_ns)
{
    struct counting *counting = state;
    write_reading(counting, session, now_ns);
    counting->has_finished = true;
}

static void deinit(void *state)
{
    ARRAY_FREE(&((struct counting *)state)->counters);
}

static const struct collector counting_collector = {
    .state_size = sizeof(struct counting),
    .is_wanted = is_wanted,
    .prepare = prepare,
    .start = start,
    .tick = tick,
    .switched = switched,
    .checkpoint = checkpoint,
    .finish = finish,
    .deinit = deinit,
};
REGISTER(collectors, counting_collector);
