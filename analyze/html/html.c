#include "analyze/command/report.h"
#include "analyze/html/content/documents.h"
#include "analyze/html/content/listings.h"
#include "analyze/html/content/measures.h"
#include "analyze/reports/flat.h"

enum {
    KEY_NO_SOURCE = FIRST_LONG_KEY
};

struct html {
    bool lacks_source;
    struct page page;
    ARRAY(struct timed_samples) measures;
};

static error_t parse_option(int key, [[maybe_unused]] char *text, struct argp_state *state)
{
    if (key != KEY_NO_SOURCE)
        return ARGP_ERR_UNKNOWN;
    ((struct html *)state->input)->lacks_source = true;
    return 0;
}

static const struct argp html_argp = {
    (const struct argp_option[]){
        {"no-source", KEY_NO_SOURCE, nullptr, 0,
         "Keep source text and machine code out of the page"},
        {},
    },
    parse_option,
};

static void deinit(void *state)
{
    struct html *html = state;
    ARRAY_EACH (samples, &html->measures)
        free(samples->rows.items);
    free(html->measures.items);
    page_deinit(&html->page);
}

static struct timed_samples *samples_of(struct html *html, const struct series *series)
{
    ARRAY_EACH (samples, &html->measures)
        if (samples->series == series)
            return samples;
    ARRAY_PUSH(&html->measures, {series});
    return &ARRAY_LAST(&html->measures);
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    const struct series *series = profile_series_of(analysis->profile, batch->stream);
    if (series)
        timed_samples_add(samples_of(state, series), batch);
    return nullptr;
}

/* The page opens on the series that fprof would show. */
static struct error *add_measures(struct analysis *analysis, struct html *html,
                                  struct document *document)
{
    if (!html->measures.count)
        return nullptr;
    AUTO_ARRAY series_array chosen = {};
    TRY(analysis_choose_series(analysis, nullptr, &chosen));
    struct timed_samples *first = samples_of(html, chosen.items[0]);
    if (first->rows.count)
        html_add_measure(&html->page, first);
    ARRAY_EACH (samples, &html->measures)
        if (samples != first && samples->rows.count)
            html_add_measure(&html->page, samples);

    struct view view;
    TRY(view_init(&view, analysis, chosen.items[0], nullptr, document));
    TRY(view_add_sections(&view, SECTION_HEAD));
    flat_add_tasks(&view);
    if (!html->lacks_source)
        html_add_listings(&html->page, &view);
    return nullptr;
}

static void hide_code(struct document *document)
{
    ARRAY_EACH (table, &document->tables)
        ARRAY_EACH (column, &(*table)->columns)
            if (column->is.flags & COLUMN_CODE)
                column->is.flags |= COLUMN_DATA_ONLY;
}

static void add_part(struct analysis *analysis, const struct report *report, struct html *html)
{
    /* With a name it gets no header, which the page has once. */
    AUTO(document_deinit) struct document document = {.report = report->name};
    struct error *error = analysis_build(analysis, report, &document);
    if (html->lacks_source)
        hide_code(&document);
    if (!warnings_take(analysis->warnings, error_context(error, "the page lacks %s", report->name)))
        page_append(&html->page, "documents",
                    html_document(&document, report->name, report->summary));
}

static void add_parts(struct analysis *analysis, struct html *html)
{
    AUTO_ARRAY report_array reports = report_list();
    ARRAY_EACH (report, &reports)
        if ((*report)->measurement && analysis_can_build(analysis, *report))
            add_part(analysis, *report, html);
    add_part(analysis, report_find("advise"), html);
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct html *html = state;
    const struct profile *profile = analysis->profile;
    page_init(&html->page);
    TRY(add_measures(analysis, html, document));
    add_parts(analysis, html);
    TRY(analysis_build(analysis, report_find("show"), document));
    html_add_names(&html->page, profile);
    page_set(&html->page, "inlines", json_boolean(analysis->options->profile.inlines));
    return nullptr;
}

/* The document gets its last notes after `build`. */
static struct error *write_html(struct analysis *analysis, void *state,
                                const struct document *document, FILE *out)
{
    struct html *html = state;
    html_add_main_document(&html->page, document, analysis, "run",
                           "What was recorded, and what the samples miss");
    page_write(&html->page, out);
    return nullptr;
}

static const struct report html_report = {
    .name = "html",
    .summary = "One page to explore offline: flame graph, timeline, source and every table",
    .examples = "  calrep html -o report.html run.clt\n"
                "  calrep html -o slow.html --process postgres --time 60-90 run.clt\n",
    .flags = REPORT_FLAT | REPORT_OWN_FORMATS,
    .argp = &html_argp,
    .state_size = sizeof(struct html),
    .formats = (const struct report_format[]){{"html", "html", true, write_html}, {}},
    .parts = (const char *const[]){"*", "advise", "show", nullptr},
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, html_report);
