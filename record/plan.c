#include "record/plan.h"

#include "common/text/parse.h"
#include "common/text/text.h"
#include "record/counters/plan/planner.h"

#include <inttypes.h>

bool plan_has(const struct plan *plan, const char *measurement)
{
    ARRAY_EACH (name, &plan->measurements)
        if (text_equal(*name, measurement))
            return true;
    return false;
}

void plan_deinit(struct plan *plan)
{
    name_array_free(&plan->measurements);
    name_array_free(&plan->sets);
    name_array_free(&plan->missing_sets);
    ARRAY_EACH (event, &plan->sampled)
        planned_event_deinit(event);
    ARRAY_EACH (event, &plan->counted)
        planned_event_deinit(event);
    ARRAY_FREE(&plan->sampled);
    ARRAY_FREE(&plan->counted);
}

static struct error *try_clock(const struct planner *planner, bool with_kernel)
{
    char name[] = "cpu-clock";
    struct planned_event clock = {
        .attr = {PERF_TYPE_SOFTWARE, sizeof clock.attr, PERF_COUNT_SW_CPU_CLOCK,
                 .exclude_kernel = !with_kernel},
        .name = name,
    };
    return planner_try(planner, &clock);
}

static bool may_sample_kernel(const struct planner *planner)
{
    struct error *refusal = try_clock(planner, true);
    bool allowed = !refusal;
    error_free(refusal);
    return allowed;
}

static uint64_t wanted_frequency(const struct plan_request *request)
{
    uint64_t usual = request->default_frequency ? request->default_frequency : DEFAULT_FREQUENCY;
    return request->frequency ? request->frequency : usual;
}

static void choose_frequency(struct planner *planner)
{
    long cap = machine_sysctl(planner->machine, "perf_event_max_sample_rate", 100000);
    planner->rate_cap = (uint64_t)MAX(cap, 1);
    planner->plan->frequency = MIN(wanted_frequency(planner->request), planner->rate_cap);
}

/* Once it is known whether anything is sampled at that rate. */
static void confirm_frequency(struct planner *planner)
{
    struct plan *plan = planner->plan;
    uint64_t wanted = wanted_frequency(planner->request);
    if (planner->spec.period || (!plan->sampled.count && !plan->has_own_clock))
        plan->frequency = 0;
    else if (wanted > plan->frequency)
        warnings_add(planner->warnings,
                     "sampling at %" PRIu64 " Hz, not %" PRIu64
                     ", as the kernel allows no more; run `sudo "
                     "sysctl kernel.perf_event_max_sample_rate=%" PRIu64 "` to lift that",
                     plan->frequency, wanted, wanted);
}

static bool can_make(const struct planner *planner, const char *name)
{
    struct plan_request request = *planner->request;
    request.measurements = name;
    request.sampling_spec = request.counted_events = nullptr;
    request.machine = planner->machine;
    const struct measurement *measurement = measurement_find(name);
    AUTO(plan_deinit)
    struct plan plan = {
        .kernel_allowed = planner->plan->kernel_allowed,
        .frequency = planner->plan->frequency,
    };
    AUTO(warnings_deinit) struct warnings unheard = {};
    struct planner trial = {&plan, &request, &unheard, planner->machine,
                            .rate_cap = planner->rate_cap};
    return !measurement->samples ||
           !warnings_take(&unheard, planner_add_sampled(&trial, measurement));
}

static const char *what_is_lacking(const struct planner *planner)
{
    return planner->machine->cores.count ? "has none"
                                         : "shows no PMU, as is usual in a virtual machine";
}

/* Says what the machine lacks, and the nearest measurement that works. Consumes the cause. */
static struct error *refuse(const struct planner *planner, const struct measurement *measurement,
                            struct error *cause)
{
    bool is_absent = cause->kind == ERROR_MISSING || cause->os_error == ENOENT ||
                     cause->os_error == EOPNOTSUPP || cause->os_error == EINVAL ||
                     cause->os_error == ENODEV;
    AUTO(name_array_free) name_array nearest = names_split(measurement->nearest, " ");
    for (size_t i = 0; is_absent && i < nearest.count; i++) {
        if (!can_make(planner, nearest.items[i]))
            continue;
        error_free(cause);
        return error_new(ERROR_UNSUPPORTED,
                         "cannot measure %s: it needs %s, and this machine %s; the nearest that "
                         "works here is -m %s",
                         measurement->name, measurement->lacking, what_is_lacking(planner),
                         nearest.items[i]);
    }
    return cause;
}

static struct error *unknown_measurement(const char *name)
{
    const char **choices = NEW_N(const char *, measurement_count + 1);
    for (size_t i = 0; i < measurement_count; i++)
        choices[i] = measurements[i].name;
    int index = 0;
    struct error *error = parse_choice("-m", name, choices, &index);
    free(choices);
    return error ? error
                 : error_new(ERROR_USAGE, "-m: '%s' is not a whole name; write %s", name,
                             measurements[index].name);
}

static struct error *unknown_set(const char *name)
{
    AUTO(name_array_free) name_array names = {};
    for (const struct event_set *set = event_sets; set->name; set++)
        name_array_add_once(&names, set->name);
    AUTO_FREE char *choices = name_array_join(&names, ", ");
    return error_new(ERROR_USAGE, "-m: there is no event set '%s'; choose from %s", name, choices);
}

static struct error *add_named_sets(struct planner *planner, const char *list)
{
    AUTO(name_array_free) name_array names = names_split(list, ":");
    ARRAY_EACH (name, &names) {
        const struct event_set *set = event_set_find(*name);
        if (!set)
            return unknown_set(*name);
        if (!planner_add_set(planner, set))
            return error_new(ERROR_UNSUPPORTED,
                             "cannot count the set %s: it needs hardware events, and this machine "
                             "%s; the set kernel works everywhere",
                             set->name, what_is_lacking(planner));
    }
    return nullptr;
}

/* -e takes the place of these. */
static struct error *add_usual_sets(struct planner *planner, const struct measurement *measurement)
{
    if (planner->request->counted_events)
        return nullptr;
    AUTO(name_array_free) name_array names = names_split(measurement->sets, " ");
    bool any = false;
    ARRAY_EACH (name, &names)
        any |= planner_add_set(planner, event_set_find(*name));
    if (any || !measurement->counts_only)
        return nullptr;
    TRY(try_clock(planner, false)); /* the cause may be that no event at all is permitted */
    return refuse(planner, measurement, error_new(ERROR_MISSING, "no event can be counted"));
}

/* `text` is a name, which event sets may follow after colons. */
static struct error *add_measurement(struct planner *planner, const char *text)
{
    const char *sets = strchr(text, ':');
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(text, ":"), text);
    const struct measurement *measurement = measurement_find(name);
    if (!measurement)
        return unknown_measurement(name);
    if (plan_has(planner->plan, measurement->name))
        return add_named_sets(planner, sets);
    if (measurement->samples) {
        struct error *cause = planner_add_sampled(planner, measurement);
        if (cause)
            return refuse(planner, measurement, cause);
    }
    if (measurement->has_own_clock)
        TRY(try_clock(planner, false));
    planner->plan->has_own_clock |= measurement->has_own_clock;
    TRY(sets ? add_named_sets(planner, sets) : add_usual_sets(planner, measurement));
    ARRAY_PUSH(&planner->plan->measurements, text_copy(measurement->name));
    if (measurement->takes_interval && planner->spec.is_time) {
        planner->plan->interval_ns = planner->spec.period;
        planner->spec_is_used = true;
    }
    AUTO(name_array_free) name_array parts = names_split(measurement->parts, " ");
    ARRAY_EACH (part, &parts) {
        bool optional = text_ends_with(*part, "?");
        (*part)[strcspn(*part, "?")] = 0;
        struct error *error = add_measurement(planner, *part);
        if (!optional)
            TRY(error);
        else
            error_free(error);
    }
    return nullptr;
}

static struct error *make_plan(struct planner *planner)
{
    const struct plan_request *request = planner->request;
    TRY(sampling_spec_parse(request->sampling_spec, &planner->spec));
    planner->plan->kernel_allowed = may_sample_kernel(planner);
    choose_frequency(planner);

    AUTO(name_array_free) name_array names = names_split(request->measurements, ",");
    if (!names.count)
        ARRAY_PUSH(&names, text_copy("fprof"));
    ARRAY_EACH (name, &names)
        TRY(add_measurement(planner, *name));
    if (request->sampling_spec && !planner->spec_is_used)
        return error_new(ERROR_USAGE,
                         "-s: nothing in -m %s takes '%s'; leave -s out, or for cstack and cpu "
                         "give a time such as 10ms",
                         request->measurements, request->sampling_spec);
    confirm_frequency(planner);
    ARRAY_EACH (event, &planner->plan->sampled)
        if (measurement_find(event->measurement)->reads_counters)
            TRY(planner_attach_counters(planner, event));
    return planner_add_counted(planner);
}

struct error *plan_init(struct plan *plan, const struct plan_request *request,
                        struct warnings *warnings)
{
    *plan = (struct plan){};
    AUTO(machine_deinit) struct machine here = {};
    if (!request->machine)
        machine_init(&here, "", nullptr);
    struct planner planner = {plan, request, warnings, request->machine ? request->machine : &here};
    struct error *error = make_plan(&planner);
    sampling_spec_deinit(&planner.spec);
    if (error)
        plan_deinit(plan);
    return error;
}
