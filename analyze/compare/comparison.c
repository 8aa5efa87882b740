#include "analyze/compare/comparison.h"

#include "analyze/compare/gather/tally.h"
#include "analyze/compare/judge/moves.h"

#include <math.h>

/* How an event's chance of a false alarm is shared out. The total has the rest. */
static const double BREAKDOWN_CHANCES[BREAKDOWNS] = {0.4, 0.16, 0.08, 0.08, 0.08};
static const double TOTAL_CHANCE = 0.2;

static struct noise assumed_noise(const struct comparison *comparison, const char *event)
{
    struct noise noise = noise_of_event(event);
    if (comparison->options.machine_noise < 0)
        return noise;
    double scale = comparison->options.machine_noise / noise.machine;
    return (struct noise){noise.machine * scale, noise.uneven * scale, noise.system * scale};
}

double (*compared_inclusive_costs(const struct matching *matching,
                                  const struct compared_event *event)) [SIDES] {
    double (*costs)[SIDES] = memory_zeroed(matching->nodes.count, sizeof *costs);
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
    struct side_runs sides[SIDES] = {};
    double variances[SIDES] = {};
    struct amount all = {};
    ARRAY_EACH (run, &comparison->runs.list) {
        const struct run_part *part = run_part_of(run, event->series);
        if (!part)
            continue;
        enum side side = comparison_side(comparison, run);
        double factor = basis_sample_factor(&event->basis, &comparison->runs, run, part);
        struct amount total = basis_amount(&event->basis, &part->total);
        double one_sample = factor * (double)MAX(part->period, 1);
        conditions->runs[side]++;
        conditions->total[side] += factor * total.weight;
        conditions->weight[side] = one_sample;
        variances[side] += squared(factor) * total.variance;
        amount_add(&all, &total);
        side_runs_add(&sides[side], MAX(factor * total.weight, one_sample),
                      run_preemption_rate(run));
    }
    for (enum side side = BASE; side < SIDES; side++) {
        if (conditions->total[side])
            conditions->weight[side] = variances[side] / conditions->total[side];
        conditions->total[side] /= conditions->runs[side];
    }
    conditions->is_of_shares = event->basis.kind == BASIS_SHARES;
    conditions->noise = noise_with_system(assumed_noise(comparison, event->series->is.event),
                                          all.system, all.weight);
    event->machine = drift_machine_spread(conditions->noise, sides, comparison->is_interleaved,
                                          chance * TOTAL_CHANCE);
}

static void judge_event(struct comparison *comparison, struct compared_event *event, double chance)
{
    struct conditions *conditions = &event->conditions;
    survey_runs(comparison, event, chance);
    AUTO(tally_deinit) struct tally tally;
    tally_init(&tally, comparison, event);
    event->shared_factor = drift_estimate(conditions, &tally.items[BY_FUNCTION], event->machine);
    for (enum breakdown by = 0; by < BREAKDOWNS; by++)
        event->changes[by] =
            verdict_judge_all(conditions, &tally.items[by], chance * BREAKDOWN_CHANCES[by]);
    moves_mark(&comparison->matching, event);
    double within = 0;
    for (enum side side = BASE; side < SIDES; side++)
        within += tally.total.sides[side].variance / squared(conditions->runs[side]);
    event->total = event->basis.kind == BASIS_SHARES
                       ? (struct change){{conditions->total[BASE], conditions->total[NEW]}}
                       : drift_judge_total(conditions, event->machine, within,
                                           &event->changes[BY_FUNCTION], chance * TOTAL_CHANCE);
}

/* Each side has a run that began after one of the other's. */
static bool is_interleaved(const struct comparison *comparison)
{
    uint64_t first[SIDES] = {UINT64_MAX, UINT64_MAX}, last[SIDES] = {};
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
    bool has[SIDES] = {};
    ARRAY_EACH (run, &comparison->runs.list)
        has[comparison_side(comparison, run)] |= run_part_of(run, series) != nullptr;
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
    return nullptr;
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
