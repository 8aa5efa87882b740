#include "analyze/compare/gather/counts.h"

#include "analyze/command/report.h"
#include "analyze/compare/gather/stable_names.h"
#include "analyze/compare/judge/noise.h"
#include "common/text/text.h"

#include <sys/stat.h>

struct gathering {
    struct counted_tables *counts;
    struct matching *matching;
    uint32_t run;
    double run_count;    /* of the trace, with the current report's measurement */
    size_t report_first; /* the tables from here on in `taken` are the current report's */
    u32_array taken;
    const char *partial_path; /* of a trace that is cut short or damaged, or nullptr */
    struct warnings *warnings;
};

static struct column copy_column(struct counted_tables *counts, struct column column)
{
    column.key = document_text(&counts->texts, "%s", column.key);
    column.title = document_text(&counts->texts, "%s", column.title);
    return column;
}

static uint32_t table_like(struct counted_tables *counts, const struct table *source,
                           const struct column *amount)
{
    ARRAY_EACH (table, &counts->tables)
        if (text_equal(table->key, source->key) && text_equal(table->amount.key, amount->key))
            return table - counts->tables.items;
    struct counted_table table = {
        document_text(&counts->texts, "%s", source->key),
        document_text(&counts->texts, "%s", source->title),
        copy_column(counts, *amount),
        .adds_up = table_find_column(source, "cumulative_percent") >= 0 ||
                   table_find_column(source, "function") >= 0,
    };
    ARRAY_EACH (column, &source->columns)
        if (column->is.flags & COLUMN_IDENTITY)
            ARRAY_PUSH(&table.identity, copy_column(counts, column->is));
    ARRAY_PUSH(&counts->tables, table);
    return counts->tables.count - 1;
}

static const char *text_at(const struct table *source, size_t row, const char *key)
{
    int column = table_find_column(source, key);
    struct value value = column < 0 ? BLANK_VALUE : table_get(source, row, column);
    return value.kind == VALUE_TEXT ? value.text : "";
}

/* Appends to `identity` what tells this name from others, and gives the name to show. */
static const char *identify(struct gathering *gathering, const struct table *source, size_t row,
                            const char *key, u32_array *identity)
{
    struct matching *matching = gathering->matching;
    const char *name = text_at(source, row, key), *module = text_at(source, row, "module");
    if (text_equal(key, "function")) {
        ARRAY_PUSH(identity, matching_function_named(matching, module, name));
        return matching->functions.items[ARRAY_LAST(identity)].name;
    }
    bool is_module = text_equal(key, "module");
    AUTO_FREE char *stable = table_find_column(source, "event") >= 0 || is_module
                                 ? text_copy(name)
                                 : stable_object_name(name);
    uint32_t text = string_pool_add(&matching->texts, stable);
    if (!is_module || table_find_column(source, "function") < 0)
        ARRAY_PUSH(identity, is_module ? matching_module_named(matching, name) : text);
    return string_pool_text(&matching->texts, text);
}

static void take_rows(struct gathering *gathering, struct counted_table *table,
                      const struct table *source, size_t column)
{
    AUTO_ARRAY u32_array identity = {};
    AUTO_FREE const char **names = NEW_N(const char *, table->identity.count);
    for (size_t row = 0; row < source->rows.count; row++) {
        struct value amount = table_get(source, row, column);
        if (source->rows.items[row].flags & ROW_DISPLAY_ONLY || amount.kind == VALUE_BLANK)
            continue;
        identity.count = 0;
        for (size_t i = 0; i < table->identity.count; i++)
            names[i] = identify(gathering, source, row, table->identity.items[i].key, &identity);
        uint32_t number = string_pool_add_bytes(&table->rows, identity.items,
                                                identity.count * sizeof *identity.items) -
                          1;
        ARRAY_EXTEND(&table->names, (number + 1) * table->identity.count);
        memcpy(&table->names.items[number * table->identity.count], names,
               table->identity.count * sizeof *names);
        double runs = table->amount.type == COLUMN_BOOLEAN ? 1 : gathering->run_count;
        ARRAY_PUSH(&table->entries, {gathering->run, number, value_number(amount) / runs,
                                     amount.kind == VALUE_UNAVAILABLE});
    }
}

static bool has_identity(const struct table *source)
{
    ARRAY_EACH (column, &source->columns)
        if (column->is.flags & COLUMN_IDENTITY)
            return true;
    return false;
}

/* Parts of one table add up, but a table that two of a trace's reports have counts once. */
static void take_table(struct gathering *gathering, const struct table *source)
{
    for (size_t i = 0; i < source->columns.count; i++) {
        if (!(source->columns.items[i].is.flags & COLUMN_COMPARED) || !has_identity(source))
            continue;
        if (source->columns.items[i].is.flags & COLUMN_EXACT && gathering->partial_path) {
            warnings_add(
                gathering->warnings,
                "%s is not whole, so its calls stop early and are not compared; record it again",
                gathering->partial_path);
            continue;
        }
        uint32_t number = table_like(gathering->counts, source, &source->columns.items[i].is);
        struct counted_table *table = &gathering->counts->tables.items[number];
        if (u32_array_has(&(u32_array){gathering->taken.items, gathering->report_first}, number))
            continue;
        if (!u32_array_has(&gathering->taken, number)) {
            ARRAY_PUSH(&gathering->taken, number);
            ARRAY_PUSH(&table->runs, gathering->run);
        }
        take_rows(gathering, table, source, i);
    }
}

static bool has_report(const report_array *reports, const struct report *report)
{
    ARRAY_EACH (listed, reports)
        if (*listed == report)
            return true;
    return false;
}

/* Those of the run's measurements that are not listed yet. */
static void add_reports_of(const struct profile *profile, uint32_t run, report_array *reports)
{
    AUTO(name_array_free)
    name_array names = names_split(profile_fact(profile, run, FACT_MEASUREMENTS), ",");
    ARRAY_EACH (name, &names) {
        const struct report *report = report_find(*name);
        if (report && report->measurement && !has_report(reports, report))
            ARRAY_PUSH(reports, report);
    }
}

/* A merged trace can mix measurements. */
static size_t runs_with(const struct profile *profile, const struct report *report)
{
    size_t count = 0;
    for (uint32_t run = 1; run < profile->runs.count; run++) {
        AUTO_ARRAY report_array reports = {};
        add_reports_of(profile, run, &reports);
        count += has_report(&reports, report);
    }
    return count;
}

static struct error *take_trace(struct gathering *gathering, const struct analysis *outer,
                                const report_array *reports, const text_array *paths)
{
    struct report_options options = *outer->options;
    options.event = nullptr;
    options.tables = "functions"; /* so that no details are built */
    options.per_thread = false;
    AUTO(analysis_deinit) struct analysis analysis;
    analysis_init(&analysis, &options, outer->warnings);
    ARRAY_EACH (report, reports)
        analysis_include(&analysis, *report);
    TRY(analysis_load(&analysis, paths->items, paths->count));
    gathering->partial_path = profile_partial_trace(analysis.profile);
    gathering->taken.count = 0;
    gathering->matching->run++;
    ARRAY_EACH (report, reports) {
        AUTO(document_deinit) struct document document = {.report = (*report)->name};
        if (warnings_take(outer->warnings, analysis_build(&analysis, *report, &document)))
            continue;
        gathering->run_count = (double)MAX(runs_with(analysis.profile, *report), 1);
        gathering->report_first = gathering->taken.count;
        ARRAY_EACH (table, &document.tables)
            take_table(gathering, *table);
    }
    return nullptr;
}

static bool can_read_again(const text_array *paths, struct warnings *warnings)
{
    struct stat status;
    ARRAY_EACH (path, paths) {
        if (!text_equal(*path, "-") && stat(*path, &status) == 0 && S_ISREG(status.st_mode))
            continue;
        warnings_add(warnings,
                     "%s can be read only once, so its counts are not compared; save it as a file",
                     *path);
        return false;
    }
    return true;
}

/* The trace that a list of runs begins in, and those that they go on in. */
static text_array paths_of(const struct runs *runs, size_t first, size_t end)
{
    text_array paths = {};
    AUTO(map_deinit) struct map listed = {};
    ARRAY_PUSH(&paths, run_path(runs, &runs->list.items[first]));
    for (size_t i = first; i < end; i++)
        ARRAY_EACH (trace, &runs->list.items[i].later_traces)
            if (++*map_entry(&listed, *trace) == 1)
                ARRAY_PUSH(&paths, runs->profile->traces.items[*trace].path);
    return paths;
}

/* How many calls fall into a window depends on the machine's speed. */
static void allow_for_windows(struct counted_tables *counts, const struct runs *runs)
{
    ARRAY_EACH (table, &counts->tables)
        ARRAY_EACH (position, &table->runs)
            if (runs->list.items[*position].is_window && table->amount.type != COLUMN_BOOLEAN)
                table->amount.flags &= ~COLUMN_EXACT;
}

struct error *counted_tables_gather(struct counted_tables *counts, const struct analysis *analysis,
                                    const struct runs *runs, struct matching *matching)
{
    struct gathering gathering = {counts, matching, .warnings = analysis->warnings};
    struct error *error = nullptr;
    for (size_t first = 0, end = 0; !error && first < runs->list.count; first = end) {
        const struct compared_run *run = &runs->list.items[first];
        AUTO_ARRAY report_array reports = {};
        for (; end < runs->list.count && runs->list.items[end].trace == run->trace; end++)
            add_reports_of(runs->profile, runs->list.items[end].run, &reports);
        gathering.run = first;
        AUTO_ARRAY text_array paths = paths_of(runs, first, end);
        if (reports.count && can_read_again(&paths, analysis->warnings))
            error = take_trace(&gathering, analysis, &reports, &paths);
    }
    allow_for_windows(counts, runs);
    free(gathering.taken.items);
    return error;
}

const char *counted_row_name(const struct counted_table *table, uint32_t row)
{
    for (size_t i = 0; i < table->identity.count; i++)
        if (text_equal(table->identity.items[i].key, "function") ||
            text_equal(table->identity.items[i].key, "event"))
            return counted_names(table, row)[i];
    return counted_names(table, row)[table->identity.count - 1];
}

double counted_noise(const struct counted_table *table, uint32_t row)
{
    if (table->amount.flags & COLUMN_EXACT)
        return 0;
    return noise_of_event(table->adds_up ? "" : counted_row_name(table, row)).machine;
}

/* Seconds come from samples, some milliseconds apart. */
double counted_variance(const struct counted_table *table, double amount)
{
    if (table->amount.flags & COLUMN_EXACT)
        return 0;
    return MAX(amount, 0) * (table->amount.type == COLUMN_SECONDS ? 0.01 : table->adds_up ? 4 : 1);
}

const char *counted_unit(const struct counted_table *table)
{
    return table->amount.type == COLUMN_SECONDS ? "seconds" : table->amount.key;
}

void counted_tables_deinit(struct counted_tables *counts)
{
    ARRAY_EACH (table, &counts->tables) {
        free(table->identity.items);
        free(table->names.items);
        free(table->runs.items);
        free(table->entries.items);
        string_pool_deinit(&table->rows);
    }
    free(counts->tables.items);
    document_deinit(&counts->texts);
}
