/* The streams of fcover, fcount and cgprof. A function is the frame of its first instruction. */
#pragma once

#include "format/streams.h"

/*
 * Every function of the chosen modules, in each file. One that has an obstacle, in any row, was
 * not counted: the string says why.
 */
#define TRACE_EXACT_FUNCTIONS                                                                      \
    ((struct trace_stream_type){"exact_functions", "function:frame obstacle:string"})
enum {
    EXACT_FUNCTION,
    EXACT_OBSTACLE,
};

/* Functions that ran, where calls were not counted. */
#define TRACE_EXACT_REACHED ((struct trace_stream_type){"exact_reached", "function:frame"})

/*
 * Calls, which add up over rows. `returns_to` is the call instruction that a stack would show, and
 * 0 where it was not recorded or lies in no module. `jumped_from` is 0 but for a tail call, where
 * it lies in the function that made it.
 */
#define TRACE_EXACT_CALLS                                                                          \
    ((struct trace_stream_type){"exact_calls",                                                     \
                                "function:frame returns_to:frame jumped_from:frame calls:number"})
enum {
    EXACT_RETURNS_TO = 1,
    EXACT_JUMPED_FROM,
    EXACT_CALLS,
};
