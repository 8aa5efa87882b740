/* What is derived from counts, and the event sets that group it. Families hold the formulas. */
#pragma once

#include "common/base.h"

enum metric_direction {
    METRIC_NEUTRAL,
    METRIC_HIGHER_IS_BETTER,
    METRIC_LOWER_IS_BETTER,
};

enum metric_flag {
    METRIC_IS_COUNT = 1,    /* it grows with the length of the run */
    METRIC_IS_FALLBACK = 2, /* shown only on a CPU that has a formula for it */
};

struct derived_metric {
    const char *name;
    const char *title;
    const char *unit; /* "" for a plain count or ratio */
    enum metric_direction direction;
    unsigned flags;
};

struct event_set {
    const char *name;
    const char *title;
    const char *metrics;     /* joined by spaces */
    const char *older_names; /* Caliper's sets that it stands for, joined by spaces */
};

/* Each ends in a zeroed row. */
extern const struct derived_metric derived_metrics[];
extern const struct event_set event_sets[];

/* nullptr if there is none. */
const struct derived_metric *derived_metric_find(const char *name);
const struct event_set *event_set_find(const char *name);
/* "higher", "lower" or "". */
const char *derived_metric_better(const struct derived_metric *metric);
