/* The tables of whole-run counts and of what is derived from them. */
#pragma once

#include "analyze/counters/model/counts.h"

/* "counts": each event's total. */
void totals_add_counts(const struct counts *counts, struct document *document);
/* Marks the newest table as that of a set on one group. */
void totals_label_table(const struct counts *counts, uint32_t group, const char *set,
                        struct document *document);
