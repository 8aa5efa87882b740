/* `calrep info -r`: reports, event sets, and their metrics with formulas. Declared in info.h. */
#include "analyze/counters/info.h"
#include "analyze/counters/model/counts.h"
#include "common/catalogue/measurements.h"
#include "common/catalogue/metrics/formula.h"
#include "common/text/text.h"

struct describer {
    const struct family *family;
    struct document *document;
    struct table *reports, *metrics;
};

static void describe_set(const struct describer *describer, const char *owner,
                         const struct event_set *set)
{
    struct document *document = describer->document;
    struct table *entry = info_add_entry(
        document, "metrics", document_text(document, "%s (the set %s)", set->title, set->name));
    AUTO_ARRAY derived_metric_array wanted = counts_metrics_of(set, describer->family);
    ARRAY_EACH (each, &wanted) {
        const struct derived_metric *metric = *each;
        const char *better = derived_metric_better(metric);
        AUTO_FREE char *formula = formula_explain(describer->family, metric->name);
        TABLE_ROW(describer->metrics, text_value(owner), text_value(set->name),
                  text_value(metric->name), text_value(metric->title), text_value(metric->unit),
                  text_value(better), formula ? text_value(formula) : UNAVAILABLE_VALUE);
        info_add_field(entry, metric->name,
                       document_text(document, "%s%s%s%s%s%s", metric->title,
                                     *metric->unit ? ", " : "", metric->unit, *better ? "; " : "",
                                     better, *better ? " is better" : ""));
        info_add_field(entry, "",
                       formula ? document_text(document, "= %s", formula)
                               : "unavailable on this CPU");
    }
}

static char *sampled_events(const struct measurement *measurement, const struct family *family)
{
    AUTO(name_array_free) name_array kinds = names_split(measurement->samples, " ?");
    AUTO(name_array_free) name_array parts = {};
    ARRAY_EACH (kind, &kinds) {
        AUTO(name_array_free) name_array events = {};
        AUTO_ARRAY family_sampler_array ways = family_samplers(family, *kind);
        ARRAY_EACH (way, &ways)
            name_array_add_once(&events, way->event);
        if (events.count)
            ARRAY_PUSH(&parts, name_array_join(&events, ", else "));
    }
    return kinds.count && !parts.count ? text_copy("nothing: this CPU has no such event")
                                       : name_array_join(&parts, "; ");
}

static void describe_report(const struct describer *describer, const char *name,
                            const struct measurement *measurement, const struct report *report)
{
    AUTO_FREE char *command = measurement ? text_format("calrec -m %s PROGRAM", name) : nullptr;
    AUTO_FREE char *events = measurement ? sampled_events(measurement, describer->family) : nullptr;
    const char *texts[] = {
        measurement ? measurement->title : report->summary,
        measurement ? measurement->description : report->description,
        measurement && report ? report->summary : nullptr,
        command,
        events && *events ? events : nullptr,
        measurement ? measurement->older_name : nullptr,
    };
    struct table *entry = info_add_entry(describer->document, "reports", name);
    TABLE_ROW(describer->reports, text_value(name));
    for (size_t i = 0; i < LENGTH_OF(texts); i++) {
        table_set(describer->reports, describer->reports->rows.count - 1, i + 1,
                  text_value(texts[i]));
        info_add_field(entry, describer->reports->columns.items[i + 1].is.title, texts[i]);
    }
    AUTO(name_array_free)
    name_array sets = names_split(measurement ? measurement->sets : nullptr, " ");
    ARRAY_EACH (set, &sets)
        describe_set(describer, name, event_set_find(*set));
}

struct error *info_describe_reports(const text_array *words, const struct family *family,
                                    struct document *document)
{
    struct describer describer = {family, document,
                                  document_add_table(document, "reports", "Reports"),
                                  document_add_table(document, "metrics", "Metrics")};
    describer.reports->data_only = describer.metrics->data_only = true;
    TABLE_COLUMNS(describer.reports, {"report", "Report"}, {"title", "Title"},
                  {"description", "Description"}, {"shows", "Shows"}, {"record", "Record with"},
                  {"events", "Samples"}, {"older_name", "Older name"});
    TABLE_COLUMNS(describer.metrics, {"report", "Report"}, {"set", "Set"}, {"metric", "Metric"},
                  {"title", "Title"}, {"unit", "Unit"}, {"better", "Better"},
                  {"formula", "Formula"});
    for (const struct measurement *row = measurements; row < measurements + measurement_count;
         row++)
        if (info_matches(words, row->name) || info_matches(words, row->older_name))
            describe_report(&describer, row->name, row, report_find(row->name));
    AUTO_ARRAY report_array reports = report_list();
    ARRAY_EACH (report, &reports)
        if (!measurement_find((*report)->name) && info_matches(words, (*report)->name))
            describe_report(&describer, (*report)->name, nullptr, *report);

    AUTO(name_array_free) name_array shown_sets = {};
    for (size_t row = 0; row < describer.metrics->rows.count; row++)
        name_array_add_once(&shown_sets, table_get(describer.metrics, row, 1).text);
    for (const struct event_set *set = event_sets; set->name; set++)
        if ((info_matches(words, set->name) || info_matches(words, set->older_names)) &&
            !name_array_has(&shown_sets, set->name))
            describe_set(&describer, "cpu", set);
    if (describer.reports->rows.count || describer.metrics->rows.count)
        return nullptr;
    return error_new(
        ERROR_MISSING,
        "no report or event set has '%s' in its name; `calrep info -r all` describes them all",
        words->items[0]);
}
