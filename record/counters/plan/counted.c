/* Chooses the events that are counted: for the whole run, or along with each sample. */
#include "common/catalogue/metrics/formula.h"
#include "common/text/text.h"
#include "record/counters/plan/planner.h"

enum {
    MOST_COUNTERS_IN_A_SAMPLE = 12
};

static bool is_counted(const struct plan *plan, const struct planned_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    ARRAY_EACH (other, &plan->counted)
        if (text_equal(other->name, event->name) && other->attr.type == attr->type &&
            other->attr.config == attr->config && other->attr.exclude_user == attr->exclude_user &&
            other->attr.exclude_kernel == attr->exclude_kernel)
            return true;
    return false;
}

static struct error *add_on_core(struct planner *planner, const struct core_pmu *core,
                                 const char *name)
{
    AUTO(planned_event_deinit) struct planned_event event = {};
    TRY(planner_encode(planner, core, name, &event));
    if (is_counted(planner->plan, &event))
        return nullptr;
    event.attr.precise_ip = 0;
    TRY(planner_try(planner, &event));
    event.measurement = text_copy("ecount");
    ARRAY_PUSH(&planner->plan->counted, TAKE_LEAVING(event, (struct planned_event){}));
    return nullptr;
}

/* A metric whose events do not all open is left out, and its report shows it as unavailable. */
static bool add_metric(struct planner *planner, const struct core_pmu *core, const char *metric)
{
    AUTO(name_array_free) name_array events = {};
    if (!formula_events(core ? core->family : &family_generic, metric, &events))
        return false;
    struct plan *plan = planner->plan;
    size_t before = plan->counted.count;
    ARRAY_EACH (name, &events) {
        /* On a whole CPU the clock runs while it is idle too. */
        bool is_hopeless =
            (!core && family_find_event(&family_generic, *name)->type != PERF_TYPE_SOFTWARE) ||
            (planner->request->whole_system && text_equal(*name, "task-clock"));
        struct error *error = is_hopeless ? nullptr : add_on_core(planner, core, *name);
        if (!is_hopeless && !error)
            continue;
        error_free(error);
        while (plan->counted.count > before)
            planned_event_deinit(&plan->counted.items[--plan->counted.count]);
        return false;
    }
    return true;
}

bool planner_add_set(struct planner *planner, const struct event_set *set)
{
    AUTO(name_array_free) name_array names = names_split(set->metrics, " ");
    bool any = false;
    for (size_t i = 0; i < planner_core_count(planner); i++)
        ARRAY_EACH (name, &names)
            any |= add_metric(planner, planner_core(planner, i), *name);
    name_array_add_once(any ? &planner->plan->sets : &planner->plan->missing_sets, set->name);
    return any;
}

static struct error *add_named(struct planner *planner, const char *name)
{
    struct error *error = nullptr;
    bool added = false;
    for (size_t i = 0; i < planner_core_count(planner); i++) {
        struct error *refusal = add_on_core(planner, planner_core(planner, i), name);
        added |= !refusal;
        error = error_first(error, refusal);
    }
    if (!added)
        return error;
    warnings_take(planner->warnings, error_context(error, "some kinds of core are not counted"));
    return nullptr;
}

static name_array requested_events(const struct planner *planner)
{
    const char *list = planner->request->counted_events;
    return names_split(list && strcasecmp(list, "none") == 0 ? nullptr : list, ",");
}

/* The time for which each kind of core ran the target is that of a counter that never waits. */
static struct error *add_core_clocks(struct planner *planner)
{
    struct plan *plan = planner->plan;
    ARRAY_EACH (core, &planner->machine->cores) {
        TRY(add_on_core(planner, core, "cycles"));
        ARRAY_EACH (event, &plan->counted) {
            if (event->pmu && text_equal(event->pmu, core->name) &&
                text_equal(event->name, "cycles")) {
                event->attr.pinned = 1;
                break;
            }
        }
    }
    return nullptr;
}

struct error *planner_add_counted(struct planner *planner)
{
    AUTO(name_array_free) name_array names = requested_events(planner);
    ARRAY_EACH (name, &names)
        TRY(add_named(planner, *name));
    bool uses_cores = false;
    ARRAY_EACH (event, &planner->plan->counted)
        uses_cores |= event->pmu != nullptr;
    if (uses_cores && planner->machine->cores.count > 1)
        TRY(add_core_clocks(planner));
    ARRAY_EACH (name, &planner->plan->measurements)
        if (measurement_find(*name)->counts_only && !planner->plan->counted.count)
            return error_new(ERROR_USAGE, "%s has nothing to count; name events with -e", *name);
    return nullptr;
}

static const struct core_pmu *core_of(const struct planner *planner,
                                      const struct planned_event *event)
{
    ARRAY_EACH (core, &planner->machine->cores)
        if (event->pmu && text_equal(core->name, event->pmu))
            return core;
    return planner_core(planner, 0);
}

static struct error *add_companion(struct planner *planner, struct planned_event *event,
                                   const char *name)
{
    AUTO(planned_event_deinit) struct planned_event companion = {};
    TRY(planner_encode(planner, core_of(planner, event), name, &companion));
    TRY(planner_try(planner, &companion));
    if (event->companions.count == MOST_COUNTERS_IN_A_SAMPLE)
        return error_new(ERROR_USAGE, "-e: a sample carries at most %d counts; name fewer events",
                         MOST_COUNTERS_IN_A_SAMPLE);
    ARRAY_PUSH(&event->companions, companion.attr);
    ARRAY_PUSH(&event->companion_names, text_copy(companion.name));
    return nullptr;
}

struct error *planner_attach_counters(struct planner *planner, struct planned_event *event)
{
    AUTO(name_array_free)
    name_array names =
        planner->request->counted_events
            ? requested_events(planner)
            : names_split(event->pmu ? "instructions page-faults" : "page-faults", " ");
    ARRAY_EACH (name, &names)
        TRY(add_companion(planner, event, *name));
    event->event_leads = true;
    struct error *refusal = planner_try(planner, event);
    if (refusal) {
        error_free(refusal);
        return error_new(ERROR_UNSUPPORTED,
                         "-e: these events cannot all be on the counters beside %s; name fewer",
                         event->name);
    }
    struct perf_event_attr plain = event->attr;
    event->attr.sample_type |= PERF_SAMPLE_READ;
    event->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
    refusal = planner_try(planner, event);
    if (!refusal)
        return nullptr;
    error_free(refusal);
    warnings_add(
        planner->warnings,
        "before Linux 6.12 the samples of a program cannot carry counts, so the events are "
        "counted for the whole run only; with -a each sample has them");
    event->attr = plain;
    event->event_leads = false;
    ARRAY_FREE(&event->companions);
    name_array_free(&event->companion_names);
    ARRAY_EACH (name, &names)
        TRY(add_named(planner, *name));
    return nullptr;
}
