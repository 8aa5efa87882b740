/*
 * Puts kernel records into the order of time. perf writes each CPU's records in turn, and marks
 * the end of each such round: what is older than the newest record of the round before is complete.
 * A file without those marks is ordered within a window of bounded size.
 */
#pragma once

#include "record/import/perf/perf_source.h"
#include "record/kernel/decode.h"

struct perf_record {
    uint64_t time_ns, serial;
    const struct perf_event_header *record;
    uint32_t event;
    bool is_copy;
};

/* A zeroed one is empty. */
struct perf_order {
    ARRAY(struct perf_record) heap;
    uint64_t serial, copied_bytes;
    uint64_t newest_ns, newest_of_last_round_ns, complete_until_ns;
    struct perf_record given;
};

/* `sample` is what the record decoded to. */
void perf_order_add(struct perf_order *order, struct perf_source_record next, size_t event,
                    const struct sample *sample);
void perf_order_end_round(struct perf_order *order);
/* The oldest record, if it need not wait; else nullptr. It is valid until the next call. */
const struct perf_record *perf_order_take(struct perf_order *order, bool is_at_end);
void perf_order_deinit(struct perf_order *order);
