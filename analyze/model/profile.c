#include "analyze/model/profile.h"

#include "analyze/model/filters/filter.h"
#include "analyze/model/functions.h"
#include "common/text/text.h"

enum {
    MAX_SERIES = 4096,
    MAX_FACTS = 4096,
};

struct error *profile_create(const struct profile_options *options, struct warnings *warnings,
                             struct profile **created)
{
    struct profile *profile = NEW(struct profile);
    profile->options = *options;
    profile->warnings = warnings;
    trace_tables_init(&profile->tables);
    profile->symbolizer = symbolizer_create(&profile->tables, &profile->options.symbols, warnings);
    profile->functions = function_index_create();
    ARRAY_PUSH(&profile->threads, {.name = ""});
    ARRAY_EXTEND(&profile->thread_of, 1);
    ARRAY_EXTEND(&profile->runs, 1);
    struct error *error = filter_create(profile, &profile->filter);
    if (error)
        profile_destroy(TAKE(profile));
    *created = profile;
    return error;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    ARRAY_EACH (series, &profile->owned_series)
        series_destroy(*series);
    ARRAY_EACH (run, &profile->runs) {
        free(run->facts.items);
        free(run->totals.items);
    }
    free(profile->owned_series.items);
    free(profile->series.items);
    free(profile->runs.items);
    free(profile->traces.items);
    free(profile->threads.items);
    free(profile->stream_rows.items);
    free(profile->thread_of.items);
    free(profile->series_of_stream.items);
    map_deinit(&profile->thread_by_identity);
    map_deinit(&profile->fact_positions);
    map_deinit(&profile->total_positions);
    filter_destroy(profile->filter);
    function_index_destroy(profile->functions);
    symbolizer_destroy(profile->symbolizer);
    trace_tables_deinit(&profile->tables);
    free(profile);
}

struct thread_search {
    const struct trace_tables *tables;
    const struct trace_thread *wanted;
};

static bool is_same_thread(const void *context, uint32_t entry)
{
    const struct thread_search *search = context;
    const struct trace_thread *other = &search->tables->threads.items[entry];
    return other->process == search->wanted->process && other->serial == search->wanted->serial;
}

static void add_thread_entry(struct profile *profile, uint32_t number)
{
    const struct trace_thread *entry = &profile->tables.threads.items[number];
    uint32_t *first = map_intern(&profile->thread_by_identity,
                                 hash_u64(entry->serial) + hash_u64(~entry->process),
                                 is_same_thread, &(struct thread_search){&profile->tables, entry});
    bool is_renamed = *first;
    if (!is_renamed) {
        *first = number;
        ARRAY_PUSH(&profile->threads, {entry->process, entry->tid, .start_ns = entry->start_ns});
    }
    uint32_t thread = is_renamed ? profile->thread_of.items[*first] : profile->threads.count - 1;
    ARRAY_PUSH(&profile->thread_of, thread);
    profile->threads.items[thread].name = profile_text(profile, entry->name);
    filter_name_thread(profile->filter, thread, is_renamed);
}

/* Gives the position in the list, plus 1. */
static uint32_t series_for(struct profile *profile, const struct trace_stream *stream)
{
    struct series_type type = {
        profile_text(profile, stream->name),
        profile_text(profile, stream->measurement),
        profile_text(profile, stream->event),
        profile_text(profile, stream->unit),
        .cost = SUM_WEIGHT,
    };
    /* Pooled texts are equal when their addresses are. */
    for (size_t i = 0; i < profile->series.count; i++) {
        struct series *series = profile->series.items[i];
        if (series->is.name != type.name || series->is.measurement != type.measurement ||
            series->is.event != type.event || series->is.unit != type.unit)
            continue;
        if (series->period != stream->period)
            series->period = 0;
        return i + 1;
    }
    struct series *series = series_create(profile, type);
    series->period = stream->period;
    series->is_of_stream = true;
    ARRAY_PUSH(&profile->series, series);
    return profile->series.count;
}

/* Follows the tables, which grow as the traces are read. */
static struct error *catch_up(struct profile *profile)
{
    const struct trace_tables *tables = &profile->tables;
    while (profile->runs.count < tables->runs.count)
        ARRAY_PUSH(&profile->runs, {.trace = profile->traces.count - 1});
    while (profile->thread_of.count < tables->threads.count)
        add_thread_entry(profile, profile->thread_of.count);
    while (profile->series_of_stream.count < tables->streams.count) {
        const struct trace_stream *stream = &tables->streams.items[profile->series_of_stream.count];
        ARRAY_PUSH(&profile->series_of_stream,
                   stream->measurement ? series_for(profile, stream) : 0);
        if (profile->series.count > MAX_SERIES)
            return error_new(ERROR_LIMIT, "%s has more than %d sampled events; report fewer traces",
                             ARRAY_LAST(&profile->traces).path, MAX_SERIES);
    }
    ARRAY_EXTEND(&profile->stream_rows, tables->streams.count);
    return nullptr;
}

static void take_facts(struct profile *profile, uint32_t run, const struct trace_batch *batch)
{
    auto facts = &profile->runs.items[run].facts;
    for (size_t row = 0; row < batch->rows; row++) {
        uint32_t key = batch->columns[0][row];
        MAP_ITEM(&profile->fact_positions, map_pair(run, key), facts, {profile_text(profile, key)})
            ->value = profile_text(profile, batch->columns[1][row]);
    }
}

static void take_totals(struct profile *profile, uint32_t run, const struct trace_batch *batch)
{
    auto totals = &profile->runs.items[run].totals;
    for (size_t row = 0; row < batch->rows; row++) {
        uint32_t name = batch->columns[0][row];
        MAP_ITEM(&profile->total_positions, map_pair(run, name), totals,
                 {profile_text(profile, name)})
            ->amount += batch->columns[1][row];
    }
}

static void take_exits(struct profile *profile, const struct trace_batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++)
        profile->threads.items[profile_thread_of(profile, batch->columns[1][row])].end_ns =
            batch->columns[0][row];
}

struct loading {
    struct profile *profile;
    struct trace_visitor visitor;
    uint64_t bytes_before;
};

static struct error *take_batch(void *context, const struct trace_batch *batch)
{
    struct loading *loading = context;
    struct profile *profile = loading->profile;
    TRY(catch_up(profile));
    symbolizer_take_batch(profile->symbolizer, batch);
    uint32_t run = profile->tables.streams.items[batch->stream].run;
    struct series *series = profile_series_of(profile, batch->stream);
    profile->stream_rows.items[batch->stream] += batch->rows;
    if (series) {
        uint64_t before = series->recorded_samples;
        series_add_batch(series, batch);
        profile->runs.items[run].samples += series->recorded_samples - before;
    } else if (trace_batch_is(&profile->tables, batch, TRACE_FACTS)) {
        take_facts(profile, run, batch);
    } else if (trace_batch_is(&profile->tables, batch, TRACE_TOTALS)) {
        take_totals(profile, run, batch);
    } else if (trace_batch_is(&profile->tables, batch, TRACE_EXITS)) {
        take_exits(profile, batch);
    }
    const struct profile_run *facts = &profile->runs.items[run];
    if (facts->facts.count + facts->totals.count > MAX_FACTS)
        return error_new(
            ERROR_LIMIT,
            "%s has more than %d facts and labels for one run; record it again with fewer",
            ARRAY_LAST(&profile->traces).path, MAX_FACTS);
    return loading->visitor.batch ? loading->visitor.batch(loading->visitor.context, batch)
                                  : nullptr;
}

static void take_unknown_part(void *context, const char *name, const void *bytes, size_t size)
{
    const struct loading *loading = context;
    if (loading->visitor.unknown_part)
        loading->visitor.unknown_part(loading->visitor.context, name, bytes, size);
}

static void take_progress(void *context, uint64_t bytes)
{
    const struct loading *loading = context;
    if (loading->visitor.progress)
        loading->visitor.progress(loading->visitor.context, loading->bytes_before + bytes);
}

static struct error *take_names(void *context, const struct trace_batch *batch)
{
    symbolizer_take_batch(((struct loading *)context)->profile->symbolizer, batch);
    return nullptr;
}

struct error *profile_load(struct profile *profile, const char *const *paths, size_t count,
                           const struct trace_visitor *visitor)
{
    struct loading loading = {profile, visitor ? *visitor : (struct trace_visitor){}};
    struct trace_visitor own = {take_batch, take_unknown_part, take_progress, &loading};
    /* Threads and JIT code can get their names after their samples. */
    const struct filter_options *filter = &profile->options.filter;
    if (filter->threads.count || filter->focus.count || filter->ignore.count)
        own.preview = take_names;
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(&profile->traces, {paths[i]});
        struct trace_health *health = &ARRAY_LAST(&profile->traces).health;
        TRY(trace_read(paths[i], &profile->tables, &own, profile->warnings, health));
        TRY(catch_up(profile));
        loading.bytes_before += health->bytes;
    }
    ARRAY_EACH (series, &profile->owned_series)
        series_finish(*series);
    return nullptr;
}

const char *profile_partial_trace(const struct profile *profile)
{
    ARRAY_EACH (trace, &profile->traces)
        if (trace->health.cut_short || trace->health.damaged)
            return trace->path;
    for (uint32_t run = 1; run < profile->runs.count; run++)
        if (profile_fact(profile, run, FACT_COPIED_IN_PART))
            return profile->traces.items[profile->runs.items[run].trace].path;
    return nullptr;
}

const char *profile_fact(const struct profile *profile, uint32_t run, const char *key)
{
    for (size_t at = run; at < (run ? run + 1 : profile->runs.count); at++)
        ARRAY_EACH (fact, &profile->runs.items[at].facts)
            if (text_equal(fact->key, key))
                return fact->value;
    return nullptr;
}

bool profile_total(const struct profile *profile, uint32_t run, const char *name, uint64_t *amount)
{
    bool is_measured = false;
    *amount = 0;
    for (size_t at = run; at < (run ? run + 1 : profile->runs.count); at++)
        ARRAY_EACH (total, &profile->runs.items[at].totals)
            if (text_equal(total->name, name)) {
                *amount += total->amount;
                is_measured = true;
            }
    return is_measured;
}

bool profile_has_measurement(const struct profile *profile, const char *measurement)
{
    ARRAY_EACH (series, &profile->series)
        if (text_equal((*series)->is.measurement, measurement))
            return true;
    for (uint32_t run = 1; run < profile->runs.count; run++) {
        const char *fact = profile_fact(profile, run, FACT_MEASUREMENTS);
        AUTO_FREE char *names = text_copy(fact ? fact : "");
        for (char *rest = names, *name; (name = strsep(&rest, ","));)
            if (text_equal(name, measurement))
                return true;
    }
    return false;
}

struct series *profile_series_of(const struct profile *profile, uint32_t stream)
{
    uint32_t position = profile->series_of_stream.items[stream];
    return position ? profile->series.items[position - 1] : nullptr;
}
