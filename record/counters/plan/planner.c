#include "record/counters/plan/planner.h"

#include "common/text/text.h"
#include "format/streams.h"
#include "record/kernel/ring_set.h"

#include <sched.h>

void planned_event_deinit(struct planned_event *event)
{
    free(event->measurement);
    free(event->name);
    free(event->pmu);
    ARRAY_FREE(&event->cpus);
    ARRAY_FREE(&event->companions);
    name_array_free(&event->companion_names);
    *event = (struct planned_event){};
}

/* Such an event would read 0 with the kernel left out, so it is refused instead. */
static bool happens_in_kernel(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_TRACEPOINT ||
           (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

struct error *planner_encode(const struct planner *planner, const struct core_pmu *core,
                             const char *name, struct planned_event *event)
{
    AUTO(encoded_event_deinit) struct encoded_event encoded = {};
    TRY(event_encode(planner->machine, core, name, &encoded));
    *event = (struct planned_event){
        .attr = encoded.attr,
        .name = TAKE(encoded.name),
        .unit = event_is_clock(&encoded.attr) ? TRACE_UNIT_NANOSECONDS : TRACE_UNIT_EVENTS,
    };
    if (!encoded.has_level && !planner->plan->kernel_allowed && !happens_in_kernel(&event->attr))
        event->attr.exclude_kernel = event->attr.exclude_hv = 1;
    if (core && encoded.is_core) {
        event->pmu = text_copy(core->name);
        event->family = core->family->name;
        ARRAY_APPEND(&event->cpus, core->cpus.items, core->cpus.count);
    }
    return nullptr;
}

static int open_once(const struct planner *planner, const struct planned_event *event,
                     struct perf_event_attr attr, int leader)
{
    attr.disabled = leader < 0;
    bool everywhere = planner->request->whole_system;
    attr.inherit = !everywhere;
    attr.sample_type |= PERF_SAMPLE_TID;
    int cpu = event->cpus.count ? (int)event->cpus.items[0] : everywhere ? sched_getcpu() : -1;
    return perf_open(&attr, everywhere ? -1 : 0, cpu, leader, 0);
}

static int try_on_kernel(const struct planner *planner, const struct planned_event *event)
{
    AUTO_ARRAY ARRAY(struct perf_event_attr) group = {};
    if (event->event_leads)
        ARRAY_PUSH(&group, event->attr);
    ARRAY_APPEND(&group, event->companions.items, event->companions.count);
    if (!event->event_leads)
        ARRAY_PUSH(&group, event->attr);

    AUTO_ARRAY ARRAY(int) fds = {};
    int refusal = 0;
    for (size_t i = 0; i < group.count && !refusal; i++) {
        int fd = open_once(planner, event, group.items[i], fds.count ? fds.items[0] : -1);
        if (fd < 0)
            refusal = errno;
        else
            ARRAY_PUSH(&fds, fd);
    }
    ARRAY_EACH (fd, &fds)
        close(*fd);
    return refusal;
}

struct error *planner_try(const struct planner *planner, const struct planned_event *event)
{
    const struct plan_request *request = planner->request;
    int refusal =
        request->try_open ? request->try_open(&event->attr) : try_on_kernel(planner, event);
    return refusal ? plan_explain_refusal(&event->attr, event->name, request->whole_system, refusal)
                   : nullptr;
}
