/* Events whose encoding the kernel publishes. ERROR_MISSING means that it has no such thing. */
#pragma once

#include "common/catalogue/machine.h"

/* `terms` is a list such as "event=0xcd,umask=1", which may name the PMU's own events. */
[[nodiscard]] struct error *sysfs_encode(const struct machine *machine, const char *pmu,
                                         const char *terms, struct perf_event_attr *attr);
bool sysfs_has_event(const struct machine *machine, const char *pmu, const char *name);
/* From "SYSTEM:EVENT". */
[[nodiscard]] struct error *sysfs_encode_tracepoint(const struct machine *machine, const char *name,
                                                    struct perf_event_attr *attr);
