/* The dcache report: misses, their latency and the level that served them, by code and by data. */
#include "analyze/counters/model/data_objects.h"
#include "analyze/reports/flat.h"
#include "common/catalogue/data_source.h"
#include "common/text/parse.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

#include <inttypes.h>

enum {
    SUM_LATENCY = SUM_OWN,
    SUM_TIMED, /* samples that have a latency: stores have none */
    SUM_CONTENDED,
    SUM_LEVELS,
    SUM_COUNT = SUM_LEVELS + DATA_LEVELS,
    KEY_BUCKETS = 0x7d00,
};

static const uint64_t latency_bounds[] = {7, 14, 64, 150, 250, 350, 450, UINT64_MAX};

/* The misses of one event. */
struct misses {
    const struct series *recorded;
    struct series *series;
    struct data_objects data;
    ARRAY(struct metric) metrics;
    uint64_t by_level[DATA_LEVELS][SUM_COUNT];
    uint64_t by_latency[LENGTH_OF(latency_bounds)][SUM_COUNT];
};

struct dcache_report {
    bool hides_buckets;
    ARRAY(struct misses *) events;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const choices[] = {"true", "false", nullptr};
    if (key != KEY_BUCKETS)
        return ARGP_ERR_UNKNOWN;
    int choice = 0;
    error_t outcome = report_option(parse_choice("--latency-buckets", text, choices, &choice));
    ((struct dcache_report *)state->input)->hides_buckets = choice;
    return outcome;
}

static const struct argp dcache_argp = {
    (const struct argp_option[]){{"latency-buckets", KEY_BUCKETS, "true|false", 0,
                                  "Show each level's share of the misses (default true)"},
                                 {}},
    parse_option,
};

static struct misses *misses_of(struct dcache_report *dcache, const struct series *recorded)
{
    ARRAY_EACH (misses, &dcache->events)
        if ((*misses)->recorded == recorded)
            return *misses;
    struct misses *misses = NEW(struct misses);
    struct series_type type = recorded->is;
    type.width = SUM_COUNT;
    *misses = (struct misses){recorded, series_create(recorded->profile, type), {DATA_LINE_BITS}};
    ARRAY_PUSH(&dcache->events, misses);
    return misses;
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    const struct series *recorded = profile_series_of(analysis->profile, batch->stream);
    if (!recorded || !text_equal(recorded->is.measurement, "dcache"))
        return nullptr;
    struct misses *misses = misses_of(state, recorded);
    const uint64_t *const *columns = batch->columns;
    const uint64_t *latencies = trace_batch_column(batch, SAMPLE_LATENCY);
    const uint64_t *sources = trace_batch_column(batch, SAMPLE_SOURCE);
    struct data_columns data = data_columns_of(batch);
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t latency = latencies ? latencies[row] : 0;
        enum data_level level = sources ? data_level_of(sources[row]) : DATA_UNKNOWN;
        uint64_t values[SUM_COUNT] = {1, columns[TRACE_SAMPLE_WEIGHT][row], latency, latency > 0,
                                      sources && data_was_modified_elsewhere(sources[row])};
        values[SUM_LEVELS + level] = 1;
        if (!series_add(misses->series, columns[TRACE_SAMPLE_TIME][row],
                        columns[TRACE_SAMPLE_THREAD][row], columns[TRACE_SAMPLE_STACK][row],
                        values))
            continue;
        data_objects_add(&misses->data, misses->series, data, row, values);
        sums_accumulate(misses->by_level[level], values, SUM_COUNT);
        size_t bucket = 0;
        while (latency > latency_bounds[bucket])
            bucket++;
        if (latency)
            sums_accumulate(misses->by_latency[bucket], values, SUM_COUNT);
    }
    return nullptr;
}

static void choose_metrics(const struct dcache_report *dcache, struct misses *misses)
{
    static const struct metric always[] = {
        {{"samples", "Sampled\nMisses", COLUMN_INTEGER}, SUM_SAMPLES},
        {{"misses", "Estimated\nMisses", COLUMN_INTEGER}, SUM_WEIGHT},
    };
    static const struct metric timed[] = {
        {{"latency", "Latency\nCycles", COLUMN_INTEGER}, SUM_LATENCY},
        {{"average_latency", "Average\nLatency", COLUMN_REAL}, SUM_LATENCY, true, SUM_TIMED},
    };
    static const struct column shares[] = {
        [SUM_CONTENDED] = {"contended_percent", "% Con-\ntended"},
        [SUM_LEVELS + DATA_FILL_BUFFER] = {"fill_buffer_percent", "% Fill\nBuffer"},
        [SUM_LEVELS + DATA_L2] = {"l2_percent", "% L2"},
        [SUM_LEVELS + DATA_L3] = {"l3_percent", "% L3"},
        [SUM_LEVELS + DATA_OTHER_CACHE] = {"other_cache_percent", "% Other\nCache"},
        [SUM_LEVELS + DATA_MEMORY] = {"memory_percent", "%\nMemory"},
        [SUM_LEVELS + DATA_REMOTE_CACHE] = {"remote_cache_percent", "% Remote\nCache"},
        [SUM_LEVELS + DATA_REMOTE_MEMORY] = {"remote_memory_percent", "% Remote\nMemory"},
        [SUM_LEVELS + DATA_UNCACHED] = {"uncached_percent", "% Un-\ncached"},
    };
    struct series *series = misses->series;
    misses->metrics.count = 0;
    ARRAY_APPEND(&misses->metrics, always, LENGTH_OF(always));
    ARRAY_APPEND(&misses->metrics, timed, series->total[SUM_TIMED] ? LENGTH_OF(timed) : 0);
    for (unsigned sum = SUM_CONTENDED; sum < LENGTH_OF(shares); sum++)
        if (shares[sum].key && series->total[sum])
            ARRAY_PUSH(&misses->metrics,
                       {{shares[sum].key, shares[sum].title, COLUMN_PERCENT,
                         dcache->hides_buckets ? COLUMN_DATA_ONLY : COLUMN_OPTIONAL},
                        sum,
                        true,
                        SUM_SAMPLES,
                        100});
    series->is.metrics = misses->metrics.items;
    series->is.metric_count = misses->metrics.count;
    series->is.cost = series->total[SUM_TIMED] ? SUM_LATENCY : SUM_WEIGHT;
    series->period = misses->recorded->period;
}

static struct table *add_spread_table(const struct view *view, const char *key, const char *title,
                                      struct column name)
{
    struct table *table = document_add_table(view->document, key, "%s", title);
    TABLE_COLUMNS(table, {"percent", "% of\nSamples", COLUMN_PERCENT},
                  {"samples", "Samples", COLUMN_INTEGER},
                  {"latency", "Latency\nCycles", COLUMN_INTEGER},
                  {"average_latency", "Average\nLatency", COLUMN_REAL}, name);
    return table;
}

static void add_spread_row(struct table *table, const uint64_t *sums, uint64_t all,
                           const char *name)
{
    if (sums[SUM_SAMPLES])
        TABLE_ROW(table, percent_value((double)sums[SUM_SAMPLES], (double)all),
                  integer_value((int64_t)sums[SUM_SAMPLES]),
                  sums[SUM_TIMED] ? integer_value((int64_t)sums[SUM_LATENCY]) : UNAVAILABLE_VALUE,
                  real_value((double)sums[SUM_LATENCY] / (double)sums[SUM_TIMED]),
                  text_value(name));
}

/* An import keeps the sampled accesses that did not miss as an event of their own. */
static const struct misses *hits_beside(const struct dcache_report *dcache,
                                        const struct misses *misses)
{
    AUTO_FREE char *event = text_format("%s" DCACHE_HITS_SUFFIX, misses->series->is.event);
    ARRAY_EACH (other, &dcache->events)
        if (text_equal((*other)->series->is.event, event))
            return *other;
    return nullptr;
}

static void add_spreads(const struct view *view, const struct misses *misses,
                        const struct misses *hits)
{
    const uint64_t *total = misses->series->total;
    if (total[SUM_LEVELS + DATA_UNKNOWN] == total[SUM_SAMPLES] && !total[SUM_TIMED] && !hits) {
        document_add_note(view->document,
                          "%s gives neither a miss's latency nor the level that served it.",
                          misses->series->is.event);
        return;
    }
    struct table *table = add_spread_table(view, "levels", "Level That Served the Access",
                                           (struct column){"level", "Level"});
    uint64_t all = total[SUM_SAMPLES] + (hits ? hits->series->total[SUM_SAMPLES] : 0);
    for (enum data_level level = 0; level < DATA_LEVELS; level++)
        add_spread_row(table, (hits && level <= DATA_L1 ? hits : misses)->by_level[level], all,
                       data_level_name(level));
    if (!total[SUM_TIMED])
        return;
    table = add_spread_table(view, "latencies", "Latency of the Misses",
                             (struct column){"cycles", "Cycles"});
    for (size_t i = 0; i < LENGTH_OF(latency_bounds); i++) {
        uint64_t low = i ? latency_bounds[i - 1] + 1 : 1;
        add_spread_row(
            table, misses->by_latency[i], total[SUM_TIMED],
            latency_bounds[i] == UINT64_MAX
                ? document_text(view->document, "%" PRIu64 " or more", low)
                : document_text(view->document, "%" PRIu64 " to %" PRIu64, low, latency_bounds[i]));
    }
}

static struct error *build_one(const struct view *view, void *context)
{
    const struct dcache_report *dcache = context;
    ARRAY_EACH (misses, &dcache->events) {
        if ((*misses)->series != view->series)
            continue;
        add_spreads(view, *misses, hits_beside(dcache, *misses));
        data_objects_add_tables(&(*misses)->data, view, "cache_lines", "Cache Lines");
    }
    return flat_build(view, nullptr);
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    AUTO_ARRAY series_array recorded = {};
    AUTO_ARRAY series_array chosen = {};
    TRY(analysis_choose_series(analysis, "dcache", &recorded));
    ARRAY_EACH (series, &recorded) {
        if (text_equal((*series)->is.name, STREAM_DCACHE_HITS))
            continue;
        struct misses *misses = misses_of(state, *series);
        choose_metrics(state, misses);
        ARRAY_PUSH(&chosen, misses->series);
    }
    if (!chosen.count)
        document_add_note(
            document,
            "No sampled access missed the first-level cache; `calrep fprof` shows those that hit.");
    return view_each_series(analysis, &chosen, nullptr, document, build_one, state);
}

static void deinit(void *state)
{
    struct dcache_report *dcache = state;
    ARRAY_EACH (misses, &dcache->events) {
        data_objects_deinit(&(*misses)->data);
        free((*misses)->metrics.items);
        free(*misses);
    }
    ARRAY_FREE(&dcache->events);
}

static const struct report dcache_report = {
    .name = "dcache",
    .summary =
        "Data cache misses, their latency and the level that served them, by code and by data",
    .examples = "  calrep dcache run.clt\n"
                "  calrep dcache --sort-by average-latency --table data run.clt\n",
    .flags = REPORT_FLAT,
    .measurement = "dcache",
    .argp = &dcache_argp,
    .state_size = sizeof(struct dcache_report),
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, dcache_report);
