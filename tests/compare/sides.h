/* Synthetic traces to compare, and checks on what diff says of them. */
#pragma once

#include "common/text/text.h"
#include "tests/support/synthetic.h"

/* From "main;a 500,main;b 300": stacks and their samples, of a millisecond each. */
static inline struct synthetic *with_samples(struct synthetic *trace, const char *stacks)
{
    AUTO_FREE char *copy = text_copy(stacks);
    for (char *rest = copy, *line; (line = strsep(&rest, ","));) {
        char *count = strrchr(line, ' ');
        *count = '\0';
        synthetic_samples(trace, line, strtoul(count + 1, nullptr, 10));
    }
    return trace;
}

static inline struct synthetic *trace_named(const char *name)
{
    return synthetic_create(hash_bytes(name, strlen(name)));
}

static inline void save_samples(const char *name, const char *stacks)
{
    synthetic_save(with_samples(trace_named(name), stacks), name);
}

/* Makes the samples that follow those of another event. */
static inline void switch_event(struct synthetic *trace, const char *event, const char *unit,
                                uint64_t period)
{
    struct trace_stream stream = trace->tables.streams.items[trace->stream];
    stream.event = trace_add_string(&trace->tables, event);
    stream.unit = trace_add_string(&trace->tables, unit);
    stream.period = period;
    trace->stream = trace_add_stream(&trace->tables, stream);
}

static inline json_t *diff_of(const char *arguments)
{
    return run_json("calrep diff --format json %s", arguments);
}

static inline json_t *diff_of_samples(const char *base, const char *new)
{
    save_samples("base.clt", base);
    save_samples("new.clt", new);
    return diff_of("base.clt new.clt");
}

static inline json_t *rows_of(json_t *report, const char *table)
{
    return json_object_get(json_object_get(report, "tables"), table);
}

static inline json_t *first_row(json_t *report, const char *table)
{
    return json_array_get(rows_of(report, table), 0);
}

static inline const char *text_at(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "(none)";
}

static inline json_t *function_row(json_t *report, const char *function)
{
    return find_row(report, "functions", "function", function);
}

static inline const char *verdict_of(json_t *report, const char *function)
{
    return text_at(function_row(report, function), "verdict");
}

/* In all the tables. */
static inline size_t significant_rows(json_t *report)
{
    size_t count = 0, index;
    const char *key;
    json_t *rows, *row;
    json_object_foreach(json_object_get(report, "tables"), key, rows)
        json_array_foreach(rows, index, row) count +=
        json_is_true(json_object_get(row, "significant"));
    return count;
}

#define assert_text(actual, expected)                                                              \
    do {                                                                                           \
        const char *actual_ = (actual);                                                            \
        cr_assert_str_eq(actual_, expected, "%s is '%s', not '%s'", #actual, actual_, expected);   \
    } while (0)

#define assert_near(value, expected) assert_between(value, (expected) - 1e-6, (expected) + 1e-6)

static inline void assert_refused(const char *command, const char *words)
{
    struct outcome outcome = run("%s", command);
    cr_assert_eq(outcome.status, 2, "%s ended with %d", command, outcome.status);
    assert_contains(outcome.err, words);
    cr_assert_eq(strchr(outcome.err, '\n')[1], '\0', "more than one line: %s", outcome.err);
}
