/* Each process's run status and I/O, summed from readings of its threads. */
#pragma once

#include "format/streams/usage.h"
#include "record/readings/glance.h"
#include "record/readings/readings.h"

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
    /* The processes' own totals hold the I/O that readings of threads miss. */
    bool follows_totals;
    uint64_t io_so_far[IO_USAGE_AMOUNTS]; /* of those totals: before measuring, or accounted for */
    uint64_t missed_io[IO_USAGE_AMOUNTS]; /* owed */
    uint64_t reaped_io[IO_USAGE_AMOUNTS]; /* calrec's, when measuring began */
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
