#include "analyze/compare/judge/verdict.h"

#include <math.h>

/* The assumed noise counts for as much as this many runs' worth of observed spread. */
static const double PRIOR_FREEDOM = 4;
/* The plain difference must by itself exceed this many of sampling's standard deviations. */
static const double PLAIN_DEVIATIONS = 1.64;
/* With fewer samples than this no verdict is possible, so the item costs the others nothing. */
static const double FEWEST_SAMPLES = 8;

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"noise", "moved", "grew", "new", "shrank", "gone"};
    return names[verdict];
}

static double mean_cost(const struct conditions *conditions, const struct item_evidence *item,
                        enum side side)
{
    return item->sides[side].cost / conditions->runs[side];
}

/* A side that saw little of the item may have been unlucky, above all at a low sampling rate. */
static double sampling_variance(const struct conditions *conditions,
                                const struct item_evidence *item)
{
    double seen = 0, pooled = 0;
    for (enum side side = BASE; side < SIDES; side++) {
        seen += item->sides[side].variance / squared(conditions->runs[side]);
        pooled +=
            conditions->weight[!side] / conditions->runs[!side] * mean_cost(conditions, item, side);
    }
    return MAX(seen, pooled);
}

/* For one run of a side. */
struct run_variance {
    double least, assumed;
};

static struct run_variance run_variance(const struct conditions *conditions,
                                        const struct item_evidence *item, enum side side)
{
    const struct evidence *seen = &item->sides[side];
    double runs = conditions->runs[side], total = conditions->total[side];
    double uneven = squared(conditions->noise.uneven) * seen->cost / runs * total;
    double system = squared(noise_of_system(conditions->noise, seen->system / runs, total));
    return (struct run_variance){seen->variance / runs + uneven / 4,
                                 seen->variance / runs + uneven + system};
}

struct uncertainty {
    double variance, freedom;
};

/* The spread between runs scales the assumed variance, the more so the more runs there are. */
static struct uncertainty uncertainty_of_runs(const double runs[SIDES],
                                              const struct item_evidence *item,
                                              const struct run_variance of_run[SIDES])
{
    double squares = PRIOR_FREEDOM, freedom = PRIOR_FREEDOM, least = 0, assumed = 0;
    for (enum side side = BASE; side < SIDES; side++) {
        least += of_run[side].least / runs[side];
        assumed += of_run[side].assumed / runs[side];
        if (of_run[side].assumed > 0) {
            squares +=
                spread_padded(item->sides[side].steady, runs[side]).squares / of_run[side].assumed;
            freedom += runs[side] - 1;
        }
    }
    double scale = squares / freedom;
    /* Among many items some look steady by luck, so a small spread is believed only halfway. */
    if (scale < 1)
        scale = sqrt(scale);
    return (struct uncertainty){MAX(least, scale * assumed),
                                scale > 1 ? freedom * squared(scale / (scale - 1)) : INFINITY};
}

void verdict_conclude(struct change *change)
{
    if (change->low > 0)
        change->verdict = change->cost[BASE] ? VERDICT_GREW : VERDICT_NEW;
    else if (change->high < 0)
        change->verdict = change->cost[NEW] ? VERDICT_SHRANK : VERDICT_GONE;
    else
        change->verdict = VERDICT_NOISE;
}

static struct change judge(const struct conditions *conditions, const struct item_evidence *item,
                           double chance, double normal_critical)
{
    struct change change = {{mean_cost(conditions, item, BASE), mean_cost(conditions, item, NEW)}};
    double expected = conditions->drift * change.cost[BASE];
    double sampling = sampling_variance(conditions, item);
    struct uncertainty runs =
        uncertainty_of_runs(conditions->runs, item,
                            (struct run_variance[]){run_variance(conditions, item, BASE),
                                                    run_variance(conditions, item, NEW)});
    change.own = change.cost[NEW] - expected;
    change.variance =
        MAX(runs.variance, sampling) +
        squared(MIN(expected, change.cost[NEW])) * conditions->drift_variance +
        conditions->extra_unevenness * (expected + change.cost[NEW]) * conditions->total[BASE];
    double critical = isinf(runs.freedom)
                          ? normal_critical
                          : statistics_critical_value(
                                chance, runs.freedom * squared(change.variance / runs.variance));
    double margin = critical * sqrt(change.variance);
    double plain = change_amount(&change), plain_margin = PLAIN_DEVIATIONS * sqrt(sampling);
    change.low = MIN(change.own - margin, plain - plain_margin);
    change.high = MAX(change.own + margin, plain + plain_margin);
    verdict_conclude(&change);
    return change;
}

struct change verdict_judge(const struct conditions *conditions, const struct item_evidence *item,
                            double chance)
{
    return judge(conditions, item, chance, statistics_critical_value(chance, INFINITY));
}

change_array verdict_judge_all(const struct conditions *conditions, const evidence_array *items,
                               double chance)
{
    double tests = 0;
    ARRAY_EACH (item, items)
        tests += item->sides[BASE].samples + item->sides[NEW].samples >= FEWEST_SAMPLES;
    chance /= MAX(tests, 1);
    double critical = statistics_critical_value(chance, INFINITY);
    change_array changes = {};
    ARRAY_RESERVE(&changes, items->count);
    ARRAY_EACH (item, items)
        ARRAY_PUSH(&changes, judge(conditions, item, chance, critical));
    return changes;
}

struct change verdict_judge_count(const double runs[SIDES], const struct item_evidence *item,
                                  double noise, double chance)
{
    struct change change = {
        {item->sides[BASE].cost / runs[BASE], item->sides[NEW].cost / runs[NEW]}};
    double smaller = MIN(change.cost[BASE], change.cost[NEW]);
    struct run_variance of_run[SIDES];
    for (enum side side = BASE; side < SIDES; side++) {
        double chance_variance = item->sides[side].variance / runs[side];
        /* Even an exact count gets a trace of noise, for the runs' spread to scale. */
        double rounding = squared(1e-13 * change.cost[side]);
        of_run[side] = (struct run_variance){chance_variance + squared(noise * smaller) / 16,
                                             chance_variance + squared(noise * smaller) + rounding};
    }
    struct uncertainty uncertainty = uncertainty_of_runs(runs, item, of_run);
    double margin =
        statistics_critical_value(chance, uncertainty.freedom) * sqrt(uncertainty.variance);
    change.own = change_amount(&change);
    change.variance = uncertainty.variance;
    change.low = change.own - margin;
    change.high = change.own + margin;
    verdict_conclude(&change);
    return change;
}
