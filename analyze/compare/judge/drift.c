#include "analyze/compare/judge/drift.h"

#include <math.h>

enum {
    SMALL_POOLS = 8,
    MAX_WITNESSES = 256,
    FEWEST_SAMPLES = 20,
    ENOUGH_FOR_SPREAD = 8,
};
/* Functions differ in how much they suffer from a slow machine: unevenness per unit of drift. */
static const double UNEVEN_DRIFT = 0.08;
/* The density, by the logarithm of its ratio, that a function has from real changes. */
static const double CHANGED_DENSITY = 0.05;
/*
 * A task that shares its CPU is preempted some hundred times a second, and on an idle one hardly.
 */
static const double HALF_CROWDED_RATE = 100;
/* What others' use of the caches and the core can cost, in the machine's standard deviations. */
static const double CROWDED_DEVIATIONS = 4;

void side_runs_add(struct side_runs *side, double total, double preemption_rate)
{
    spread_add(&side->logarithms, log(total + 1e-300));
    spread_add(&side->crowding, preemption_rate / (preemption_rate + HALF_CROWDED_RATE));
}

struct machine_spread drift_machine_spread(struct noise noise, const struct side_runs sides[SIDES],
                                           bool is_interleaved, double chance)
{
    const struct spread totals[SIDES] = {sides[BASE].logarithms, sides[NEW].logarithms};
    double freedom = totals[BASE].count + totals[NEW].count - 2;
    double assumed = squared(noise.machine), squares = totals[BASE].squares + totals[NEW].squares;
    double variance = (assumed + squares) / (1 + freedom);
    double of_means = variance * (1 / totals[BASE].count + 1 / totals[NEW].count);
    /*
     * Runs made one after another share the machine's state, which their spread cannot show.
     * Three quarters of the assumed variance is taken to be that slow, on each side.
     */
    double unseen = is_interleaved ? 0 : 1.5 * assumed * freedom / (1 + freedom);
    double deviation = sqrt(of_means + unseen);
    double observed_share = squares / (assumed + squares) * of_means / squared(deviation);
    double critical = statistics_critical_value(
        chance, observed_share > 0 ? (2 + freedom) / squared(observed_share) : INFINITY);
    /* Crowding excuses only the side that suffered it. */
    double crowding = sides[NEW].crowding.mean - sides[BASE].crowding.mean;
    crowding = isnan(crowding) ? 0 : crowding;
    double excused = CROWDED_DEVIATIONS * noise.machine * crowding;
    return (struct machine_spread){deviation, MIN(excused, 0) - critical * deviation,
                                   MAX(excused, 0) + critical * deviation, crowding};
}

/* A function, or a pool of small ones, that both sides sampled. */
struct witness {
    double ratio;          /* logarithm */
    double variance;       /* of the ratio */
    double per_unevenness; /* what a unit of squared unevenness adds to that */
};

typedef ARRAY(struct witness) witness_array;

static void add_witness(witness_array *witnesses, const struct conditions *conditions,
                        const struct item_evidence *item)
{
    struct witness witness = {};
    for (enum side side = BASE; side < SIDES; side++) {
        const struct evidence *seen = &item->sides[side];
        if (seen->cost <= 0)
            return;
        double cost = seen->cost / conditions->runs[side];
        witness.ratio += side == NEW ? log(cost) : -log(cost);
        witness.per_unevenness += conditions->total[side] / cost;
        witness.variance +=
            seen->variance / squared(seen->cost) +
            squared(conditions->noise.uneven) * conditions->total[side] / seen->cost;
    }
    if (witness.variance > 0)
        ARRAY_PUSH(witnesses, witness);
}

static int compare_witnesses(const void *a, const void *b)
{
    return COMPARE(((const struct witness *)a)->variance, ((const struct witness *)b)->variance);
}

static witness_array witnesses_among(const struct conditions *conditions,
                                     const evidence_array *functions)
{
    witness_array witnesses = {};
    struct item_evidence pools[SMALL_POOLS] = {};
    size_t small = 0;
    ARRAY_EACH (function, functions) {
        double samples = function->sides[BASE].samples + function->sides[NEW].samples;
        if (samples >= FEWEST_SAMPLES) {
            add_witness(&witnesses, conditions, function);
        } else if (samples) {
            struct item_evidence *pool = &pools[small++ % SMALL_POOLS];
            for (enum side side = BASE; side < SIDES; side++) {
                pool->sides[side].cost += function->sides[side].cost;
                pool->sides[side].variance += function->sides[side].variance;
                pool->sides[side].samples += function->sides[side].samples;
            }
        }
    }
    for (size_t i = 0; i < SMALL_POOLS; i++)
        if (pools[i].sides[BASE].samples + pools[i].sides[NEW].samples >= FEWEST_SAMPLES)
            add_witness(&witnesses, conditions, &pools[i]);
    ARRAY_SORT(&witnesses, compare_witnesses);
    witnesses.count = MIN(witnesses.count, (size_t)MAX_WITNESSES);
    return witnesses;
}

static double normal_density(double distance, double variance)
{
    return exp(-squared(distance) / (2 * variance)) / sqrt(2 * M_PI * variance);
}

/* Each witness either follows the shared factor or has really changed, and so has the whole. */
static double log_likelihood(const witness_array *witnesses, double shared, double deviation)
{
    double sum = log(normal_density(shared, squared(deviation) + 1e-8) + CHANGED_DENSITY);
    ARRAY_EACH (witness, witnesses)
        sum += log(normal_density(witness->ratio - shared, witness->variance) + CHANGED_DENSITY);
    return sum;
}

/* Climbs to the nearest peak, by means of the witnesses that agree. Gives their precision. */
static double climb(const witness_array *witnesses, double *shared, double deviation)
{
    double precision = 0;
    for (int step = 0; step < 20; step++) {
        struct witness prior = {0, squared(deviation) + 1e-8};
        double sum = 0;
        precision = 0;
        for (size_t i = 0; i <= witnesses->count; i++) {
            const struct witness *witness = i < witnesses->count ? &witnesses->items[i] : &prior;
            double density = normal_density(witness->ratio - *shared, witness->variance);
            double weight = density / (density + CHANGED_DENSITY) / witness->variance;
            sum += weight * witness->ratio;
            precision += weight;
        }
        *shared = sum / precision;
    }
    return precision;
}

/* The squared unevenness at which three witnesses in four lie as near as they should. */
static double observed_unevenness(const witness_array *witnesses, double shared)
{
    const double normal_quartile = 1.15;
    AUTO_ARRAY real_array needs = {};
    ARRAY_EACH (witness, witnesses)
        ARRAY_PUSH(&needs,
                   (squared((witness->ratio - shared) / normal_quartile) - witness->variance) /
                       witness->per_unevenness);
    return needs.count < ENOUGH_FOR_SPREAD ? 0 : statistics_quantile(&needs, 0.75);
}

double drift_estimate(struct conditions *conditions, const evidence_array *functions,
                      struct machine_spread machine)
{
    AUTO_ARRAY witness_array witnesses = witnesses_among(conditions, functions);
    double shared = 0, best = log_likelihood(&witnesses, 0, machine.deviation);
    ARRAY_EACH (witness, &witnesses) {
        double likelihood = log_likelihood(&witnesses, witness->ratio, machine.deviation);
        if (likelihood > best) {
            best = likelihood;
            shared = witness->ratio;
        }
    }
    double precision = climb(&witnesses, &shared, machine.deviation);
    bool is_machines = shared >= machine.lowest && shared <= machine.highest;
    conditions->drift = is_machines ? exp(shared) : 1;
    conditions->drift_variance = is_machines ? 1 / precision : squared(machine.deviation);
    if (conditions->is_of_shares) {
        conditions->drift = 1;
        conditions->drift_variance = 0;
    }
    /* A release that changes most functions must not pass for a noisy machine. */
    double most = squared(2 * conditions->noise.uneven);
    conditions->extra_unevenness = MAX(MIN(observed_unevenness(&witnesses, shared), most),
                                       squared(UNEVEN_DRIFT * log(conditions->drift)));
    return exp(shared);
}

struct change drift_judge_total(const struct conditions *conditions, struct machine_spread machine,
                                double within, const change_array *functions, double chance)
{
    struct change total = {{conditions->total[BASE], conditions->total[NEW]}};
    double critical = statistics_critical_value(chance, INFINITY);
    double plain = total.own = change_amount(&total), margin = critical * sqrt(within);
    total.low = plain - hypot(total.cost[BASE] * expm1(machine.highest), margin);
    total.high = plain + hypot(total.cost[BASE] * expm1(machine.lowest), margin);
    verdict_conclude(&total);
    if (change_is_real(&total))
        return total;
    struct change net = {{total.cost[BASE], total.cost[NEW]}};
    ARRAY_EACH (change, functions)
        if (change_is_real(change)) {
            net.own += change->own;
            net.variance += change->variance;
        }
    net.low = MIN(net.own - critical * sqrt(net.variance), plain - margin);
    net.high = MAX(net.own + critical * sqrt(net.variance), plain + margin);
    verdict_conclude(&net);
    /* Many changes that are each too small to be real may have made up for the large ones. */
    double left = total.cost[NEW] - conditions->drift * total.cost[BASE];
    return change_is_real(&net) && left / net.own > 0.5 ? net : total;
}
