/*
 * All that a trace holds beside its tables is rows of 64-bit values, in streams. A stream names
 * its columns and their types, as in "time:time thread:thread calls:number", so any stream can be
 * read, renumbered and copied by code that has never heard of it. Rows are in no set order.
 *
 * Types: number; delta (a number that is near the one before); time (nanoseconds since the run
 * began, kept to the microsecond); and a number in a table: string, module, symbol, frame, stack,
 * process, thread.
 *
 * The streams that every trace has are below. A measurement's own have a header in streams/.
 */
#pragma once

#include "common/error.h"
#include "format/tables.h"

enum {
    TRACE_MAX_COLUMNS = 64,
    TRACE_MAX_COLUMNS_BYTES = 4096, /* of their list, which is parsed for each part of rows */
};

/* A type below TRACE_TABLE_COUNT is that enum trace_table. */
enum trace_column_type {
    TRACE_TYPE_NUMBER = TRACE_TABLE_COUNT,
    TRACE_TYPE_DELTA,
    TRACE_TYPE_TIME,
    TRACE_TYPE_COUNT,
};

struct trace_schema {
    size_t count;
    struct trace_column {
        const char *name; /* within the text that was parsed: it does not end in NUL */
        size_t name_size;
        int type;
    } columns[TRACE_MAX_COLUMNS];
};

[[nodiscard]] struct error *trace_schema_parse(const char *columns, struct trace_schema *schema);

/* Some rows of one stream, by column. Numbers in tables have been checked, and may be 0. */
struct trace_batch {
    uint32_t stream;
    size_t rows;
    struct trace_schema schema;
    const uint64_t *columns[TRACE_MAX_COLUMNS];
};

/* A column by name and type, as in "address:frame"; nullptr if the stream has none. */
const uint64_t *trace_batch_column(const struct trace_batch *batch, const char *column);

/* `row` has room for TRACE_MAX_COLUMNS. */
static inline void trace_batch_row(const struct trace_batch *batch, size_t at, uint64_t *row)
{
    for (size_t column = 0; column < batch->schema.count; column++)
        row[column] = batch->columns[column][at];
}

/* A stream that is not of samples. */
struct trace_stream_type {
    const char *name;
    const char *columns;
};

uint32_t trace_add_records(struct trace_tables *tables, uint32_t run,
                           struct trace_stream_type type);
/* Whether the batch has this name and starts with these columns, to be read by position. */
bool trace_batch_is(const struct trace_tables *tables, const struct trace_batch *batch,
                    struct trace_stream_type type);

/* A stream of samples starts with these columns; the reader checks that. */
#define TRACE_SAMPLE_COLUMNS "time:time thread:thread cpu:number stack:stack weight:delta"
enum {
    TRACE_SAMPLE_TIME,
    TRACE_SAMPLE_THREAD,
    TRACE_SAMPLE_CPU,
    TRACE_SAMPLE_STACK,
    TRACE_SAMPLE_WEIGHT, /* how much of the stream's unit the sample stands for */
    TRACE_SAMPLE_COLUMN_COUNT,
};
#define TRACE_UNIT_NANOSECONDS "nanoseconds"
#define TRACE_UNIT_EVENTS "events"

/* Facts about a run. Of rows with one key, the last holds. */
#define TRACE_FACTS ((struct trace_stream_type){"facts", "key:string value:string"})
#define FACT_RECORDER "recorder"         /* "calrec VERSION" */
#define FACT_START "start"               /* nanoseconds since 1970 */
#define FACT_SCOPE "scope"               /* launch, attach, system or import */
#define FACT_PROGRAM "program"           /* as typed, or the names attached to */
#define FACT_ARGUMENTS "arguments"       /* quoted for a shell, with --save-args */
#define ARGUMENTS_NOT_SAVED "ARG..."     /* otherwise its value, if there were any */
#define FACT_MEASUREMENTS "measurements" /* joined by commas */
#define FACT_FREQUENCY "frequency"       /* samples per second of CPU time, where one was set */
#define FACT_HOST "host"
#define FACT_KERNEL "kernel"
#define FACT_ARCHITECTURE "architecture"
#define FACT_CPU_MODEL "cpu_model"
#define FACT_CPU_COUNT "cpu_count"
#define FACT_KERNEL_SAMPLED "kernel_sampled" /* yes or no */
#define FACT_SNAPSHOT_BYTES "snapshot_bytes"
#define FACT_ENDING "ending"       /* in words: "exit status 0", "signal 9", "detached" */
#define FACT_SEGMENT "segment"     /* its number in the run, from 1 */
#define FACT_LABEL_PREFIX "label." /* then the user's key */
#define FACT_NOTE_PREFIX "note."   /* then a topic: a sentence that reports show */
#define FACT_COPIED_IN_PART FACT_NOTE_PREFIX "copied_in_part"

/* Amounts that add up, over rows, segments and runs. A name that is absent was not measured. */
#define TRACE_TOTALS ((struct trace_stream_type){"totals", "name:string amount:number"})
#define TOTAL_REAL_NS "real_ns" /* for which measuring was switched on */
#define TOTAL_CPU_NS "cpu_ns"   /* the target's, user and system, over that time */
#define TOTAL_USER_NS "user_ns"
#define TOTAL_SYSTEM_NS "system_ns"
#define TOTAL_MINOR_FAULTS "minor_faults"
#define TOTAL_MAJOR_FAULTS "major_faults"
#define TOTAL_VOLUNTARY_SWITCHES "voluntary_switches"
#define TOTAL_INVOLUNTARY_SWITCHES "involuntary_switches"
#define TOTAL_LOST_SAMPLES "lost_samples"
#define TOTAL_LOST_RECORDS "lost_records" /* of mappings, forks and execs */
#define TOTAL_THROTTLES "throttles"
#define TOTAL_OVERHEAD_SAMPLES "overhead_samples" /* in code that counts calls; not kept */
#define TOTAL_THROTTLED_NS "throttled_ns"

/* The end of a thread. That of a process's last thread is the end of the process. */
#define TRACE_EXITS ((struct trace_stream_type){"exits", "time:time thread:thread"})
