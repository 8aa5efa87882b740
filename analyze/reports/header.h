/* The head of a report: what ran, where, what was measured, and what the samples miss. */
#pragma once

#include "analyze/command/analysis.h"

/* Fills the document's title, heading and "run", and adds the recorder's notes. */
void header_add(const struct analysis *analysis, struct document *document);
/* Its warnings of filters that leave nothing. */
void header_check_filters(struct profile *profile);
/* Its part that accounts for lost, throttled, truncated and unnamed samples and unsampled time. */
void header_add_quality(struct profile *profile, struct document *document);
/* From nanoseconds since 1970, as in "2027-01-02 12:00:00 UTC"; nullptr for 0. */
const char *header_date(uint64_t time_ns, struct document *document);
/* That at which a run began; nullptr if unknown. */
const char *header_start_time(const struct profile *profile, uint32_t run,
                              struct document *document);
