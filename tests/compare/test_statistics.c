#include "analyze/compare/judge/drift.h"
#include "tests/support/support.h"

#include <math.h>

Test(compare, critical_values_agree_with_the_tables)
{
    const double known[][3] = {
        {0.05, INFINITY, 1.959964}, {0.01, INFINITY, 2.575829}, {1e-6, INFINITY, 4.891638},
        {0.05, 4, 2.776},           {0.05, 10, 2.228},          {0.001, 5, 6.869},
        {0.001, 30, 3.646},         {0.01, 3, 5.841},
    };
    for (size_t i = 0; i < LENGTH_OF(known); i++)
        assert_between(statistics_critical_value(known[i][0], known[i][1]) / known[i][2],
                       isinf(known[i][1]) ? 0.999999 : 0.98, isinf(known[i][1]) ? 1.000001 : 1.04);
}

Test(compare, a_spread_padded_with_zeros)
{
    struct spread sparse = {};
    spread_add(&sparse, 6);
    spread_add(&sparse, 2);
    struct spread padded = spread_padded(sparse, 4);
    cr_assert_float_eq(padded.mean, 2, 1e-12);
    cr_assert_float_eq(padded.squares, 16 + 0 + 4 + 4, 1e-12);
}

static double draw_normal(uint64_t *seed)
{
    double first = ldexp((double)(next_random(seed) >> 11) + 1, -53);
    return sqrt(-2 * log(first)) * cos(2 * M_PI * ldexp((double)(next_random(seed) >> 11), -53));
}

struct experiment {
    size_t functions, runs;
    size_t victim; /* which gains a tenth of the total; or none, if out of range */
};

/* A run of 5,000 samples with Zipf's shares, on a machine as noisy as the defaults assume. */
static void draw_run(struct experiment experiment, enum side side, uint64_t *seed,
                     evidence_array *items, struct conditions *conditions, struct side_runs *totals)
{
    AUTO_FREE double *counts = NEW_N(double, experiment.functions);
    double harmonic = 0, total = 0, speed = exp(conditions->noise.machine * draw_normal(seed));
    for (size_t i = 0; i < experiment.functions; i++)
        harmonic += 1 / (double)(i + 1);
    for (size_t i = 0; i < experiment.functions; i++) {
        double share =
            1 / (double)(i + 1) / harmonic + (side == NEW && i == experiment.victim ? 0.1 : 0);
        double mean =
            5000 * speed * (share + conditions->noise.uneven * sqrt(share) * draw_normal(seed));
        total += counts[i] = fmax(0, round(mean + sqrt(5000 * share) * draw_normal(seed)));
    }
    for (size_t i = 0; i < experiment.functions; i++)
        evidence_add(
            &items->items[i].sides[side], &(struct amount){counts[i], counts[i], 0, counts[i]},
            (side == NEW && experiment.victim < experiment.functions ? 5500 : 5000) / total);
    conditions->total[side] += total / (double)experiment.runs;
    side_runs_add(totals, total, NAN);
}

/* In how many of 200 comparisons the victim, or without one any function, is called changed. */
static int alarms_of(struct experiment experiment)
{
    uint64_t seed = experiment.functions * 31 + experiment.runs;
    int alarms = 0;
    for (int trial = 0; trial < 200; trial++) {
        AUTO_ARRAY evidence_array items = {};
        ARRAY_EXTEND(&items, experiment.functions);
        struct conditions conditions = {{(double)experiment.runs, (double)experiment.runs},
                                        .weight = {1, 1},
                                        noise_of_event("cpu-clock")};
        struct side_runs totals[SIDES] = {};
        for (size_t run = 0; run < 2 * experiment.runs; run++)
            draw_run(experiment, run % 2, &seed, &items, &conditions, &totals[run % 2]);
        struct machine_spread machine = drift_machine_spread(conditions.noise, totals, true, 0.01);
        drift_estimate(&conditions, &items, machine);
        AUTO_ARRAY change_array changes = verdict_judge_all(&conditions, &items, 0.02);
        struct change total = drift_judge_total(&conditions, machine, 0, &changes, 0.01);
        bool has_victim = experiment.victim < changes.count,
             is_alarm = !has_victim && change_is_real(&total);
        for (size_t i = 0; i < changes.count; i++)
            is_alarm |=
                (!has_victim || i == experiment.victim) && change_is_real(&changes.items[i]);
        alarms += is_alarm;
    }
    return alarms;
}

Test(compare, false_alarms_stay_rare_however_many_functions_and_runs)
{
    const size_t functions[] = {1, 3, 30, 200}, runs[] = {1, 2, 5};
    for (size_t i = 0; i < LENGTH_OF(functions) * LENGTH_OF(runs); i++) {
        struct experiment experiment = {functions[i / LENGTH_OF(runs)], runs[i % LENGTH_OF(runs)],
                                        SIZE_MAX};
        int alarms = alarms_of(experiment);
        cr_expect_leq(alarms, 10, "%d of 200 with %zu functions and %zu runs", alarms,
                      experiment.functions, experiment.runs);
    }
}

Test(compare, a_tenth_more_is_found)
{
    const struct experiment experiments[] = {{100, 1, 0}, {100, 1, 3}, {100, 1, 60}, {10, 3, 0}};
    for (size_t i = 0; i < LENGTH_OF(experiments); i++) {
        int found = alarms_of(experiments[i]);
        cr_expect_geq(found, 190, "%d of 200 in experiment %zu", found, i);
    }
}
