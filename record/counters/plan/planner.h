/* The state of plan_init, shared by the parts that choose sampled and counted events. */
#pragma once

#include "common/catalogue/events/encode.h"
#include "common/catalogue/measurements.h"
#include "common/catalogue/metrics/metrics.h"
#include "record/counters/plan/sampling_spec.h"
#include "record/plan.h"

struct planner {
    struct plan *plan;
    const struct plan_request *request;
    struct warnings *warnings;
    const struct machine *machine;
    struct sampling_spec spec;
    bool spec_is_used;
    uint64_t rate_cap; /* samples per second */
};

/* A machine without a PMU has one kind of core, which is nullptr. */
static inline size_t planner_core_count(const struct planner *planner)
{
    return MAX(planner->machine->cores.count, 1);
}

static inline const struct core_pmu *planner_core(const struct planner *planner, size_t index)
{
    return planner->machine->cores.count ? &planner->machine->cores.items[index] : nullptr;
}

/* Fills in the encoding, the name, the PMU and the privilege levels. */
[[nodiscard]] struct error *planner_encode(const struct planner *planner,
                                           const struct core_pmu *core, const char *name,
                                           struct planned_event *event);
/* Opens the event with its companions, and closes them. */
[[nodiscard]] struct error *planner_try(const struct planner *planner,
                                        const struct planned_event *event);
void planned_event_deinit(struct planned_event *event);

/* Adds nothing if it fails. */
[[nodiscard]] struct error *planner_add_sampled(struct planner *planner,
                                                const struct measurement *measurement);
/* Adds nothing where the machine has none of the set's events. Says whether it has any. */
bool planner_add_set(struct planner *planner, const struct event_set *set);
/* Those of -e. */
[[nodiscard]] struct error *planner_add_counted(struct planner *planner);
/* Makes the event's samples carry the counts of -e, if the kernel can. */
[[nodiscard]] struct error *planner_attach_counters(struct planner *planner,
                                                    struct planned_event *event);
