/* What --system-usage and --memory-usage record. A row's thread stands for its whole process. */
#pragma once

#include "format/streams.h"

/*
 * Amounts that add up, over rows and segments. Thread 0 has the I/O that a launched program did
 * after the last reading of a thread, where it is not known in which of its processes.
 */
#define TRACE_RUN_STATUS                                                                           \
    ((struct trace_stream_type){"run_status",                                                      \
                                "thread:thread running:number ready:number blocked:number"})
enum {
    RUN_STATUS_THREAD,
    RUN_STATUS_RUNNING, /* nanoseconds, summed over threads */
    RUN_STATUS_READY,
    RUN_STATUS_BLOCKED,
    RUN_STATUS_COLUMN_COUNT,
};

#define TRACE_IO_USAGE                                                                             \
    ((struct trace_stream_type){"io_usage", "thread:thread read:number written:number "            \
                                            "reads:number writes:number storage_read:number "      \
                                            "storage_written:number"})
enum {
    IO_USAGE_THREAD,
    IO_USAGE_FIRST_AMOUNT, /* bytes and calls, in the order of /proc/PID/io */
    IO_USAGE_AMOUNTS = 6,
};

/* Times are in nanoseconds, of the `timed` calls whose start and end were both seen. */
#define TRACE_SYSCALLS                                                                             \
    ((struct trace_stream_type){"syscalls", "thread:thread name:string calls:number "              \
                                            "errors:number timed:number total:number "             \
                                            "shortest:number longest:number"})
enum {
    SYSCALLS_THREAD,
    SYSCALLS_NAME,
    SYSCALLS_CALLS,
    SYSCALLS_ERRORS,
    SYSCALLS_TIMED,
    SYSCALLS_TOTAL,
    SYSCALLS_SHORTEST,
    SYSCALLS_LONGEST,
    SYSCALLS_COLUMN_COUNT,
};

/* Sizes are in KiB. `weighted` divides each page among those who map it. */
#define TRACE_MEMORY_USAGE                                                                         \
    ((struct trace_stream_type){"memory_usage", "time:time thread:thread moment:number "           \
                                                "resident:delta shared:delta private:delta "       \
                                                "weighted:delta swapped:delta"})
enum {
    MEMORY_USAGE_TIME,
    MEMORY_USAGE_THREAD,
    MEMORY_USAGE_MOMENT, /* enum memory_moment */
    MEMORY_USAGE_RESIDENT,
    MEMORY_USAGE_SHARED,
    MEMORY_USAGE_PRIVATE,
    MEMORY_USAGE_WEIGHTED,
    MEMORY_USAGE_SWAPPED,
    MEMORY_USAGE_COLUMN_COUNT,
};

enum memory_moment {
    MEMORY_AT_BEGIN,
    MEMORY_TIMED,  /* written only if something has changed */
    MEMORY_AT_END, /* the last reading that the process lived to see */
    MEMORY_MOMENTS,
};

/* The machine's memory when recording began, in KiB, for each NUMA node. */
#define TRACE_MEMORY_NODES                                                                         \
    ((struct trace_stream_type){"memory_nodes", "node:number cpus:string total:number "            \
                                                "free:number"})
enum {
    MEMORY_NODE_NUMBER,
    MEMORY_NODE_CPUS,
    MEMORY_NODE_TOTAL,
    MEMORY_NODE_FREE,
    MEMORY_NODE_COLUMN_COUNT,
};
