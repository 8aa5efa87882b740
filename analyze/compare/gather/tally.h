/* Sums each run's cells by function, module, thread and call path, as evidence for the verdicts. */
#pragma once

#include "analyze/compare/comparison.h"

struct tally {
    evidence_array items[BREAKDOWNS];
    struct item_evidence total;
};

/* The event has its basis and its sides' totals, and gets its paths. The cells hold nodes. */
void tally_init(struct tally *tally, struct comparison *comparison, struct compared_event *event);
void tally_deinit(struct tally *tally);
