/* The pmu_trace report: each thread's samples in order, with the counts that they carry. */
#include "analyze/counters/model/code_place.h"
#include "analyze/reports/flat.h"
#include "common/catalogue/events/listing.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

enum {
    MOST_COLUMNS = 2 * SAMPLE_MAX_COUNTERS,
    FIXED_COLUMNS = 4,
    LOOK_AHEAD = 8,
};

struct listed_sample {
    uint64_t time_ns;
    size_t first_count;
    uint32_t frame, cpu, count_count, stream;
};

struct listed_count {
    uint64_t value;
    size_t column;
};

struct listed_thread {
    ARRAY(struct listed_sample) samples;
    ARRAY(struct listed_count) counts;
};

struct pmu_trace {
    u32_array counters; /* strings */
    ARRAY(struct listed_thread) threads;
};

/* Of one document. */
struct places {
    ARRAY(struct code_place) all;
    uint32_t *of_frame; /* positions, from 1 */
};

struct counter_columns {
    size_t count;
    const uint64_t *names[SAMPLE_MAX_COUNTERS], *values[SAMPLE_MAX_COUNTERS];
};

static struct counter_columns counter_columns_of(const struct trace_batch *batch)
{
    struct counter_columns found = {};
    for (; found.count < SAMPLE_MAX_COUNTERS; found.count++) {
        AUTO_FREE char *name = text_format(SAMPLE_COUNTER_NAME, found.count);
        AUTO_FREE char *value = text_format(SAMPLE_COUNTER_VALUE, found.count);
        found.names[found.count] = trace_batch_column(batch, name);
        found.values[found.count] = trace_batch_column(batch, value);
        if (!found.names[found.count] || !found.values[found.count])
            break;
    }
    return found;
}

static struct error *add_count(struct pmu_trace *trace, struct listed_thread *thread, uint32_t name,
                               uint64_t value)
{
    size_t column = 0;
    while (column < trace->counters.count && trace->counters.items[column] != name)
        column++;
    if (column == MOST_COLUMNS)
        return error_new(ERROR_LIMIT,
                         "the samples carry more than %d different counts; report fewer traces",
                         MOST_COLUMNS);
    if (column == trace->counters.count)
        ARRAY_PUSH(&trace->counters, name);
    ARRAY_PUSH(&thread->counts, {value, column});
    ARRAY_LAST(&thread->samples).count_count++;
    return nullptr;
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    struct pmu_trace *trace = state;
    struct profile *profile = analysis->profile;
    const struct series *series = profile_series_of(profile, batch->stream);
    if (!series)
        return nullptr;
    struct counter_columns counters = counter_columns_of(batch);
    if (!counters.count && !text_equal(series->is.measurement, "pmu_trace"))
        return nullptr;
    const uint64_t *const *columns = batch->columns;
    ARRAY_EXTEND(&trace->threads, profile->threads.count);
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t time_ns = columns[TRACE_SAMPLE_TIME][row];
        uint32_t thread = columns[TRACE_SAMPLE_THREAD][row],
                 stack = columns[TRACE_SAMPLE_STACK][row];
        if (!profile_keeps(profile, time_ns, thread, stack))
            continue;
        struct listed_thread *listed = &trace->threads.items[profile_thread_of(profile, thread)];
        ARRAY_PUSH(&listed->samples,
                   {time_ns, listed->counts.count, profile->tables.stacks.items[stack].frame,
                    (uint32_t)columns[TRACE_SAMPLE_CPU][row], 0, batch->stream});
        for (size_t i = 0; i < counters.count; i++)
            if (counters.names[i][row])
                TRY(add_count(trace, listed, counters.names[i][row], counters.values[i][row]));
    }
    return nullptr;
}

static int compare_samples(const void *first, const void *second)
{
    const struct listed_sample *a = first, *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->first_count, b->first_count);
}

static struct table *add_thread_table(const struct pmu_trace *trace, const struct profile *profile,
                                      uint32_t number, struct document *document)
{
    enum {
        LONGEST_TITLE = 16
    };
    const struct profile_thread *thread = &profile->threads.items[number];
    struct table *table = document_add_table(document, "samples", "Samples of Thread %u@%s",
                                             thread->tid, thread->name);
    table_add_scope(table, "pid", integer_value(profile_process_of(profile, number)->pid));
    table_add_scope(table, "tid", integer_value(thread->tid));
    table_add_scope(table, "thread", text_value(thread->name));
    TABLE_COLUMNS(table, {"sample", "Sample", COLUMN_INTEGER},
                  {"milliseconds", "Time\n(ms)", COLUMN_REAL}, {"cpu", "CPU", COLUMN_INTEGER},
                  {"event", "Event", .flags = COLUMN_DATA_ONLY});
    ARRAY_EACH (counter, &trace->counters) {
        const char *name = profile_text(profile, *counter);
        AUTO_FREE char *initials =
            strlen(name) > LONGEST_TITLE ? event_abbreviation(name) : nullptr;
        table_add_column(table, (struct column){name, initials ? initials : name, COLUMN_INTEGER});
        if (initials)
            table_add_note(table, "%s is %s.", initials, name);
    }
    code_place_add_columns(table);
    return table;
}

static void find_places(struct places *places, const struct listed_thread *thread,
                        struct profile *profile, struct document *document)
{
    ARRAY_EACH (sample, &thread->samples) {
        if (places->of_frame[sample->frame])
            continue;
        ARRAY_PUSH(&places->all, code_place_of(profile, sample->frame, document));
        places->of_frame[sample->frame] = places->all.count;
    }
}

static const struct code_place *place_of(const struct places *places,
                                         const struct listed_sample *sample)
{
    return &places->all.items[places->of_frame[sample->frame] - 1];
}

static void add_rows(const struct places *places, const struct listed_thread *thread,
                     const struct profile *profile, struct table *table)
{
    table_expect_rows(table, thread->samples.count);
    ARRAY_EACH (sample, &thread->samples) {
        if (table->rows.count + LOOK_AHEAD < thread->samples.count)
            __builtin_prefetch(place_of(places, sample + LOOK_AHEAD));
        TABLE_ROW(table, integer_value((int64_t)table->rows.count + 1),
                  real_value((double)sample->time_ns / 1e6), integer_value(sample->cpu),
                  text_value(profile_series_of(profile, sample->stream)->is.event));
        for (size_t i = 0; i < sample->count_count; i++) {
            struct listed_count count = thread->counts.items[sample->first_count + i];
            table_set(table, table->rows.count - 1, FIXED_COLUMNS + count.column,
                      integer_value((int64_t)count.value));
        }
        code_place_fill(table, *place_of(places, sample));
    }
}

static void add_samples(struct pmu_trace *trace, struct profile *profile, struct document *document)
{
    struct places places = {.of_frame = NEW_N(uint32_t, profile->tables.frames.count)};
    ARRAY_EACH (thread, &trace->threads) {
        if (!thread->samples.count)
            continue;
        ARRAY_SORT(&thread->samples, compare_samples);
        find_places(&places, thread, profile, document);
        add_rows(&places, thread, profile,
                 add_thread_table(trace, profile, thread - trace->threads.items, document));
    }
    free(places.all.items);
    free(places.of_frame);
}

static struct error *add_summaries(const struct view *view, void *)
{
    flat_add_tasks(view);
    flat_add_functions(view);
    return nullptr;
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct pmu_trace *trace = state;
    struct profile *profile = analysis->profile;
    bool is_own = false;
    ARRAY_EACH (series, &profile->series)
        is_own |= text_equal((*series)->is.measurement, "pmu_trace");
    AUTO_ARRAY series_array chosen = {};
    TRY(analysis_choose_series(analysis, is_own ? "pmu_trace" : nullptr, &chosen));
    TRY(view_each_series(analysis, &chosen, nullptr, document, add_summaries, nullptr));
    if (text_equal(document->report, "pmu_trace"))
        document->main_table = "samples";

    add_samples(trace, profile, document);
    document_add_note(
        document, "%s",
        trace->counters.count
            ? "A sample's counts are those since the sample before it on the same CPU."
            : "The samples carry no counts: for a single program that takes Linux 6.12.");
    return nullptr;
}

static void deinit(void *state)
{
    struct pmu_trace *trace = state;
    ARRAY_FREE(&trace->counters);
    ARRAY_EACH (thread, &trace->threads) {
        ARRAY_FREE(&thread->samples);
        ARRAY_FREE(&thread->counts);
    }
    ARRAY_FREE(&trace->threads);
}

static const struct report pmu_trace_report = {
    .name = "pmu_trace",
    .summary = "Each thread's samples in order, with counter values",
    .examples = "  calrec -m pmu_trace -e instructions,branch-misses ./app\n"
                "  calrep pmu_trace --time 0.5-0.6\n",
    .flags = REPORT_FLAT,
    .measurement = "pmu_trace",
    .state_size = sizeof(struct pmu_trace),
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, pmu_trace_report);
