/*
 * What `calrep pack` takes from debug files, so that reports need them no more. The names and
 * bounds of stripped functions go in late_names.h's stream, where the name may then be 0.
 */
#pragma once

#include "format/streams.h"

/*
 * A frame's locations, innermost first from depth 0. `function` is demangled, and is 0 in the last
 * row, which is the real function's. `partial` is 1 where a part of the module's debug
 * information was missing: a debug file then has the last word.
 */
#define TRACE_PACKED_LINES                                                                         \
    ((struct trace_stream_type){                                                                   \
        "packed_lines",                                                                            \
        "frame:frame depth:number function:string file:string line:number partial:number"})
enum {
    PACKED_LINE_FRAME,
    PACKED_LINE_DEPTH,
    PACKED_LINE_FUNCTION,
    PACKED_LINE_FILE,
    PACKED_LINE_NUMBER,
    PACKED_LINE_PARTIAL,
};

/* With --source: the real function's own line, for a run of its instructions. */
#define TRACE_PACKED_STATEMENTS                                                                    \
    ((struct trace_stream_type){"packed_statements",                                               \
                                "module:module start:delta size:number file:string line:delta"})
enum {
    PACKED_STATEMENT_MODULE,
    PACKED_STATEMENT_START,
    PACKED_STATEMENT_SIZE,
    PACKED_STATEMENT_FILE,
    PACKED_STATEMENT_LINE,
};

/* With --source: the bytes of the function at `start`. Longer ones than a string holds are cut. */
#define TRACE_PACKED_CODE                                                                          \
    ((struct trace_stream_type){"packed_code", "module:module start:delta bytes:string"})
enum {
    PACKED_CODE_MODULE,
    PACKED_CODE_START,
    PACKED_CODE_BYTES,
};

/* The compiler and its switches, as DWARF has them for the function at `start`. */
#define TRACE_PACKED_PRODUCERS                                                                     \
    ((struct trace_stream_type){"packed_producers", "module:module start:delta producer:string"})
enum {
    PACKED_PRODUCER_MODULE,
    PACKED_PRODUCER_START,
    PACKED_PRODUCER_TEXT,
};

/*
 * A source file, known by the CRC-64 of its text. With --source the rows also hold that text,
 * in pieces that are numbered from 0.
 */
#define TRACE_PACKED_SOURCES                                                                       \
    ((struct trace_stream_type){"packed_sources",                                                  \
                                "module:module file:string hash:number piece:number text:string"})
enum {
    PACKED_SOURCE_MODULE,
    PACKED_SOURCE_FILE,
    PACKED_SOURCE_HASH,
    PACKED_SOURCE_PIECE,
    PACKED_SOURCE_TEXT,
};
