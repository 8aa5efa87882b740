/*
 * Names that the recorder learned after it had written the frames, as when a JVM writes its perf
 * map at exit. A row names the module's frames from `start` for `size` bytes that have no name of
 * their own. Where rows overlap, the one written last holds.
 */
#pragma once

#include "format/streams.h"

#define TRACE_LATE_NAMES                                                                           \
    ((struct trace_stream_type){"late_names", "module:module start:delta size:number "             \
                                              "name:string"})
enum {
    LATE_NAME_MODULE,
    LATE_NAME_START,
    LATE_NAME_SIZE,
    LATE_NAME_TEXT,
    LATE_NAME_COLUMN_COUNT,
};
