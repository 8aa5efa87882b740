/* The counted events of some traces: readings, totals, and what formulas make of them. */
#pragma once

#include "analyze/model/profile.h"
#include "common/catalogue/family.h"
#include "common/catalogue/metrics/metrics.h"

/* One kind of core at one privilege level. The kernel's own events are a group too. */
struct count_group {
    const char *pmu; /* "" for the kernel's */
    const char *level;
    const struct family *family;
};

struct counter {
    const char *event, *level;
    uint32_t group;
};

struct count_sum {
    double count, enabled_ns, running_ns, span_ns;
};

struct count_row {
    uint32_t run, counter;
    uint64_t time_ns;
    struct count_sum sum;
};

/* A zeroed one is empty. */
struct counts {
    const struct profile *profile;
    ARRAY(struct count_group) groups;
    ARRAY(struct counter) counters;
    ARRAY(struct count_sum) totals; /* by counter */
    bool keeps_rows;                /* set it before reading */
    ARRAY(struct count_row) rows;
    struct map counter_positions;
};

[[nodiscard]] struct error *counts_take_batch(struct counts *counts, const struct profile *profile,
                                              const struct trace_batch *batch);
void counts_deinit(struct counts *counts);

void count_sum_add(struct count_sum *to, struct count_sum added);
/* Scaled up for the time that it waited for a counter; NAN if it never had one. */
double count_estimate(struct count_sum sum);
bool count_is_scaled(struct count_sum sum);

struct metric_result {
    double value; /* NAN where it is unavailable */
    bool is_scaled;
};

/* `sums` has an item for each counter. */
struct metric_result counts_metric(const struct counts *counts, const struct count_sum *sums,
                                   uint32_t group, const struct derived_metric *metric);
/* What tells a group from the others, as "cpu_atom" or "user"; nullptr if nothing need. */
const char *counts_group_label(const struct counts *counts, uint32_t group,
                               struct document *document);

typedef ARRAY(const struct event_set *) event_set_array;
typedef ARRAY(const struct derived_metric *) derived_metric_array;
/* Those that a fact names in any run. The caller frees the items, here and below. */
event_set_array counts_recorded_sets(const struct profile *profile, const char *fact);
derived_metric_array counts_metrics_of(const struct event_set *set, const struct family *family);
/* A set's metrics, if it applies to the group; with nullptr, every ratio that its events allow. */
derived_metric_array counts_metrics_for(const struct counts *counts, uint32_t group,
                                        const struct event_set *set);
