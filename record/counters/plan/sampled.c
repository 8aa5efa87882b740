/* Chooses the events that a measurement samples, and their periods. */
#include "common/clock.h"
#include "common/text/text.h"
#include "record/counters/plan/planner.h"

#include <inttypes.h>

/* The kernel's timer does not go below this. */
static constexpr uint64_t SHORTEST_CLOCK_PERIOD_NS = 10 * NS_PER_US;

uint64_t plan_vary_period(uint64_t period, uint64_t variation)
{
    return period - variation + hash_u64(monotonic_ns()) % (2 * variation + 1);
}

static uint64_t clock_period(struct planner *planner, uint64_t wanted_ns)
{
    uint64_t shortest = MAX(SHORTEST_CLOCK_PERIOD_NS, NS_PER_SECOND / planner->rate_cap);
    if (wanted_ns < shortest)
        warnings_add(planner->warnings,
                     "a period of %" PRIu64 " ns is shorter than the kernel's timer and "
                     "kernel.perf_event_max_sample_rate allow; sampling every %" PRIu64 " ns",
                     wanted_ns, shortest);
    return MAX(wanted_ns, shortest);
}

static struct error *set_period(struct planner *planner, const struct sampling_spec *spec,
                                uint64_t usual_period, struct planned_event *event)
{
    struct perf_event_attr *attr = &event->attr;
    bool is_clock = event_is_clock(attr);
    if (spec->is_time && !is_clock)
        return error_new(ERROR_USAGE, "-s: %s is not a clock; give its period as a count of events",
                         event->name);
    uint64_t period = spec->period ? spec->period : planner->request->frequency ? 0 : usual_period;
    if (is_clock && !period)
        period = NS_PER_SECOND / planner->plan->frequency;
    attr->freq = !period;

    double wanted = spec->variation * (spec->variation_is_percent ? (double)period / 100 : 1);
    uint64_t variation = MIN((uint64_t)wanted, period / 2);
    if (spec->variation && attr->freq)
        warnings_add(
            planner->warnings,
            "-s: the kernel steers the period of %s, so it is not varied; give a period too",
            event->name);
    /* The kernel's own events do not tell a changed period in their samples: one draw must do. */
    if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
        period = plan_vary_period(period, TAKE_LEAVING(variation, 0));
    if (is_clock)
        period = clock_period(planner, period);
    attr->sample_period = attr->freq ? planner->plan->frequency : period;
    event->variation = variation;
    if (attr->freq || event->variation)
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    return nullptr;
}

static struct error *prepare(struct planner *planner, const struct core_pmu *core,
                             const struct family_sampler *way, const struct sampling_spec *spec,
                             struct planned_event *event)
{
    TRY(planner_encode(planner, core, way->event, event));
    struct perf_event_attr *attr = &event->attr;
    attr->precise_ip = MAX((unsigned)attr->precise_ip, way->precision);
    attr->sample_type = way->sample_type | (way->branch_types ? PERF_SAMPLE_BRANCH_STACK : 0);
    attr->branch_sample_type = way->branch_types;
    attr->mmap_data = (way->sample_type & PERF_SAMPLE_ADDR) != 0;
    TRY(set_period(planner, spec, way->period, event));
    if (way->leader) {
        AUTO(planned_event_deinit) struct planned_event leader = {};
        TRY(planner_encode(planner, core, way->leader, &leader));
        leader.attr.pinned = 1;
        ARRAY_PUSH(&event->companions, leader.attr);
    }
    /* Counted events take turns on the counters; a sampled one must never wait for its turn. */
    attr->pinned = event->pmu && !way->leader;
    return planner_try(planner, event);
}

static struct error *add_way(struct planner *planner, const struct core_pmu *core,
                             const struct family_sampler *way, const struct sampling_spec *spec)
{
    AUTO(planned_event_deinit) struct planned_event event = {};
    TRY(prepare(planner, core, way, spec, &event));
    ARRAY_PUSH(&planner->plan->sampled, TAKE_LEAVING(event, (struct planned_event){}));
    return nullptr;
}

/* The error is that of the last way, which asks the least. */
static struct error *add_best_way(struct planner *planner, const struct core_pmu *core,
                                  const char *kind, const struct sampling_spec *spec)
{
    struct error *error = error_new(ERROR_MISSING, "this CPU has no such event");
    AUTO_ARRAY family_sampler_array ways =
        family_samplers(core ? core->family : &family_generic, kind);
    for (size_t i = 0; error && i < ways.count; i++) {
        error_free(error);
        error = add_way(planner, core, &ways.items[i], spec);
    }
    return error;
}

static void drop_from(struct plan *plan, size_t first)
{
    while (plan->sampled.count > first)
        planned_event_deinit(&plan->sampled.items[--plan->sampled.count]);
}

/* Each kind of core gets its own event, unless the event is the kernel's and so serves them all. */
static struct error *add_kind(struct planner *planner, const char *kind,
                              const struct sampling_spec *spec)
{
    struct plan *plan = planner->plan;
    struct family_sampler named = {.event = spec->event};
    size_t first = plan->sampled.count;
    struct error *error = nullptr;
    for (size_t i = 0; i < planner_core_count(planner); i++) {
        const struct core_pmu *core = planner_core(planner, i);
        struct error *refusal = spec->event ? add_way(planner, core, &named, spec)
                                            : add_best_way(planner, core, kind, spec);
        error = error_first(error, refusal);
        if (refusal || ARRAY_LAST(&plan->sampled).pmu)
            continue;
        struct planned_event everywhere = plan->sampled.items[--plan->sampled.count];
        drop_from(plan, first);
        ARRAY_PUSH(&plan->sampled, everywhere);
        error_free(error);
        return nullptr;
    }
    if (plan->sampled.count == first)
        return error;
    warnings_take(planner->warnings, error_context(error, "some kinds of core are not sampled"));
    return nullptr;
}

struct error *planner_add_sampled(struct planner *planner, const struct measurement *measurement)
{
    const struct sampling_spec none = {};
    const struct sampling_spec *spec = planner->spec_is_used ? &none : &planner->spec;
    if (spec->period && planner->request->frequency)
        return error_new(ERROR_USAGE, "-F and -s both set the rate; give one of them");
    if (spec->event && !measurement->takes_any_event)
        return error_new(ERROR_USAGE, "-s: %s has its own event; sample %s with -m fprof",
                         measurement->name, spec->event);
    struct plan *plan = planner->plan;
    size_t first = plan->sampled.count;
    AUTO(name_array_free) name_array kinds = names_split(measurement->samples, " ");
    ARRAY_EACH (kind, &kinds) {
        bool optional = text_ends_with(*kind, "?");
        (*kind)[strcspn(*kind, "?")] = 0;
        /* The rarer kinds that follow the first keep their own periods. */
        struct error *error = add_kind(planner, *kind, kind == kinds.items ? spec : &none);
        if (error && !optional) {
            drop_from(plan, first);
            return error;
        }
        error_free(error);
    }
    for (size_t i = first; i < plan->sampled.count; i++)
        plan->sampled.items[i].measurement = text_copy(measurement->name);
    planner->spec_is_used = true;
    return nullptr;
}
