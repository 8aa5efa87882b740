#include "analyze/compare/diff.h"

#include "analyze/command/report.h"
#include "analyze/compare/gather/trace_list.h"
#include "analyze/compare/pieces.h"
#include "analyze/compare/show/count_tables.h"
#include "analyze/compare/show/event_tables.h"
#include "analyze/compare/show/flame_diff.h"
#include "analyze/compare/show/outcome.h"
#include "analyze/compare/show/preface.h"
#include "analyze/html/comparison.h"
#include "analyze/reports/header.h"
#include "common/text/parse.h"
#include "common/text/text.h"

enum {
    KEY_FAIL_ABOVE = FIRST_LONG_KEY,
    KEY_CONFIDENCE,
    KEY_MACHINE_NOISE,
    KEY_ALL,
};

struct diff {
    double fail_above; /* negative for no gate */
    struct trace_list traces;
    const char *names[SIDES];
    struct comparison comparison;
    struct counted_tables counts;
};

const struct comparison *diff_comparison(const void *state)
{
    return &((const struct diff *)state)->comparison;
}

static struct error *parse_confidence(const char *text, double *chance)
{
    double percent;
    TRY(parse_number("--confidence", text, 100, &percent));
    if (percent < 50 || percent > 99.9999)
        return error_new(ERROR_USAGE, "--confidence: cannot use '%s'; give 50 to 99.9999 percent",
                         text);
    *chance = 1 - percent / 100;
    return nullptr;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct diff *diff = state->input;
    struct comparison_options *options = &diff->comparison.options;
    switch (key) {
    case ARGP_KEY_INIT:
        diff->fail_above = options->machine_noise = -1;
        options->chance = 0.05;
        state->child_inputs[0] = &options->basis;
        return 0;
    case KEY_FAIL_ABOVE:
        return report_option(parse_number("--fail-above", text, 1e6, &diff->fail_above));
    case KEY_CONFIDENCE:
        return report_option(parse_confidence(text, &options->chance));
    case KEY_MACHINE_NOISE:
        report_option(parse_number("--machine-noise", text, 100, &options->machine_noise));
        options->machine_noise /= 100;
        return 0;
    case KEY_ALL:
        options->shows_all = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp diff_argp = {
    (const struct argp_option[]){
        {"fail-above", KEY_FAIL_ABOVE, "PERCENT", 0,
         "Exit with 1 if the total or a function has grown, beyond noise, by more than this much "
         "of the base's total"},
        {"confidence", KEY_CONFIDENCE, "PERCENT", 0,
         "That a report on unchanged code shows no change at all (default 95)"},
        {"machine-noise", KEY_MACHINE_NOISE, "PERCENT", 0,
         "The standard deviation of the total between runs, where it is known (default for time: "
         "6)"},
        {"all", KEY_ALL, nullptr, 0, "List every row, also those within noise"},
        {},
    },
    parse_option,
    .children = (const struct argp_child[]){{&basis_argp}, {}},
};

static struct error *list_side(struct diff *diff, enum side side, const char *const *words,
                               size_t count, struct document *document)
{
    for (size_t i = 0; i < count; i++)
        TRY(trace_list_add(&diff->traces, words[i]));
    diff->names[side] =
        count == 1 ? words[0] : document_text(document, "%s and %zu more", words[0], count - 1);
    return nullptr;
}

static struct error *list_traces(struct diff *diff, const text_array *words,
                                 struct document *document)
{
    size_t split = 0;
    while (split < words->count && strcasecmp(words->items[split], "vs") != 0)
        split++;
    size_t base_count = words->count == 2 ? 1 : split,
           first_new = words->count == 2 ? 1 : split + 1;
    if (!base_count || first_new >= words->count)
        return error_new(ERROR_USAGE,
                         "diff needs two sides; give `BASE NEW`, each a trace or a folder, or "
                         "`BASE... vs NEW...`");
    TRY(list_side(diff, BASE, words->items, base_count, document));
    diff->comparison.base_traces = diff->traces.paths.count;
    return list_side(diff, NEW, words->items + first_new, words->count - first_new, document);
}

static struct error *start(struct analysis *analysis, void *state)
{
    ((struct diff *)state)->comparison.runs.profile = analysis->profile;
    return nullptr;
}

static struct error *take_batch(struct analysis *, void *state, const struct trace_batch *batch)
{
    runs_take_batch(&((struct diff *)state)->comparison.runs, batch);
    return nullptr;
}

/* What a side measured, in words. */
static const char *measured_by(const struct comparison *comparison, enum side side,
                               struct document *document)
{
    ARRAY_EACH (run, &comparison->runs.list) {
        if (comparison_side(comparison, run) != side)
            continue;
        const char *measurements = run_fact(&comparison->runs, run, FACT_MEASUREMENTS);
        const char *text = measurements ? measurements : "samples";
        for (size_t i = 0; i < MIN(run->parts.count, (size_t)4); i++)
            text = document_text(document, "%s%s%s", text, i ? ", " : " of ",
                                 run->parts.items[i].series->is.event);
        return text;
    }
    return nullptr;
}

static struct error *check_sides(const struct diff *diff, size_t comparable,
                                 struct document *document)
{
    const char *measured[SIDES];
    for (enum side side = BASE; side < SIDES; side++)
        if (!(measured[side] = measured_by(&diff->comparison, side, document)))
            return error_new(ERROR_MISSING, "%s holds no run; record it again", diff->names[side]);
    if (comparable)
        return nullptr;
    return error_new(ERROR_USAGE,
                     "%s has %s and %s has %s, and unlike events cannot be compared; record both "
                     "with the same -m, -s and -e",
                     diff->names[BASE], measured[BASE], diff->names[NEW], measured[NEW]);
}

static void weigh_event(const struct comparison *comparison, const struct compared_event *event,
                        struct diff_outcome *outcome, struct document *document)
{
    const char *name = event->series->is.event;
    double total = event->total.cost[BASE];
    const struct matching *matching = &comparison->matching;
    for (size_t i = 1; i < matching->functions.count; i++)
        diff_outcome_weigh(outcome, &event->changes[BY_FUNCTION].items[i], total,
                           matching->functions.items[i].name, name, document);
    diff_outcome_weigh(outcome, &event->total, total, "the total", name, document);
    for (size_t i = matching->functions.count - 1; i; i--)
        diff_outcome_weigh(outcome, &event->changes[BY_INCLUSIVE].items[i], total,
                           matching->functions.items[i].name, name, document);
}

static void add_events(const struct diff *diff, const series_array *wanted,
                       struct diff_outcome *outcome, struct document *document)
{
    const struct comparison *comparison = &diff->comparison;
    ARRAY_EACH (event, &comparison->events) {
        size_t first = document->tables.count;
        event_tables_add(comparison, event, document);
        weigh_event(comparison, event, outcome, document);
        if (comparison->events.count > 1) {
            document_mark_parts(document, first + 1, "", event->series->is.event);
            document_add_scope(document, first + 1, "event", text_value(event->series->is.event));
        }
    }
    ARRAY_EACH (series, wanted)
        if (!comparison_has_on_both_sides(comparison, *series))
            document_add_note(document, "Only one side sampled %s, so it is not compared.",
                              (*series)->is.event);
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct diff *diff = state;
    struct comparison *comparison = &diff->comparison;
    TRY(list_traces(diff, &analysis->arguments, document));
    TRY(analysis_load(analysis, diff->traces.paths.items, diff->traces.paths.count));
    runs_finish(&comparison->runs);
    header_check_filters(analysis->profile);
    pieces_settle(comparison);
    AUTO_ARRAY series_array wanted = {};
    TRY(runs_wanted_series(analysis, &wanted));
    comparison_match(comparison, &wanted);
    if (!analysis->options->event)
        TRY(counted_tables_gather(&diff->counts, analysis, &comparison->runs,
                                  &comparison->matching));
    size_t comparable = comparison->events.count;
    ARRAY_EACH (table, &diff->counts.tables)
        comparable += count_table_is_on_both_sides(comparison, table);
    TRY(check_sides(diff, comparable, document));
    double chance = comparison->options.chance / (double)comparable;
    TRY(comparison_judge(comparison, chance));

    struct diff_outcome outcome = {};
    preface_add(comparison, diff->names, document);
    add_events(diff, &wanted, &outcome, document);
    ARRAY_EACH (table, &diff->counts.tables)
        if (count_table_is_on_both_sides(comparison, table))
            TRY(count_table_add(comparison, table, chance, &outcome, document));
    document_add_heading(document, "Intervals", "%g%% confidence, for all rows together",
                         100 * (1 - comparison->options.chance));
    if (diff_outcome_conclude(&outcome, diff->fail_above, document))
        analysis->exit_status = CALREP_GATE_TRIPPED;
    return nullptr;
}

static struct error *write_svg(struct analysis *, void *state, const struct document *document,
                               FILE *out)
{
    const struct comparison *comparison = diff_comparison(state);
    if (!comparison->events.count)
        return error_new(ERROR_MISSING, "a flame graph needs samples, and these traces have only "
                                        "counts; use another --format");
    flame_diff_write(&comparison->matching, comparison->events.items, document->title, out);
    return nullptr;
}

static void deinit(void *state)
{
    struct diff *diff = state;
    counted_tables_deinit(&diff->counts);
    comparison_deinit(&diff->comparison);
    trace_list_deinit(&diff->traces);
}

static const struct report diff_report = {
    .name = "diff",
    .summary = "What got slower or faster between two sets of traces, and whether it is real",
    .description = "Each side is a trace, a folder of them, a quoted pattern, or several joined by "
                   "commas. With several runs a side, their spread sharpens the verdicts.",
    .examples = "  calrep diff v1.clt v2.clt\n"
                "  calrep diff --fail-above 5 --format markdown base/ new/\n"
                "  calrep diff --per requests monday*.clt vs friday*.clt\n"
                "  calrep diff -o change.svg v1.clt v2.clt\n",
    .arguments = "BASE NEW\nBASE... vs NEW...",
    .flags = REPORT_LOADS_ITSELF | REPORT_NO_HEADER,
    .argp = &diff_argp,
    .state_size = sizeof(struct diff),
    .formats = (const struct report_format[]){{"svg", "svg", false, write_svg},
                                              {"html", "html", true, html_write_comparison},
                                              {}},
    .start = start,
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, diff_report);
