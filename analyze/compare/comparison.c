#include "analyze/compare/comparison.h"

#include "analyze/compare/gather/tally.h"
#include "analyze/compare/judge/moves.h"

#include <math.h>

/* How an event's chance of a false alarm is shared out. The total has the rest. */
static const double BREAKDOWN_CHANCES[BREAKDOWNS] = {0.4, 0.16, 0.08, 0.08, 0.08};
static const double TOTAL_CHANCE = 0.2;

struct noise comparison_noise(const struct comparison *comparison, const char *event)
{
    struct noise noise = noise_of_event(event);
    if (comparison->options.machine_noise < 0)
        return noise;
    double scale = comparison->options.machine_noise / noise.machine;
    return (struct noise){noise.machine * scale, noise.uneven * scale, noise.kernel * scale};
}

double (*compared_inclusive_costs(const struct matching *matching,
                                  const struct compared_event *event))[SIDES]
{
    double(*costs)[SIDES] = memory_zeroed(matching->nodes.count, sizeof *costs);
    for (size_t node = matching->nodes.count - 1; node; node--)
        for (enum side side = BASE; side < SIDES; side++) {
            costs[node][side] += compared_node(event, node)->cost[side];
            costs[matching->nodes.items[node].parent][side] += costs[node][side];
        }
    return costs;
}

static void survey_runs(const struct comparison *comparison, struct compared_event *event,
                        double chance)
{
    struct conditions *conditions = &event->conditions;
    struct spread logarithms[SIDES] = {0};
    double variances[SIDES] = {0};
    ARRAY_EACH (run, &comparison->runs.list) {
        const struct run_part *part = run_part_of(run, event->series);
        if (!part)
            continue;
        enum side side = comparison_side(comparison, run);
        double factor = basis_sample_factor(&event->basis, &comparison->runs, run, part);
        struct amount total = basis_amount(&event->basis, event->series, &part->total);
        double one_sample = factor * (double)MAX(part->period, 1);
        conditions->runs[side]++;
        conditions->total[side] += factor * total.weight;
        conditions->weight[side] = one_sample;
        variances[side] += squared(factor) * total.variance;
        event->samples[side] += total.samples;
        spread_add(&logarithms[side], log(MAX(factor * total.weight, one_sample) + 1e-300));
    }
    for (enum side side = BASE; side < SIDES; side++) {
        if (conditions->total[side])
            conditions->weight[side] = variances[side] / conditions->total[side];
        conditions->total[side] /= conditions->runs[side];
    }
    conditions->noise = comparison_noise(comparison, event->series->is.event);
    event->machine = drift_machine_spread(conditions->noise, logarithms, comparison->is_interleaved,
                                          chance * TOTAL_CHANCE);
}

/* The total has changed if no machine could explain it, or else by what its functions really did.
 */
static void judge_total(struct compared_event *event, const struct item_evidence *evidence,
                        double chance)
{
    const struct conditions *conditions = &event->conditions;
    struct change *total = &event->total;
    double critical = statistics_critical_value(chance, INFINITY), within = 0;
    for (enum side side = BASE; side < SIDES; side++) {
        total->cost[side] = conditions->total[side];
        within += evidence->sides[side].variance / squared(conditions->runs[side]);
    }
    if (event->basis.kind == BASIS_SHARES) {
        total->cost[BASE] = total->cost[NEW] = 100;
        return;
    }
    double plain = total->own = change_amount(total), margin = critical * sqrt(within);
    total->low = plain - hypot(total->cost[BASE] * expm1(event->machine.limit), margin);
    total->high = plain + hypot(total->cost[BASE] * expm1(-event->machine.limit), margin);
    verdict_conclude(total);
    double net = 0, variance = 0;
    ARRAY_EACH (change, &event->changes[BY_FUNCTION])
        if (change_is_real(change)) {
            net += change->own;
            variance += change->variance;
        }
    struct change by_functions = *total;
    by_functions.own = net;
    by_functions.low = MIN(net - critical * sqrt(variance), plain - margin);
    by_functions.high = MAX(net + critical * sqrt(variance), plain + margin);
    verdict_conclude(&by_functions);
    /* Many changes that are each too small to be real may have made up for the large ones. */
    double left = total->cost[NEW] - conditions->drift * total->cost[BASE];
    if (!change_is_real(total) && change_is_real(&by_functions) && left / net > 0.5)
        *total = by_functions;
}

static void judge_event(struct comparison *comparison, struct compared_event *event, double chance)
{
    struct conditions *conditions = &event->conditions;
    survey_runs(comparison, event, chance);
    AUTO(tally_deinit) struct tally tally;
    tally_init(&tally, comparison, event);
    event->shared_factor = drift_estimate(conditions, &tally.items[BY_FUNCTION], event->machine);
    if (event->basis.kind == BASIS_SHARES) {
        event->shared_factor = conditions->drift = 1;
        conditions->drift_variance = 0;
    }
    for (enum breakdown by = 0; by < BREAKDOWNS; by++)
        event->changes[by] =
            verdict_judge_all(conditions, &tally.items[by], chance * BREAKDOWN_CHANCES[by]);
    moves_mark(&comparison->matching, event);
    judge_total(event, &tally.total, chance * TOTAL_CHANCE);
}

/* Each side has a run that began after one of the other's. */
static bool is_interleaved(const struct comparison *comparison)
{
    uint64_t first[SIDES] = {UINT64_MAX, UINT64_MAX}, last[SIDES] = {0};
    ARRAY_EACH (run, &comparison->runs.list) {
        enum side side = comparison_side(comparison, run);
        uint64_t start = run_start(&comparison->runs, run);
        first[side] = MIN(first[side], start);
        last[side] = MAX(last[side], start);
    }
    return first[BASE] < last[NEW] && first[NEW] < last[BASE];
}

static void match_runs(struct comparison *comparison)
{
    struct matching *matching = &comparison->matching;
    ARRAY_EACH (run, &comparison->runs.list)
        matching_follow_programs(matching, run);
    matching_settle_builds(matching);
    ARRAY_EACH (run, &comparison->runs.list)
        matching_renumber(matching, run);
}

bool comparison_has_on_both_sides(const struct comparison *comparison, const struct series *series)
{
    bool has[SIDES] = {0};
    ARRAY_EACH (run, &comparison->runs.list)
        has[comparison_side(comparison, run)] |= run_part_of(run, series) != NULL;
    return has[BASE] && has[NEW];
}

void comparison_match(struct comparison *comparison, const series_array *wanted)
{
    comparison->is_interleaved = is_interleaved(comparison);
    matching_init(&comparison->matching, comparison->runs.profile);
    match_runs(comparison);
    ARRAY_EACH (series, wanted)
        if (comparison_has_on_both_sides(comparison, *series))
            ARRAY_PUSH(&comparison->events, {*series});
}

struct error *comparison_judge(struct comparison *comparison, double chance)
{
    ARRAY_EACH (event, &comparison->events) {
        TRY(basis_choose(&comparison->options.basis, &comparison->runs, event->series,
                         &event->basis));
        judge_event(comparison, event, chance);
    }
    return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
    ARRAY_EACH (event, &comparison->events) {
        for (enum breakdown by = 0; by < BREAKDOWNS; by++)
            free(event->changes[by].items);
        free(event->path_nodes.items);
        free(event->path_of_node.items);
    }
    free(comparison->events.items);
    matching_deinit(&comparison->matching);
    runs_deinit(&comparison->runs);
}
