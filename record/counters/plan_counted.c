/* Chooses the events that are counted for the whole run. */
#include "common/text.h"
#include "record/counters/planner.h"

static bool is_counted(const struct plan *plan, const struct planned_event *event)
{
    ARRAY_EACH (other, &plan->counted)
        if (text_equal(other->name, event->name) && other->attr.type == event->attr.type &&
            other->attr.config == event->attr.config)
            return true;
    return false;
}

static struct error *add_on_core(struct planner *planner, const struct core_pmu *core,
                                 const char *name)
{
    AUTO(planned_event_deinit) struct planned_event event = {0};
    TRY(planner_encode(planner, core, name, &event));
    if (is_counted(planner->plan, &event))
        return NULL;
    TRY(planner_try(planner, &event));
    event.measurement = text_copy("ecount");
    ARRAY_PUSH(&planner->plan->counted, TAKE_LEAVING(event, (struct planned_event){0}));
    return NULL;
}

/* It is enough that one kind of core has the event. */
static struct error *add_named(struct planner *planner, const char *name)
{
    struct error *error = NULL;
    bool added = false;
    for (size_t i = 0; i < planner_core_count(planner); i++) {
        struct error *refusal = add_on_core(planner, planner_core(planner, i), name);
        added |= !refusal;
        error = error_first(error, refusal);
    }
    if (added)
        error_free(TAKE(error));
    return error;
}

struct error *planner_add_counted(struct planner *planner)
{
    AUTO(name_array_free) name_array names = names_split(planner->request->counted_events, ",");
    ARRAY_EACH (name, &names)
        TRY(add_named(planner, *name));
    return NULL;
}
