/*
 * A machine's speed changes from run to run, and moves all functions together. What most functions
 * share is put down to it, up to what a machine can plausibly do.
 */
#pragma once

#include "analyze/compare/judge/verdict.h"

/* What is known of the machine's part in the ratio of the two sides' totals. */
struct machine_spread {
    double deviation;       /* of the ratio's logarithm */
    double lowest, highest; /* of the same: beyond them a change is real */
    double crowding;        /* the new side's less the base's, or 0 where that is not known */
};

/* A side's runs as wholes. A zeroed one is empty. */
struct side_runs {
    struct spread logarithms; /* of their totals */
    struct spread crowding;   /* from 0 on an idle machine to 1 on a busy one */
};

/* `preemption_rate` is for a second of CPU time, and may be NAN. */
void side_runs_add(struct side_runs *side, double total, double preemption_rate);
struct machine_spread drift_machine_spread(struct noise noise, const struct side_runs sides[SIDES],
                                           bool is_interleaved, double chance);
/* Fills in the conditions' drift and extra unevenness. Gives the factor that functions share. */
double drift_estimate(struct conditions *conditions, const evidence_array *functions,
                      struct machine_spread machine);
/*
 * The total has changed if no machine could explain it, or else by what its functions really did.
 * `within` is the variance of its change that the runs show within themselves.
 */
struct change drift_judge_total(const struct conditions *conditions, struct machine_spread machine,
                                double within, const change_array *functions, double chance);
