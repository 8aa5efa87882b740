/* Writes what the watches have seen into the trace. */
#pragma once

#include "record/waits/watch.h"

struct wall_rows {
    struct watches *watches;
    struct sample_stream stream;
    uint64_t sample_period_ns;
    bool samples_kernel;
};

/* Each thread's time up to its last look. With `is_last`, no number in the trace is kept. */
void wall_rows_settle_all(struct wall_rows *rows, bool is_last);
/* The same for one thread, whose ledger is about to close. */
void wall_rows_settle(struct wall_rows *rows, struct watch *watch);
/* One row for each thread, as it was last seen or sampled. */
void wall_rows_snapshot(struct wall_rows *rows);
