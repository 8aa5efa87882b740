/*
 * Any number of traces, read into one set of tables: the runs' facts and totals, their threads, and
 * a series of summed samples for each event. Functions are in functions.h.
 */
#pragma once

#include "analyze/model/series.h"
#include "analyze/symbols/symbolizer.h"
#include "format/reader.h"

typedef ARRAY(const char *) text_array;

/* A zeroed one keeps everything. */
struct filter_options {
    text_array processes, threads;             /* names and numbers, joined by commas */
    text_array focus, ignore, skip;            /* patterns */
    text_array module_include, module_exclude; /* joined by colons or commas */
    uint64_t from_ns, to_ns;                   /* to_ns is 0 for no end */
};

struct profile_options {
    struct filter_options filter;
    struct symbol_options symbols;
    bool inlines;   /* patterns match inlined functions too */
    bool by_thread; /* see struct series */
};

struct profile_fact {
    const char *key, *value;
};

struct profile_total {
    const char *name;
    uint64_t amount;
};

/* Numbered as the tables' runs. */
struct profile_run {
    ARRAY(struct profile_fact) facts;
    ARRAY(struct profile_total) totals;
    uint32_t trace;   /* the first that holds it, as a position in `traces` */
    uint64_t samples; /* of every event, before the filters */
};

/* A thread through all its renamings. Number 0 stands for none. */
struct profile_thread {
    uint32_t process; /* in the tables */
    uint32_t tid;
    const char *name; /* the last */
    uint64_t start_ns;
    uint64_t end_ns; /* 0 if it outlived the recording */
};

struct profile_trace {
    const char *path;
    struct trace_health health;
};

struct profile {
    struct profile_options options;
    struct warnings *warnings;
    struct trace_tables tables;
    struct symbolizer *symbolizer;
    ARRAY(struct profile_trace) traces;
    ARRAY(struct profile_run) runs;
    ARRAY(struct profile_thread) threads;
    ARRAY(struct series *) series; /* one for each kind of sample stream, in the traces' order */
    u64_array stream_rows;         /* by stream */

    /* The model's own. */
    struct filter *filter;
    struct function_index *functions;
    u32_array thread_of, series_of_stream;
    struct map thread_by_identity, fact_positions, total_positions;
    ARRAY(struct series *) owned_series;
};

/* The options' lists must outlive the profile. It fails on a bad pattern. */
[[nodiscard]] struct error *profile_create(const struct profile_options *options,
                                           struct warnings *warnings, struct profile **created);
void profile_destroy(struct profile *profile);
/*
 * Once for a profile. The visitor, which may be nullptr, sees each raw batch after the profile has.
 * Its progress counts the bytes of all the traces.
 */
[[nodiscard]] struct error *profile_load(struct profile *profile, const char *const *paths,
                                         size_t count, const struct trace_visitor *visitor);

/* For a visitor: whether the filters keep a sample. The numbers are the trace's. */
bool profile_keeps(struct profile *profile, uint64_t time_ns, uint32_t trace_thread,
                   uint32_t stack);
/* The same for a row that has no time and no stack. */
bool profile_keeps_thread(struct profile *profile, uint32_t trace_thread);
/* Whether an option leaves samples out. */
bool profile_is_filtered(const struct profile *profile);
/* Whether an option takes frames out of stacks. */
bool profile_reshapes_stacks(const struct profile *profile);
/* After loading: a raw stack without those frames. Cells hold such stacks. */
uint32_t profile_shown_stack(struct profile *profile, uint32_t stack);

static inline uint32_t profile_thread_of(const struct profile *profile, uint32_t trace_thread)
{
    return profile->thread_of.items[trace_thread];
}

static inline const struct trace_process *profile_process_of(const struct profile *profile,
                                                             uint32_t thread)
{
    return &profile->tables.processes.items[profile->threads.items[thread].process];
}

static inline const char *profile_text(const struct profile *profile, uint32_t string)
{
    return trace_string(&profile->tables, string);
}

/* The path of a trace that is cut short or damaged, or a copy of one; else nullptr. */
const char *profile_partial_trace(const struct profile *profile);
/* nullptr if absent. With run 0: of the first run that has it. */
const char *profile_fact(const struct profile *profile, uint32_t run, const char *key);
/* False if it was not measured. With run 0: summed over the runs. */
bool profile_total(const struct profile *profile, uint32_t run, const char *name, uint64_t *amount);
/* Whether a run's FACT_MEASUREMENTS, or a stream of samples, names it. */
bool profile_has_measurement(const struct profile *profile, const char *measurement);
/* The series that a batch of samples goes to; nullptr for other streams. */
struct series *profile_series_of(const struct profile *profile, uint32_t stream);
