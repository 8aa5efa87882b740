/* A comparison in one line, and its gate. */
#pragma once

#include "analyze/compare/judge/verdict.h"
#include "analyze/table/table.h"

/* A zeroed one has seen nothing. Percentages are of the base's total, less the machine's part. */
struct diff_outcome {
    size_t grown, shrunk, others;
    const char *worst; /* the largest real growth */
    double worst_percent;
    const char *named, *sentence; /* the growth that says most */
    double named_percent;
};

/* The name must live as long as the document. */
void diff_outcome_weigh(struct diff_outcome *outcome, const struct change *change, double total,
                        const char *name, const char *event, struct document *document);
/* Adds it to the heading and to "run". `limit` is negative for no gate. Says whether that trips. */
bool diff_outcome_conclude(const struct diff_outcome *outcome, double limit,
                           struct document *document);
