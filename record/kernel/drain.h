/*
 * Empties the rings into a recording. Samples are too large to be held back and sorted, so task
 * events are sorted and applied first, and each sample finds the state of its own moment.
 */
#pragma once

#include "record/kernel/probe.h"
#include "record/pipeline/recording.h"

struct held_record {
    uint64_t time_ns;
    size_t at; /* in `held_words` */
    const struct probe *probe;
};

/* What one ring of samples has held of late. */
struct ring_history {
    uint64_t throttled_since_ns;
    uint32_t records, unwanted; /* both are halved now and then */
};

struct drain {
    struct probe_set *probes;
    struct recording *recording;
    bool may_cover_twice; /* a thread may have both inherited an event and been given its own */

    uint64_t missed_since_ns; /* not 0 while task events may have been lost */
    bool has_missed;          /* ever */
    uint64_t reread_ns;
    uint64_t task_events;   /* so far */
    uint64_t drained_to_ns; /* every earlier sample has been taken */

    ARRAY(struct held_record) held;
    u64_array held_words, spare;
    ARRAY(struct ring_history) histories;
};

void drain_rings(struct drain *drain);
/* Once the probes are off: also counts the losses that the kernel has not announced. */
void drain_finally(struct drain *drain);
void drain_deinit(struct drain *drain);
