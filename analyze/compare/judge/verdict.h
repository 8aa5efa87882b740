/* Whether a change is real. docs/regressions.md gives the method. */
#pragma once

#include "analyze/compare/amount.h"
#include "analyze/compare/judge/noise.h"
#include "analyze/compare/judge/statistics.h"

enum side {
    BASE,
    NEW,
    SIDES,
};

/* What one side's runs saw of an item, such as a function: sums over the runs that saw it. */
struct evidence {
    double cost;
    struct spread steady; /* of its cost, with each run scaled to the side's mean total */
    double variance;      /* from sampling, and from variation within the runs */
    double system;
    double samples;
};

/* One run's amount, on the basis. */
static inline void evidence_add(struct evidence *evidence, const struct amount *amount,
                                double to_mean_total)
{
    evidence->cost += amount->weight;
    spread_add(&evidence->steady, amount->weight * to_mean_total);
    evidence->variance += amount->variance;
    evidence->system += amount->system;
    evidence->samples += amount->samples;
}

struct item_evidence {
    struct evidence sides[SIDES];
};

typedef ARRAY(struct item_evidence) evidence_array;

enum verdict {
    VERDICT_NOISE,
    VERDICT_MOVED, /* between a caller and its callees, as when inlining changes */
    VERDICT_GREW,
    VERDICT_NEW,
    VERDICT_SHRANK,
    VERDICT_GONE,
};

struct change {
    double cost[SIDES]; /* a run's mean */
    double own;         /* the change, less what the machine's speed explains */
    double low, high;   /* the confidence interval, which also holds the plain difference */
    double variance;    /* of `own` */
    enum verdict verdict;
};

typedef ARRAY(struct change) change_array;

static inline double change_amount(const struct change *change)
{
    return change->cost[NEW] - change->cost[BASE];
}

static inline bool change_is_real(const struct change *change)
{
    return change->verdict >= VERDICT_GREW;
}

const char *verdict_name(enum verdict verdict);

/* What the items of a comparison share. */
struct conditions {
    double runs[SIDES];
    double total[SIDES];  /* a run's mean */
    double weight[SIDES]; /* of a sample */
    struct noise noise;
    bool is_of_shares;
    /* The factor by which the machine made the new side costlier, as the functions show it. */
    double drift, drift_variance; /* the latter of its logarithm */
    double extra_unevenness;      /* squared; more runs do not lessen it */
};

/* With this chance of a false alarm. */
struct change verdict_judge(const struct conditions *conditions, const struct item_evidence *item,
                            double chance);
/* With this chance of any false alarm among them all. The caller frees the items. */
change_array verdict_judge_all(const struct conditions *conditions, const evidence_array *items,
                               double chance);
/* For what is counted. `noise` is a run's relative deviation: 0 for an exact count. */
struct change verdict_judge_count(const double runs[SIDES], const struct item_evidence *item,
                                  double noise, double chance);
/* Sets the verdict from the interval. */
void verdict_conclude(struct change *change);
