/* Each process's run status and I/O, summed from readings of its threads. */
#pragma once

#include "record/readings/glance.h"
#include "record/readings/readings.h"
#include "record/usage/io_totals.h"

struct thread_activity {
    uint64_t serial, read_ns;
    struct glance glance;
    struct sched_counters counters;
    uint64_t io[IO_USAGE_AMOUNTS];
    double run_share, ready_share; /* of the last interval: the guess for the time after it */

    uint32_t trace_thread; /* 0 while nothing is owed */
    uint64_t owed_ns, owed_run_ns, owed_ready_ns, owed_io[IO_USAGE_AMOUNTS];
    bool has_ended;
};

struct activity {
    bool has_run_status, has_io;
    uint64_t on_since_ns; /* threads born since then started from counters of 0 */
    ARRAY(struct thread_activity) threads;
    struct map positions; /* by serial, from 1 */
    size_t spare_descriptors;
    uint64_t ended_count;
    bool follows_totals;
    struct io_totals totals;
    struct io_figures io_so_far;          /* of those: before measuring, or accounted for */
    uint64_t missed_io[IO_USAGE_AMOUNTS]; /* by readings of threads; owed */
    uint64_t first_process;               /* its serial */
    struct trace_id last_trace_thread;    /* that was written */
    bool has_other_processes;
};

/* Measuring begins, or goes on after a pause. */
void activity_begin(struct activity *activity, struct session *session);
/* Closes the accounts of threads that have ended. Call it after each drain. */
void activity_follow(struct activity *activity, struct session *session);
void activity_read(struct activity *activity, struct session *session);
void activity_write(struct activity *activity, struct session *session);
void activity_deinit(struct activity *activity);
