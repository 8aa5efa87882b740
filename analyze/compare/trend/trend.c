#include "analyze/command/report.h"
#include "analyze/compare/gather/trace_list.h"
#include "analyze/compare/show/preface.h"
#include "analyze/compare/trend/archive.h"
#include "analyze/reports/header.h"
#include "common/text/parse.h"

enum {
    KEY_BY = FIRST_LONG_KEY,
    KEY_TOP,
    MOST_FOLLOWED = 200,
};

struct trend {
    const char *by;
    struct trace_list traces;
    struct archive archive;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct trend *trend = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        trend->by = "time";
        trend->archive.top = 10;
        state->child_inputs[0] = &trend->archive.basis;
        return 0;
    case KEY_BY:
        trend->by = text;
        return 0;
    case KEY_TOP:
        return report_option(parse_integer("--top", text, 1, MOST_FOLLOWED, &trend->archive.top));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp trend_argp = {
    (const struct argp_option[]){
        {"by", KEY_BY, "time|trace|KEY", 0,
         "The order: of recording (the default), as named, or by a label, whose runs with one "
         "value are one point"},
        {"top", KEY_TOP, "COUNT", 0,
         "How many functions to list, beside those that stepped (default 10)"},
        {},
    },
    parse_option,
    .children = (const struct argp_child[]){{&basis_argp}, {}},
};

static void digest_run(void *context, struct compared_run *run)
{
    struct archive *archive = context;
    digests_add_run(&archive->digests, &archive->matching, run, run - archive->runs.list.items);
}

static struct error *start(struct analysis *analysis, void *state)
{
    struct archive *archive = &((struct trend *)state)->archive;
    archive->runs = (struct runs){analysis->profile, digest_run, archive};
    matching_init(&archive->matching, analysis->profile);
    return nullptr;
}

static struct error *take_batch(struct analysis *, void *state, const struct trace_batch *batch)
{
    runs_take_batch(&((struct trend *)state)->archive.runs, batch);
    return nullptr;
}

static struct error *load(struct analysis *analysis, struct trend *trend, struct document *document)
{
    struct archive *archive = &trend->archive;
    ARRAY_EACH (word, &analysis->arguments)
        TRY(trace_list_add(&trend->traces, *word));
    if (trend->traces.paths.count) {
        TRY(analysis_load(analysis, trend->traces.paths.items, trend->traces.paths.count));
        runs_finish(&archive->runs);
        header_check_filters(analysis->profile);
    }
    if (archive->runs.list.count < 2)
        return error_new(ERROR_USAGE,
                         "a trend needs two runs or more; name the traces, their folder "
                         "or a merged trace");
    TRY(points_place(&archive->runs, trend->by, document, &archive->placed));
    if (!analysis->options->event)
        TRY(counted_tables_gather(&archive->counts, analysis, &archive->runs, &archive->matching));
    ARRAY_EACH (table, &archive->counts.tables)
        digests_add_table(&archive->digests, table);
    return nullptr;
}

static void add_run_facts(const struct trend *trend, struct document *document)
{
    const struct runs *runs = &trend->archive.runs;
    double samples = 0, lost = 0;
    ARRAY_EACH (run, &runs->list) {
        samples += run->samples;
        lost += run->lost_samples;
    }
    document->title =
        document_text(document, "trend of %zu runs, by %s", runs->list.count, trend->by);
    json_object_update_new(document_run(document),
                           json_pack("{sI sI sI}", "samples", whole_count(samples), "lost",
                                     whole_count(lost), "runs", (json_int_t)runs->list.count));
    preface_add_differences(runs, document);
    if (lost)
        document_add_note(
            document, "Some runs lost samples, %.0f in all. Their costs are scaled up for them.",
            lost);
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct trend *trend = state;
    TRY(load(analysis, trend, document));
    AUTO_ARRAY series_array wanted = {};
    AUTO_ARRAY ARRAY(struct trend_subject) subjects = {};
    TRY(runs_wanted_series(analysis, &wanted));
    ARRAY_EACH (series, &wanted)
        ARRAY_PUSH(&subjects, {*series});
    ARRAY_EACH (table, &trend->archive.counts.tables)
        ARRAY_PUSH(&subjects, {.table = table});
    if (!subjects.count)
        return error_new(ERROR_MISSING,
                         "the traces have no samples and no counts; record with `calrec PROGRAM`");
    add_run_facts(trend, document);
    size_t steps = 0;
    ARRAY_EACH (subject, &subjects) {
        size_t first = document->tables.count;
        TRY(archive_add_trend(&trend->archive, *subject, 0.05 / (double)subjects.count, &steps,
                              document));
        const char *name = subject->series ? subject->series->is.event : subject->table->amount.key;
        if (subjects.count > 1) {
            document_mark_parts(document, first, "", name);
            document_add_scope(document, first, "event", text_value(name));
        }
    }
    document_add_heading(document, "Result", "%zu step%s beyond noise, at 95%% confidence", steps,
                         steps == 1 ? "" : "s");
    return nullptr;
}

static void deinit(void *state)
{
    struct trend *trend = state;
    archive_deinit(&trend->archive);
    trace_list_deinit(&trend->traces);
}

static const struct report trend_report = {
    .name = "trend",
    .summary = "The costliest functions over many traces, and the trace at which each stepped",
    .description =
        "Name traces, folders of them or quoted patterns. Each run of a merged trace counts.",
    .examples = "  calrep trend nightly/\n"
                "  calrep trend --by release --per requests archive/\n"
                "  calrep trend --format csv --table costs nightly/\n",
    .arguments = "TRACE|FOLDER...",
    .flags = REPORT_LOADS_ITSELF | REPORT_NO_HEADER,
    .argp = &trend_argp,
    .state_size = sizeof(struct trend),
    .start = start,
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, trend_report);
