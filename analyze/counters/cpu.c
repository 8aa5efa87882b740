/* The cpu report: each metric of the event sets, interval by interval. */
#include "analyze/command/report.h"
#include "analyze/counters/totals.h"
#include "common/text/parse.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

#include <math.h>

enum {
    KEY_DETAILS = 0x7c00,
    KEY_AGGREGATION,
};

enum detail {
    SHOWS_MEANS = 1,
    SHOWS_STATISTICS = 2,
    SHOWS_SAMPLES = 4,
};

struct interval {
    uint32_t run;
    uint64_t end_ns;
    size_t first_row, row_count;
};

struct cpu_report {
    unsigned details;
    uint64_t aggregation;
    struct counts counts;
    ARRAY(struct interval) intervals;
};

struct statistics {
    double count, mean, squares, minimum, maximum;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const details[] = {"means", "statistics", "samples", nullptr};
    struct cpu_report *cpu = state->input;
    if (key == ARGP_KEY_INIT) {
        cpu->aggregation = 1;
        cpu->counts.keeps_rows = true;
        return 0;
    }
    if (key == KEY_DETAILS)
        return report_option(parse_choices("--cpu-details", text, details, &cpu->details));
    if (key == KEY_AGGREGATION)
        return report_option(
            parse_integer("--cpu-aggregation", text, 1, 1000000, &cpu->aggregation));
    return ARGP_ERR_UNKNOWN;
}

static const struct argp cpu_argp = {
    (const struct argp_option[]){
        {"cpu-details", KEY_DETAILS, "WHAT", 0,
         "means (default) or statistics; add :samples for each interval's values"},
        {"cpu-aggregation", KEY_AGGREGATION, "N", 0, "Make one interval of N readings (default 1)"},
        {}},
    parse_option,
};

static int compare_rows(const void *first, const void *second)
{
    const struct count_row *a = first, *b = second;
    return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->time_ns, b->time_ns);
}

/* A run's last reading, and one before a pause, may be too short to stand beside the others. */
static bool is_wanted(const struct profile *profile, const struct count_row *row)
{
    const struct filter_options *filter = &profile->options.filter;
    const char *usual_ns = profile_fact(profile, row->run, FACT_COUNT_INTERVAL);
    return usual_ns && row->sum.span_ns >= strtod(usual_ns, nullptr) / 2 &&
           row->time_ns > filter->from_ns && (!filter->to_ns || row->time_ns <= filter->to_ns);
}

static void find_intervals(struct cpu_report *cpu)
{
    struct counts *counts = &cpu->counts;
    size_t kept = 0, readings = 0;
    ARRAY_EACH (row, &counts->rows)
        if (is_wanted(counts->profile, row))
            counts->rows.items[kept++] = *row;
    counts->rows.count = kept;
    ARRAY_SORT(&counts->rows, compare_rows);
    cpu->intervals.count = 0;
    for (size_t i = 0; i < counts->rows.count; i++) {
        const struct count_row *row = &counts->rows.items[i];
        if (!i || row->run != row[-1].run)
            readings = 0;
        if ((!i || compare_rows(row, row - 1)) && readings++ % cpu->aggregation == 0)
            ARRAY_PUSH(&cpu->intervals, {row->run, .first_row = i});
        ARRAY_LAST(&cpu->intervals).end_ns = row->time_ns;
        ARRAY_LAST(&cpu->intervals).row_count++;
    }
}

/* Welford's method. */
static void statistics_add(struct statistics *statistics, double value)
{
    if (isnan(value))
        return;
    double change = value - statistics->mean;
    statistics->minimum = statistics->count ? MIN(statistics->minimum, value) : value;
    statistics->maximum = statistics->count ? MAX(statistics->maximum, value) : value;
    statistics->mean += change / ++statistics->count;
    statistics->squares += change * (value - statistics->mean);
}

/* Student's t for two-sided 90%; beyond the table, Fisher's expansion is right to 3 decimals. */
static double t_quantile(double freedom)
{
    static const double small[] = {NAN,    6.3138, 2.9200, 2.3534, 2.1318,
                                   2.0150, 1.9432, 1.8946, 1.8595, 1.8331};
    if ((size_t)freedom < LENGTH_OF(small))
        return small[(size_t)freedom];
    return 1.64485 + (1.52377 + (1.42020 + 0.98300 / freedom) / freedom) / freedom;
}

static struct table *add_statistics_table(const struct cpu_report *cpu, struct document *document,
                                          const char *title)
{
    unsigned extra = cpu->details & SHOWS_STATISTICS ? 0 : COLUMN_DATA_ONLY;
    struct table *table = document_add_table(document, "statistics", "%s", title);
    TABLE_COLUMNS(
        table, {"metric", "Name", .flags = COLUMN_DATA_ONLY},
        {"whole_run", "Whole\nRun", COLUMN_REAL}, {"mean", "Mean", COLUMN_REAL},
        {"stdev", "Stdev", COLUMN_REAL}, {"ci90", "90% CI\n+/-", COLUMN_REAL},
        {"minimum", "Minimum", COLUMN_REAL, extra}, {"low90", "Low 90", COLUMN_REAL, extra},
        {"high90", "High 90", COLUMN_REAL, extra}, {"maximum", "Maximum", COLUMN_REAL, extra},
        {"intervals", "Intervals", COLUMN_INTEGER, extra},
        {"scaled", "Scaled", COLUMN_BOOLEAN, COLUMN_DATA_ONLY}, {"unit", "Unit"},
        {"better", "Better"}, {"title", "Metric"});
    return table;
}

static void add_statistics_row(struct table *table, const struct derived_metric *metric,
                               struct metric_result whole, struct statistics of)
{
    double known = of.count ? 1 : NAN, mean = known * of.mean;
    double deviation = of.count > 1 ? sqrt(of.squares / (of.count - 1)) : NAN;
    double margin = t_quantile(MAX(of.count - 1, 0)) * deviation / sqrt(of.count);
    TABLE_ROW(table, text_value(metric->name), real_value(whole.value), real_value(mean),
              real_value(deviation), real_value(margin), real_value(known * of.minimum),
              real_value(mean - margin), real_value(mean + margin), real_value(known * of.maximum),
              integer_value((int64_t)of.count), integer_value(whole.is_scaled),
              text_value(metric->unit), text_value(derived_metric_better(metric)),
              text_value(metric->title));
}

static struct table *add_series_table(const struct cpu_report *cpu, struct document *document,
                                      const struct event_set *set,
                                      const derived_metric_array *wanted)
{
    struct table *table = document_add_table(
        document, document_text(document, "%s_samples", set->name), "%s, by Interval", set->title);
    table->data_only = !(cpu->details & SHOWS_SAMPLES);
    TABLE_COLUMNS(
        table,
        {"run", "Run", COLUMN_INTEGER, cpu->counts.profile->runs.count > 2 ? 0 : COLUMN_DATA_ONLY},
        {"seconds", "Until\nSecond", COLUMN_SECONDS});
    ARRAY_EACH (metric, wanted)
        table_add_column(table, (struct column){(*metric)->name, (*metric)->name, COLUMN_REAL});
    return table;
}

static void add_set(const struct cpu_report *cpu, uint32_t group, const struct event_set *set,
                    const derived_metric_array *wanted, struct document *document)
{
    const struct counts *counts = &cpu->counts;
    struct table *summary = add_statistics_table(cpu, document, set->title);
    totals_label_table(counts, group, set->name, document);
    struct table *series = add_series_table(cpu, document, set, wanted);
    totals_label_table(counts, group, set->name, document);

    AUTO_FREE struct statistics *statistics = NEW_N(struct statistics, wanted->count);
    AUTO_FREE struct count_sum *sums = NEW_N(struct count_sum, counts->counters.count);
    ARRAY_EACH (interval, &cpu->intervals) {
        memset(sums, 0, counts->counters.count * sizeof *sums);
        const struct count_row *rows = &counts->rows.items[interval->first_row];
        for (size_t i = 0; i < interval->row_count; i++)
            count_sum_add(&sums[rows[i].counter], rows[i].sum);
        TABLE_ROW(series, integer_value(interval->run), seconds_value(interval->end_ns));
        for (size_t i = 0; i < wanted->count; i++) {
            double value = counts_metric(counts, sums, group, wanted->items[i]).value;
            statistics_add(&statistics[i], value);
            table_set(series, series->rows.count - 1, 2 + i, real_value(value));
        }
    }
    for (size_t i = 0; i < wanted->count; i++)
        add_statistics_row(summary, wanted->items[i],
                           counts_metric(counts, counts->totals.items, group, wanted->items[i]),
                           statistics[i]);
}

static derived_metric_array ratios_of(const struct counts *counts, uint32_t group,
                                      const struct event_set *set)
{
    AUTO_ARRAY derived_metric_array all = counts_metrics_for(counts, group, set);
    derived_metric_array ratios = {};
    ARRAY_EACH (metric, &all)
        if (!((*metric)->flags & METRIC_IS_COUNT))
            ARRAY_PUSH(&ratios, *metric);
    return ratios;
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    static const struct event_set derived = {"derived", "Derived Ratios"};
    struct cpu_report *cpu = state;
    const struct counts *counts = &cpu->counts;
    if (text_equal(document->report, "cpu"))
        document->main_table = "statistics";
    find_intervals(cpu);
    AUTO_ARRAY event_set_array sets = counts_recorded_sets(analysis->profile, FACT_EVENT_SETS);
    if (!sets.count)
        ARRAY_PUSH(&sets, nullptr);
    for (uint32_t group = 0; group < counts->groups.count; group++) {
        ARRAY_EACH (set, &sets) {
            AUTO_ARRAY derived_metric_array wanted = ratios_of(counts, group, *set);
            if (wanted.count)
                add_set(cpu, group, *set ? *set : &derived, &wanted, document);
        }
    }
    if (!document_find_table(document, "counts"))
        totals_add_counts(counts, document);
    document_add_heading(document, "Intervals", "%zu", cpu->intervals.count);
    if (cpu->intervals.count < 2)
        document_add_note(document,
                          "There are too few intervals for a deviation; record for longer, or with "
                          "a shorter interval such as `calrec -m cpu -s 10ms`.");
    return nullptr;
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    return counts_take_batch(&((struct cpu_report *)state)->counts, analysis->profile, batch);
}

static void deinit(void *state)
{
    struct cpu_report *cpu = state;
    counts_deinit(&cpu->counts);
    ARRAY_FREE(&cpu->intervals);
}

static const struct report cpu_report = {
    .name = "cpu",
    .summary = "CPU metrics over time, with mean, deviation and confidence interval",
    .examples = "  calrec -m cpu:cpi:tlb -s 50ms ./app\n"
                "  calrep cpu --cpu-details statistics:samples\n",
    .measurement = "cpu",
    .argp = &cpu_argp,
    .state_size = sizeof(struct cpu_report),
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, cpu_report);
