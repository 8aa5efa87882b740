/* The traps report: page faults and other exceptions, with a column for each kind. */
#include "analyze/counters/model/data_objects.h"
#include "analyze/reports/flat.h"
#include "common/text/name_array.h"
#include "common/text/text.h"

#include <ctype.h>

enum {
    MOST_KINDS = 12, /* the last takes in any further ones */
    KEY_REPORTED = 0x7e00,
};

struct traps_report {
    const char *reported;
    struct series *series;
    text_array kinds;
    struct data_objects data;
    struct metric metrics[SUM_OWN + MOST_KINDS];
    struct string_pool texts;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    if (key != KEY_REPORTED)
        return ARGP_ERR_UNKNOWN;
    ((struct traps_report *)state->input)->reported = text;
    return 0;
}

static const struct argp traps_argp = {
    (const struct argp_option[]){{"traps-reported", KEY_REPORTED, "KIND,...", 0,
                                  "The kinds that get a column, by a part of their name; the first "
                                  "sets the order (default: all that happened)"},
                                 {}},
    parse_option,
};

static struct error *start(struct analysis *analysis, void *state)
{
    struct traps_report *traps = state;
    traps->data.block_bits = DATA_PAGE_BITS;
    traps->series = series_create(analysis->profile,
                                  (struct series_type){"traps", "traps", "traps", TRACE_UNIT_EVENTS,
                                                       SUM_OWN + MOST_KINDS, SUM_WEIGHT});
    return nullptr;
}

static size_t kind_of(struct traps_report *traps, const char *event)
{
    for (size_t i = 0; i < traps->kinds.count; i++)
        if (text_equal(traps->kinds.items[i], event))
            return i;
    if (traps->kinds.count < MOST_KINDS)
        ARRAY_PUSH(&traps->kinds, event);
    else
        ARRAY_LAST(&traps->kinds) = "other";
    return traps->kinds.count - 1;
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    struct traps_report *traps = state;
    const struct series *recorded = profile_series_of(analysis->profile, batch->stream);
    const char *only = analysis->options->event;
    if (!recorded || !text_equal(recorded->is.measurement, "traps") ||
        (only && !strcasestr(recorded->is.event, only) && strcasecmp(only, "traps") != 0))
        return nullptr;
    size_t sum = SUM_OWN + kind_of(traps, recorded->is.event);
    const uint64_t *const *columns = batch->columns;
    struct data_columns data = data_columns_of(batch);
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t values[SUM_OWN + MOST_KINDS] = {1, columns[TRACE_SAMPLE_WEIGHT][row]};
        values[sum] = values[SUM_WEIGHT];
        if (series_add(traps->series, columns[TRACE_SAMPLE_TIME][row],
                       columns[TRACE_SAMPLE_THREAD][row], columns[TRACE_SAMPLE_STACK][row], values))
            data_objects_add(&traps->data, traps->series, data, row, values);
    }
    return nullptr;
}

/* "invalid-access (SIGSEGV)" has the key "invalid_access" and the title "Invalid\nAccess". */
static void add_column(struct traps_report *traps, size_t kind)
{
    struct series_type *type = &traps->series->is;
    for (size_t i = 0; i < type->metric_count; i++)
        if (traps->metrics[i].sum == SUM_OWN + kind)
            return;
    const char *event = traps->kinds.items[kind];
    AUTO_FREE char *key = text_format("%.*s", (int)strcspn(event, " "), event);
    AUTO_FREE char *title = text_printable(key);
    for (char *at = key; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    char *hyphen = strchr(title, '-');
    *title = (char)toupper((unsigned char)*title);
    if (hyphen) {
        hyphen[0] = '\n';
        hyphen[1] = (char)toupper((unsigned char)hyphen[1]);
    }
    struct string_pool *texts = &traps->texts;
    traps->metrics[type->metric_count++] =
        (struct metric){{string_pool_text(texts, string_pool_add(texts, key)),
                         string_pool_text(texts, string_pool_add(texts, title)), COLUMN_INTEGER},
                        (unsigned)(SUM_OWN + kind)};
}

static struct error *add_reported(struct traps_report *traps, const char *name)
{
    AUTO(name_array_free) name_array known = {};
    bool is_found = false;
    for (size_t kind = 0; kind < traps->kinds.count; kind++) {
        name_array_add_once(&known, traps->kinds.items[kind]);
        if (strcasestr(traps->kinds.items[kind], name)) {
            add_column(traps, kind);
            is_found = true;
        }
    }
    AUTO_FREE char *choices = name_array_join(&known, ", ");
    return is_found ? nullptr
                    : error_new(ERROR_USAGE,
                                "--traps-reported: the trace has no kind '%s'; choose from %s",
                                name, choices);
}

static struct error *choose_metrics(struct traps_report *traps, const series_array *recorded)
{
    struct series *series = traps->series;
    traps->metrics[0] = (struct metric){{"samples", "Trap\nSamples", COLUMN_INTEGER}, SUM_SAMPLES};
    traps->metrics[1] = (struct metric){{"traps", "Estimated\nTraps", COLUMN_INTEGER}, SUM_WEIGHT};
    series->is.metrics = traps->metrics;
    series->is.metric_count = SUM_OWN;
    ARRAY_EACH (each, &series->profile->series)
        if (text_equal((*each)->is.measurement, "traps"))
            kind_of(traps, (*each)->is.event);
    AUTO(name_array_free) name_array names = names_split(traps->reported, ",");
    ARRAY_EACH (name, &names)
        TRY(add_reported(traps, *name));
    if (names.count)
        series->is.cost = traps->metrics[SUM_OWN].sum;
    for (size_t i = 0; !names.count && i < recorded->count; i++)
        add_column(traps, kind_of(traps, recorded->items[i]->is.event));
    return nullptr;
}

static struct error *build_tables(const struct view *view, void *context)
{
    data_objects_add_tables(&((struct traps_report *)context)->data, view, "pages", "Data Pages");
    return flat_build(view, nullptr);
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct traps_report *traps = state;
    AUTO_ARRAY series_array recorded = {};
    TRY(analysis_choose_series(analysis, "traps", &recorded));
    TRY(choose_metrics(traps, &recorded));
    return view_each_series(analysis, &(series_array){&traps->series, 1}, nullptr, document,
                            build_tables, traps);
}

static void deinit(void *state)
{
    struct traps_report *traps = state;
    data_objects_deinit(&traps->data);
    ARRAY_FREE(&traps->kinds);
    string_pool_deinit(&traps->texts);
}

static const struct report traps_report = {
    .name = "traps",
    .summary = "Page faults and other exceptions, by code and by data",
    .examples = "  calrec -m traps -s 1 ./app\n"
                "  calrep traps --traps-reported major\n",
    .flags = REPORT_FLAT,
    .measurement = "traps",
    .argp = &traps_argp,
    .state_size = sizeof(struct traps_report),
    .start = start,
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, traps_report);
