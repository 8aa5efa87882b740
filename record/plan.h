/* Turns -m, -F, -s and -e into the kernel events that this machine can open. */
#pragma once

#include "common/catalogue/machine.h"

enum {
    DEFAULT_FREQUENCY = 997
};

/* As the user typed them; 0 or nullptr where not given. */
struct plan_request {
    const char *measurements;
    uint64_t frequency;
    const char *sampling_spec;
    const char *counted_events;
    bool whole_system;
    uint64_t default_frequency; /* DEFAULT_FREQUENCY, or less on a very large machine */

    /* For tests: another machine, and its answer to perf_event_open as 0 or an errno. */
    const struct machine *machine;
    int (*try_open)(const struct perf_event_attr *attr);
};

/*
 * `attr` holds what is particular to the event: encoding, period or frequency, privilege levels,
 * precision, and sample_type bits beyond time, thread, CPU and stack. The sampler adds the rest.
 * Without PERF_SAMPLE_PERIOD a sample weighs attr.sample_period: that bit would make the kernel
 * sample every occurrence of a software event. The plan has checked that the event opens.
 */
struct planned_event {
    struct perf_event_attr attr;
    char *measurement;
    char *name;       /* as users know it: "cycles", "cpu-clock" */
    const char *unit; /* of its period: TRACE_UNIT_* */
    u32_array cpus;   /* where its PMU is; empty for everywhere */
    /* The kernel must see it open in a group with these, of which the first leads. */
    ARRAY(struct perf_event_attr) companions;
    bool event_leads;           /* instead, and its samples carry the companions' counts */
    name_array companion_names; /* then */
    char *pmu;          /* the core's PMU that counts it; nullptr for the kernel's own events */
    const char *family; /* of that core */
    uint64_t variation; /* how far the period may stray either way */
};

struct plan {
    name_array measurements; /* under today's names */
    ARRAY(struct planned_event) sampled;
    ARRAY(struct planned_event) counted;
    name_array sets;         /* the event sets that are counted */
    name_array missing_sets; /* those that were wanted, but have no event here */
    bool kernel_allowed;
    bool has_own_clock;   /* a collector samples CPU time, beside `sampled` */
    uint64_t frequency;   /* after the kernel's cap; 0 if -s gave a period, or nothing is sampled */
    uint64_t interval_ns; /* from -s, for cstack and cpu; 0 if not given */
};

/* Refuses, with the reason and the cure, what this machine or this user cannot measure. */
[[nodiscard]] struct error *plan_init(struct plan *plan, const struct plan_request *request,
                                      struct warnings *warnings);
void plan_deinit(struct plan *plan);
bool plan_has(const struct plan *plan, const char *measurement);
/* A random one, at most `variation` away. */
uint64_t plan_vary_period(uint64_t period, uint64_t variation);

/* Explains a failure of perf_event_open, with the sysctl or the capability that cures it. */
[[nodiscard]] struct error *plan_explain_refusal(const struct perf_event_attr *attr,
                                                 const char *name, bool whole_system, int os_error);
