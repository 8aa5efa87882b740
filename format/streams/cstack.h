/* What `calrec -m cstack` records: where each thread's wall-clock time went. */
#pragma once

#include "format/streams.h"

/*
 * A stream of samples whose weights are nanoseconds, and add up to each thread's measured life.
 * A row is a stretch of one thread in one state, of up to about a second, that began near its time.
 * The stream's period is the interval between looks. A row counts as `samples` samples: its weight
 * in periods, rounded so that the errors cancel, which can give 0.
 */
#define CSTACK_NAME "cstack"
#define CSTACK_EVENT "wall-clock"
#define CSTACK_EXTRA_COLUMNS                                                                       \
    "samples:number state:number call:string kind:string primitive:string variable:frame "         \
    "members:string holder:thread holder_stack:stack holder_state:number"
#define TRACE_CSTACK                                                                               \
    ((struct trace_stream_type){CSTACK_NAME, TRACE_SAMPLE_COLUMNS " " CSTACK_EXTRA_COLUMNS})
enum {
    CSTACK_SAMPLES = TRACE_SAMPLE_COLUMN_COUNT,
    CSTACK_STATE,        /* enum wall_state. The columns after it are 0 unless it is WALL_BLOCKED */
    CSTACK_CALL,         /* a system call's name, "page fault" or "stopped" */
    CSTACK_KIND,         /* of primitive, as in "mutex"; 0 for a sleep */
    CSTACK_PRIMITIVE,    /* its address, or what its descriptor refers to */
    CSTACK_VARIABLE,     /* the place in a module's data where it lies, if it does */
    CSTACK_MEMBERS,      /* of an epoll set */
    CSTACK_HOLDER,       /* the owner of a lock, or the thread that is being joined */
    CSTACK_HOLDER_STACK, /* 0 where it ran and no sample fell near enough */
    CSTACK_HOLDER_STATE,
    CSTACK_COLUMN_COUNT,
};

/* The values are part of the format. */
enum wall_state {
    WALL_RUNNING,
    WALL_READY, /* waiting for a CPU */
    WALL_BLOCKED,
    WALL_UNKNOWN, /* the thread ended before the first look at it */
    WALL_STATES,
};

/*
 * One row for each thread of a cycle of waits, repeated while the cycle lasts. `since` is when the
 * thread was first seen in its wait. The other columns are as above.
 */
#define TRACE_DEADLOCKS                                                                            \
    ((struct trace_stream_type){"deadlocks",                                                       \
                                "time:time thread:thread since:time stack:stack kind:string "      \
                                "primitive:string variable:frame holder:thread"})
enum {
    DEADLOCK_TIME,
    DEADLOCK_THREAD,
    DEADLOCK_SINCE,
    DEADLOCK_STACK,
    DEADLOCK_KIND,
    DEADLOCK_PRIMITIVE,
    DEADLOCK_VARIABLE,
    DEADLOCK_HOLDER,
    DEADLOCK_COLUMN_COUNT,
};

/* Present if the stream is one moment: a row of one period for each thread. */
#define FACT_CSTACK_SNAPSHOT "cstack.snapshot"
