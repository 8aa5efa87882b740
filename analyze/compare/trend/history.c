/*
 * Splitting an item's series again and again proposes steps, generously. Each is then judged as
 * diff would judge the stretches on either side of it, and the weakest is dropped until all are
 * real.
 */
#include "analyze/compare/trend/history.h"

#include <math.h>

enum {
    DEEPEST_SPLIT = 5
};

double history_cost(const struct history *history, size_t point, size_t item)
{
    const uint32_t *starts = &history->point_starts.items[point];
    double sum = 0;
    for (size_t run = starts[0]; run < starts[1]; run++)
        sum += history_at(history, run, item)->weight;
    return sum / (starts[1] - starts[0]);
}

struct splitting {
    const double *sums; /* of the points before each one */
    double least_gain;
    bool *is_proposed; /* by point */
};

static void split(const struct splitting *splitting, size_t first, size_t end, int depth)
{
    const double *sums = splitting->sums;
    double best = splitting->least_gain;
    size_t chosen = 0;
    for (size_t at = first + 1; at < end; at++) {
        double before = (double)(at - first), after = (double)(end - at);
        double step = (sums[end] - sums[at]) / after - (sums[at] - sums[first]) / before;
        double gain = squared(step) * before * after / (before + after);
        if (gain > best) {
            best = gain;
            chosen = at;
        }
    }
    if (!chosen)
        return;
    splitting->is_proposed[chosen] = true;
    if (depth > 1) {
        split(splitting, first, chosen, depth - 1);
        split(splitting, chosen, end, depth - 1);
    }
}

/* Shares are free of the machine's drift; costs show a step that the whole program made. */
static void propose(const struct history *history, size_t item, bool as_shares, bool *is_proposed)
{
    enum {
        ENOUGH_FOR_NOISE = 12
    };
    size_t count = history_point_count(history);
    AUTO_FREE double *sums = NEW_N(double, count + 1);
    AUTO_ARRAY real_array jumps = {};
    double previous = 0;
    for (size_t point = 0; point < count; point++) {
        double whole = as_shares ? history_cost(history, point, HISTORY_TOTAL) : 1;
        double value = whole ? history_cost(history, point, item) / whole : 0;
        sums[point + 1] = sums[point] + value;
        if (point)
            ARRAY_PUSH(&jumps, fabs(value - previous));
        previous = value;
    }
    /* The median jump between neighbours is about one standard deviation, steps or no steps. */
    double noise = count >= ENOUGH_FOR_NOISE ? statistics_quantile(&jumps, 0.5) : 0;
    double rounding = 1e-9 * sums[count];
    split(&(struct splitting){sums, squared(3 * noise + rounding), is_proposed}, 0, count,
          DEEPEST_SPLIT);
}

static void gather_stretch(const struct history *history, size_t first, size_t end, enum side side,
                           evidence_array *items, struct side_runs *runs)
{
    double mean_total = 0;
    for (size_t run = first; run < end; run++)
        mean_total += history_at(history, run, HISTORY_TOTAL)->weight / (double)(end - first);
    for (size_t run = first; run < end; run++) {
        double total = history_at(history, run, HISTORY_TOTAL)->weight;
        double to_mean = total && !history->count_noise ? mean_total / total : 1;
        side_runs_add(runs, MAX(total, mean_total / 1000), history->preemption_rates.items[run]);
        for (size_t item = 0; item < history->item_count; item++)
            evidence_add(&items->items[item].sides[side], history_at(history, run, item), to_mean);
    }
}

/* The stretches run from points[0] to points[1], and from there to points[2]. */
static struct change judge_step(const struct history *history, size_t item, const uint32_t *points)
{
    const uint32_t *starts = history->point_starts.items;
    double chance = history->chance / (double)(history->item_count - 1) /
                    (double)(history_point_count(history) - 1);
    AUTO_ARRAY evidence_array items = {};
    struct conditions conditions = {.noise = history->noise, .is_of_shares = history->is_of_shares};
    struct side_runs sides[SIDES] = {};
    ARRAY_EXTEND(&items, history->item_count);
    for (enum side side = BASE; side < SIDES; side++) {
        size_t first = starts[points[side]], end = starts[points[side + 1]];
        gather_stretch(history, first, end, side, &items, &sides[side]);
        const struct evidence *total = &items.items[HISTORY_TOTAL].sides[side];
        conditions.runs[side] = (double)(end - first);
        conditions.total[side] = total->cost / conditions.runs[side];
        conditions.weight[side] = total->cost ? total->variance / total->cost : 0;
    }
    if (history->count_noise)
        return verdict_judge_count(conditions.runs, &items.items[item], history->count_noise[item],
                                   chance);
    /* The machine's limit is one test for each point, however many items there are. */
    struct machine_spread machine =
        drift_machine_spread(history->noise, sides, false,
                             history->chance / 2 / (double)(history_point_count(history) - 1));
    evidence_array parts = {items.items + HISTORY_REST, items.count - HISTORY_REST};
    drift_estimate(&conditions, &parts, machine);
    if (item != HISTORY_TOTAL)
        return verdict_judge(&conditions, &items.items[item], chance);
    AUTO_ARRAY change_array changes =
        verdict_judge_all(&conditions, &parts, chance * (double)parts.count);
    return drift_judge_total(&conditions, machine,
                             squared(2 * conditions.weight[BASE]) +
                                 squared(2 * conditions.weight[NEW]),
                             &changes, chance);
}

/* Above 1 where it is real. */
static double strength_of(const struct change *change)
{
    double width = change->high - change->low;
    return width > 0 ? fabs(change->high + change->low) / width : change->low ? INFINITY : 0;
}

static void find_steps_of(const struct history *history, uint32_t item, step_array *steps)
{
    size_t count = history_point_count(history);
    AUTO_FREE bool *is_proposed = NEW_N(bool, count + 1);
    propose(history, item, false, is_proposed);
    if (item != HISTORY_TOTAL && !history->count_noise)
        propose(history, item, true, is_proposed);
    AUTO_ARRAY u32_array bounds = {};
    for (uint32_t point = 0; point <= count; point++)
        if (!point || point == count || is_proposed[point])
            ARRAY_PUSH(&bounds, point);
    /* changes[i] is that at bounds[i + 1]. */
    AUTO_ARRAY change_array changes = {};
    for (size_t i = 0; i + 2 < bounds.count; i++)
        ARRAY_PUSH(&changes, judge_step(history, item, &bounds.items[i]));
    while (changes.count) {
        size_t weakest = 0;
        for (size_t i = 1; i < changes.count; i++)
            if (strength_of(&changes.items[i]) < strength_of(&changes.items[weakest]))
                weakest = i;
        if (change_is_real(&changes.items[weakest]))
            break;
        for (size_t i = weakest; i + 1 < changes.count; i++)
            changes.items[i] = changes.items[i + 1];
        for (size_t i = weakest + 1; i + 1 < bounds.count; i++)
            bounds.items[i] = bounds.items[i + 1];
        changes.count--;
        bounds.count--;
        for (size_t i = weakest ? weakest - 1 : 0; i <= weakest && i < changes.count; i++)
            changes.items[i] = judge_step(history, item, &bounds.items[i]);
    }
    for (size_t i = 0; i < changes.count; i++)
        ARRAY_PUSH(steps, {item, bounds.items[i + 1], changes.items[i]});
}

step_array history_find_steps(const struct history *history)
{
    step_array steps = {};
    for (uint32_t item = 0; item < history->item_count; item++)
        if (item >= HISTORY_FIRST_ITEM || (item == HISTORY_TOTAL && history->has_total))
            find_steps_of(history, item, &steps);
    return steps;
}
