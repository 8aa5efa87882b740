#include "analyze/reports/view.h"

/* A table takes its report's name as a prefix where an earlier report has one with its key. */
static void keep_apart(struct document *document, size_t first, const char *name, const char *title)
{
    AUTO(string_pool_deinit) struct string_pool taken = {};
    for (size_t i = 0; i < first; i++)
        string_pool_add(&taken, document->tables.items[i]->key);
    size_t taken_count = string_pool_count(&taken);
    for (size_t i = first; i < document->tables.count; i++) {
        struct table *table = document->tables.items[i];
        if (string_pool_add(&taken, table->key) < taken_count)
            table->key = document_text(document, "%s_%s", name, table->key);
        table->title = document_text(document, "%s: %s", title, table->title);
    }
}

/* First, or they would pass for tables of the first part. */
static struct error *add_shared_tables(struct analysis *analysis, struct document *document)
{
    AUTO_ARRAY series_array series = {};
    struct view view;
    TRY(analysis_choose_series(analysis, "fprof", &series));
    TRY(view_init(&view, analysis, series.items[0], nullptr, document));
    return view_add_sections(&view, SECTION_HEAD);
}

static struct error *build(struct analysis *analysis, void *, struct document *document)
{
    static const struct {
        const char *name, *title;
        bool is_optional;
    } parts[] = {{"fprof", "CPU time"}, {"cstack", "Wall clock"}, {"dcache", "Data cache", true}};
    if (!profile_has_measurement(analysis->profile, "fprof") ||
        !profile_has_measurement(analysis->profile, "cstack"))
        return error_new(ERROR_MISSING, "overview needs both fprof and cstack in the trace; record "
                                        "with `calrec -m overview`");
    TRY(add_shared_tables(analysis, document));
    for (size_t i = 0; i < LENGTH_OF(parts); i++) {
        const struct report *part = report_find(parts[i].name);
        size_t first = document->tables.count;
        if (parts[i].is_optional && !analysis_can_build(analysis, part)) {
            document_add_note(document,
                              "The trace has no data cache misses: the CPU that it was "
                              "recorded on could not sample them, or they were not asked for.");
            continue;
        }
        TRY(analysis_build(analysis, part, document));
        keep_apart(document, first, parts[i].name, parts[i].title);
    }
    return nullptr;
}

/* It names no measurement, so that what shows every measurement does not show its parts twice. */
static const struct report overview_report = {
    .name = "overview",
    .summary = "fprof, cstack and dcache from one run, in one report",
    .examples = "  calrec -m overview -o run.clt ./app\n"
                "  calrep overview run.clt\n",
    .flags = REPORT_GRAPH,
    .parts = (const char *const[]){"fprof", "cstack", "dcache", nullptr},
    .build = build,
};
REGISTER(reports, overview_report);
