/* From an event's name to the kernel's encoding of it. */
#pragma once

#include "common/catalogue/machine.h"

struct encoded_event {
    struct perf_event_attr attr;
    char *name;     /* in full, without modifiers of privilege or precision */
    bool is_core;   /* it is counted by the core's PMU that it was encoded for */
    bool has_level; /* its name chose the privilege levels */
};

/*
 * Takes the catalogue's names, libpfm4's, their abbreviations, PMU/TERMS/, rHEX and tracepoints.
 * These modifiers may follow, each after a colon: u, k, p to ppp, PLM=user|kernel|all, threshold=N.
 * `core` is nullptr on a machine without a PMU. ERROR_MISSING means that the name is not known
 * there. The event must be deinitialized after a failure too.
 */
[[nodiscard]] struct error *event_encode(const struct machine *machine, const struct core_pmu *core,
                                         const char *name, struct encoded_event *event);
void encoded_event_deinit(struct encoded_event *event);

bool event_is_clock(const struct perf_event_attr *attr);
