/* The costliest items' costs over a sequence of runs, and where they stepped. */
#pragma once

#include "analyze/compare/judge/drift.h"

/* Runs that belong together, such as those of one release, make one point. */
struct history {
    size_t run_count, item_count; /* item 0 is the total, and item 1 all that are not followed */
    struct amount *amounts;       /* by run, then item; on the basis */
    u32_array point_starts;       /* each point's first run, and then the count of runs */
    real_array preemption_rates;  /* by run */
    struct noise noise;
    const double *count_noise; /* nullptr for samples; else by item, see verdict_judge_count */
    bool is_of_shares, has_total;
    double chance; /* of any false step */
};

enum {
    HISTORY_TOTAL,
    HISTORY_REST,
    HISTORY_FIRST_ITEM,
};

struct step {
    uint32_t item;
    uint32_t point;       /* the first at the new level */
    struct change change; /* between the stretches on either side, up to the next steps */
};

typedef ARRAY(struct step) step_array;

static inline struct amount *history_at(const struct history *history, size_t run, size_t item)
{
    return &history->amounts[run * history->item_count + item];
}

static inline size_t history_point_count(const struct history *history)
{
    return history->point_starts.count - 1;
}

/* The mean of the point's runs. */
double history_cost(const struct history *history, size_t point, size_t item);
/* By item, then by point. The caller frees the items. */
step_array history_find_steps(const struct history *history);
