#include "analyze/counters/totals.h"

#include "analyze/command/report.h"
#include "analyze/reports/view.h"
#include "common/catalogue/measurements.h"
#include "common/text/name_array.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

#include <ctype.h>
#include <math.h>

static struct value count_value(double count)
{
    return count < 0x1p63 ? integer_value((int64_t)(count + 0.5)) : UNAVAILABLE_VALUE;
}

void totals_add_counts(const struct counts *counts, struct document *document)
{
    if (!counts->counters.count)
        return;
    bool is_scaled = false, is_labelled = false;
    for (size_t i = 0; i < counts->counters.count; i++) {
        const struct count_group *group = &counts->groups.items[counts->counters.items[i].group];
        is_scaled |= count_is_scaled(counts->totals.items[i]);
        ARRAY_EACH (other, &counts->groups)
            is_labelled |= *group->pmu && *other->pmu && !text_equal(group->pmu, other->pmu);
    }
    struct table *table = document_add_table(document, "counts", "Counts for the Entire Run");
    unsigned if_scaled = is_scaled ? 0 : COLUMN_DATA_ONLY;
    TABLE_COLUMNS(table, {"count", "Count", COLUMN_INTEGER, COLUMN_COMPARED},
                  {"raw_count", "Raw Count", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"scaled", "Scaled", COLUMN_BOOLEAN, if_scaled},
                  {"counted_percent", "% of Time\nCounted", COLUMN_PERCENT, if_scaled},
                  {"level", "Level", .flags = COLUMN_IDENTITY},
                  {"pmu", "PMU", .flags = COLUMN_IDENTITY | (is_labelled ? 0 : COLUMN_DATA_ONLY)},
                  {"event", "Event", .flags = COLUMN_IDENTITY});
    for (size_t i = 0; i < counts->counters.count; i++) {
        const struct counter *counter = &counts->counters.items[i];
        struct count_sum sum = counts->totals.items[i];
        TABLE_ROW(table, count_value(count_estimate(sum)), count_value(sum.count),
                  integer_value(count_is_scaled(sum)),
                  count_is_scaled(sum) ? percent_value(sum.running_ns, sum.enabled_ns)
                                       : real_value(100),
                  text_value(counter->level), text_value(counts->groups.items[counter->group].pmu),
                  text_value(counter->event));
    }
    if (is_scaled)
        table_add_note(table, "There were more events than counters, so they took turns: a scaled "
                              "count is an estimate.");
    if (profile_is_filtered(counts->profile))
        table_add_note(table, "Counts are of the whole run; the filters do not apply to them.");
}

void totals_label_table(const struct counts *counts, uint32_t group, const char *set,
                        struct document *document)
{
    size_t last = document->tables.count - 1;
    const char *label = counts_group_label(counts, group, document);
    if (label)
        document_mark_parts(document, last, "", label);
    document_add_scope(document, last, "core", text_value(label));
    document_add_scope(document, last, "set", text_value(set));
}

static struct table *add_metric_table(struct document *document, const char *title)
{
    struct table *table = document_add_table(document, "metrics", "%s", title);
    TABLE_COLUMNS(table, {"metric", "Name", .flags = COLUMN_DATA_ONLY},
                  {"value", "Value", COLUMN_REAL},
                  {"scaled", "Scaled", COLUMN_BOOLEAN, COLUMN_DATA_ONLY}, {"unit", "Unit"},
                  {"better", "Better"}, {"title", "Metric"});
    return table;
}

static void add_metric_row(struct table *table, const struct derived_metric *metric,
                           struct metric_result result)
{
    TABLE_ROW(table, text_value(metric->name),
              metric->flags & METRIC_IS_COUNT ? count_value(result.value)
                                              : real_value(result.value),
              integer_value(result.is_scaled), text_value(metric->unit),
              text_value(derived_metric_better(metric)), text_value(metric->title));
    if (result.is_scaled)
        table->columns.items[table_find_column(table, "scaled")].is.flags = 0;
}

/* With nullptr, all that the counted events allow. */
static void add_set(const struct counts *counts, uint32_t group, const struct event_set *set,
                    struct document *document)
{
    AUTO_ARRAY derived_metric_array wanted = counts_metrics_for(counts, group, set);
    if (!wanted.count)
        return;
    struct table *table = add_metric_table(document, set ? set->title : "Derived Ratios");
    ARRAY_EACH (metric, &wanted)
        add_metric_row(table, *metric, counts_metric(counts, counts->totals.items, group, *metric));
    totals_label_table(counts, group, set ? set->name : "derived", document);
}

/* A set that only another measurement of the trace asked for belongs in that one's report. */
static bool concerns_report(const struct profile *profile, const struct event_set *set,
                            const char *report)
{
    const struct measurement *own = measurement_find(report);
    if (!own || !own->samples || words_contain(own->sets, set->name))
        return true;
    for (size_t i = 0; i < measurement_count; i++)
        if (words_contain(measurements[i].sets, set->name) &&
            profile_has_measurement(profile, measurements[i].name))
            return false;
    return true;
}

/* People get one line; programs get each metric, as unavailable. */
static void add_missing_sets(const struct profile *profile, struct document *document)
{
    AUTO_ARRAY event_set_array sets = counts_recorded_sets(profile, FACT_MISSING_SETS);
    AUTO(name_array_free) name_array titles = {};
    ARRAY_EACH (set, &sets) {
        if (!concerns_report(profile, *set, document->report))
            continue;
        name_array_add_once(&titles, (*set)->title);
        ARRAY_LAST(&titles)[0] = (char)tolower((unsigned char)(*set)->title[0]);
        AUTO_ARRAY derived_metric_array wanted = counts_metrics_of(*set, &family_generic);
        struct table *table = add_metric_table(document, (*set)->title);
        table->data_only = true;
        ARRAY_EACH (metric, &wanted)
            add_metric_row(table, *metric, (struct metric_result){NAN});
        document_add_scope(document, document->tables.count - 1, "core", BLANK_VALUE);
        document_add_scope(document, document->tables.count - 1, "set", text_value((*set)->name));
    }
    AUTO_FREE char *list = name_array_join(&titles, ", ");
    if (titles.count)
        document_add_heading(document, "Counters", "unavailable on that machine: %s", list);
}

/* The recorded sets that concern this report, or without any, all that -e allows. */
static void add_metrics(const struct counts *counts, struct document *document)
{
    const struct profile *profile = counts->profile;
    if (!profile)
        return;
    AUTO_ARRAY event_set_array sets = counts_recorded_sets(profile, FACT_EVENT_SETS);
    for (uint32_t group = 0; group < counts->groups.count; group++) {
        ARRAY_EACH (set, &sets)
            if (concerns_report(profile, *set, document->report))
                add_set(counts, group, *set, document);
        if (!sets.count)
            add_set(counts, group, nullptr, document);
    }
    add_missing_sets(profile, document);
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    return counts_take_batch(state, analysis->profile, batch);
}

static void deinit(void *state)
{
    counts_deinit(state);
}

static struct error *build_section(const struct view *view, void *state)
{
    totals_add_counts(state, view->document);
    add_metrics(state, view->document);
    return nullptr;
}

static const struct section totals_section = {
    .place = SECTION_HEAD,
    .state_size = sizeof(struct counts),
    .batch = take_batch,
    .build = build_section,
    .deinit = deinit,
};
REGISTER(sections, totals_section);

static struct error *build_ecount(struct analysis *, void *state, struct document *document)
{
    if (document_find_table(document, "counts"))
        return nullptr;
    if (text_equal(document->report, "ecount"))
        document->main_table = "counts";
    totals_add_counts(state, document);
    add_metrics(state, document);
    return nullptr;
}

static const struct report ecount_report = {
    .name = "ecount",
    .summary = "Whole-run event counts, and the ratios derived from them",
    .examples = "  calrec -m ecount -e cycles,instructions,branches,branch-misses ./app\n"
                "  calrep ecount\n",
    .flags = REPORT_UNFILTERED,
    .measurement = "ecount",
    .state_size = sizeof(struct counts),
    .batch = take_batch,
    .build = build_ecount,
    .deinit = deinit,
};
REGISTER(reports, ecount_report);
