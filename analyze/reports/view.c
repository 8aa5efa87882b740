#include "analyze/reports/view.h"

#include "common/text/parse.h"
#include "common/text/text.h"

/* Options have hyphens where keys have underscores. */
static const char *as_option_value(struct document *document, const char *key)
{
    AUTO_FREE char *copy = text_copy(key);
    for (char *at = copy; (at = strchr(at, '_'));)
        *at = '-';
    return document_text(document, "%s", copy);
}

static struct error *choose_order(struct view *view, const char *sort_by)
{
    const struct series_type *type = &view->series->is;
    AUTO_ARRAY text_array keys = {};
    AUTO_ARRAY text_array names = {};
    for (size_t i = 0; i < type->metric_count; i++)
        ARRAY_PUSH(&keys, type->metrics[i].column.key);
    for (const char *const *key = view->extension.sort_keys; key && *key; key++)
        ARRAY_PUSH(&keys, *key);
    if ((view->analysis->flags & REPORT_GRAPH) == REPORT_GRAPH)
        ARRAY_PUSH(&keys, "inclusive");
    ARRAY_PUSH(&keys, "name");
    ARRAY_PUSH(&keys, "address");
    ARRAY_EACH (key, &keys)
        ARRAY_PUSH(&names, as_option_value(view->document, *key));
    ARRAY_PUSH(&names, nullptr);
    if (strcasecmp(sort_by, "function") == 0)
        sort_by = "name";
    int chosen = 0;
    TRY(parse_choice("--sort-by", as_option_value(view->document, sort_by), names.items, &chosen));
    if ((size_t)chosen < type->metric_count && !type->metrics[chosen].is_ratio)
        view->cost = type->metrics[chosen].sum;
    else
        view->order_by = keys.items[chosen];
    return nullptr;
}

/* Adds the cost of each process's threads, also those that --thread left out, by process. */
static void sum_processes(const struct view *view, struct sums *processes)
{
    const struct sums *lists[] = {&view->series->threads, &view->series->other_threads};
    processes->width = 1;
    for (size_t list = 0; list < LENGTH_OF(lists); list++)
        for (size_t i = 0; i < sums_count(lists[list]); i++) {
            uint32_t process = view->profile->threads.items[lists[list]->keys.items[i]].process;
            if (!list || sums_find(processes, process))
                sums_add(processes, process, &sums_at(lists[list], i)[view->cost]);
        }
}

struct error *view_init(struct view *view, struct analysis *analysis, const struct series *series,
                        const struct view_extension *extension, struct document *document)
{
    *view = (struct view){analysis, analysis->options, series->profile, document,
                          series,   series->is.cost};
    if (extension)
        view->extension = *extension;
    if (view->options->sort_by)
        TRY(choose_order(view, view->options->sort_by));
    view->whole = (double)series->total[view->cost];
    if (view->options->percent_of_threads || !sums_count(&series->other_threads))
        return nullptr;
    AUTO(sums_deinit) struct sums processes = {};
    sum_processes(view, &processes);
    view->whole = 0;
    ARRAY_EACH (cost, &processes.values)
        view->whole += (double)*cost;
    return nullptr;
}

static int compare_sections(const void *a, const void *b)
{
    return COMPARE(((const struct participant *)a)->section->order,
                   ((const struct participant *)b)->section->order);
}

struct error *view_add_sections(const struct view *view, enum section_place place)
{
    AUTO_ARRAY ARRAY(struct participant) sections = {};
    ARRAY_EACH (member, &view->analysis->participants)
        if (member->section && member->section->place == place)
            ARRAY_PUSH(&sections, *member);
    ARRAY_SORT(&sections, compare_sections);
    ARRAY_EACH (member, &sections)
        TRY(member->section->build(view, member->state));
    return nullptr;
}

/* Its event, and its measurement too where another has the same event. */
static const char *label_of(const struct view *view)
{
    const struct series_type *type = &view->series->is;
    ARRAY_EACH (other, &view->profile->series)
        if (text_equal((*other)->is.event, type->event) &&
            !text_equal((*other)->is.measurement, type->measurement))
            return document_text(view->document, "%s of %s", type->event, type->measurement);
    return type->event;
}

/* Where the header lists several events and the tables have one, nothing else would name it. */
static void add_shown_line(const struct view *view, size_t shown)
{
    const struct report *report =
        view->document->report ? report_find(view->document->report) : nullptr;
    if (shown == 1 && view->profile->series.count > 1 && report && !report->parts)
        document_add_heading(view->document, "Shown", "%s", label_of(view));
}

struct error *view_each_series(struct analysis *analysis, const series_array *series,
                               const struct view_extension *extension, struct document *document,
                               view_builder *build, void *context)
{
    for (size_t i = 0; i < series->count; i++) {
        struct view view;
        TRY(view_init(&view, analysis, series->items[i], extension, document));
        if (!i && !document->tables.count) {
            add_shown_line(&view, series->count);
            TRY(view_add_sections(&view, SECTION_HEAD));
        }
        size_t first = document->tables.count;
        TRY(build(&view, context));
        if (series->count > 1) {
            document_mark_parts(document, first, "", label_of(&view));
            document_add_scope(document, first, "event", text_value(label_of(&view)));
        }
    }
    return nullptr;
}

struct parts {
    const struct view *view;
    view_builder *build;
    void *context;
    bool of_threads;
    struct sums processes;
    struct error *error;
};

static void label_part(const struct parts *parts, uint32_t thread, size_t first)
{
    const struct view *view = parts->view;
    struct document *document = view->document;
    const struct profile_thread *member = &view->profile->threads.items[thread];
    const struct trace_process *process = profile_process_of(view->profile, thread);
    const char *title = profile_text(view->profile, process->name), *program = title;
    if (parts->of_threads) {
        title = document_text(document, "Thread %u@%s", member->tid, member->name);
        document_add_scope(document, first, "tid", integer_value(member->tid));
        document_add_scope(document, first, "thread", text_value(member->name));
    } else if (view->options->group_by == GROUP_BY_NONE) {
        title = document_text(document, "%s, pid %u", program, process->pid);
    }
    if (parts->of_threads || view->options->group_by == GROUP_BY_NONE)
        document_add_scope(document, first, "pid", integer_value(process->pid));
    document_add_scope(document, first, "process", text_value(program));
    document_mark_parts(document, first, parts->of_threads ? "thread_" : "process_", title);
}

static void build_part(void *context, uint32_t thread, const struct series *series)
{
    struct parts *parts = context;
    struct view view = *parts->view;
    view.series = series;
    view.is_part = true;
    view.whole = (double)series->total[view.cost];
    const uint64_t *process =
        sums_find(&parts->processes, view.profile->threads.items[thread].process);
    if (parts->of_threads && !view.options->percent_of_threads && process)
        view.whole = (double)*process;
    size_t first = view.document->tables.count;
    view.document->main_table = parts->of_threads ? "thread_functions" : "process_functions";
    if (!parts->error)
        parts->error = parts->build(&view, parts->context);
    label_part(parts, thread, first);
}

/* A group is numbered as its first thread. */
static struct error *build_parts(struct parts *parts, bool of_threads)
{
    const struct profile *profile = parts->view->profile;
    AUTO_FREE uint32_t *groups = NEW_N(uint32_t, profile->threads.count);
    AUTO(map_deinit) struct map first_threads = {};
    for (uint32_t thread = 1; thread < profile->threads.count; thread++) {
        uint32_t key = of_threads ? thread
                       : parts->view->options->group_by == GROUP_BY_NONE
                           ? profile->threads.items[thread].process
                           : profile_process_of(profile, thread)->name;
        uint32_t *first = map_entry(&first_threads, key);
        groups[thread] = *first = *first ? *first : thread;
    }
    parts->of_threads = of_threads;
    series_split(parts->view->series, groups, build_part, parts);
    return parts->error;
}

struct error *view_each_part(const struct view *view, view_builder *build, void *context)
{
    struct parts parts = {view, build, context};
    sum_processes(view, &parts.processes);
    struct error *error = view->options->per_group ? build_parts(&parts, false) : nullptr;
    if (!error && view->options->per_thread)
        error = build_parts(&parts, true);
    sums_deinit(&parts.processes);
    return error;
}

struct table *view_add_table(const struct view *view, const char *key, const char *title)
{
    struct table *table = document_add_table(view->document, key, "%s", title);
    for (size_t i = 0; i < view->series->is.metric_count; i++)
        table_add_column(table, view->series->is.metrics[i].column);
    return table;
}

struct row *view_add_row(const struct view *view, struct table *table, uint64_t id,
                         const uint64_t *sums, const struct value *values, size_t count)
{
    const struct series_type *type = &view->series->is;
    struct row *row = table_add_row(table, nullptr, 0);
    row->id = id;
    row->cost = (double)sums[view->cost];
    for (size_t i = 0; i < type->metric_count + count; i++)
        table_set(table, table->rows.count - 1, i,
                  i < type->metric_count ? metric_value(&type->metrics[i], sums)
                                         : values[i - type->metric_count]);
    return row;
}

void view_extend(const struct view *view, struct table *table)
{
    if (view->extension.extend)
        view->extension.extend(view->extension.context, view, table);
}

bool view_wants_all_rows(const struct view *view, const struct cutoff *cutoff)
{
    const char *format = view->options->format;
    return !cutoff->given && format && (text_equal(format, "json") || text_equal(format, "csv"));
}

static const char *name_column_of(const struct table *table)
{
    static const char *const keys[] = {"function", "thread", "process", "module"};
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (table_find_column(table, keys[i]) >= 0)
            return keys[i];
    return nullptr;
}

void view_rank(const struct view *view, struct table *table, const struct cutoff *cutoff)
{
    view_rank_some(view, table, cutoff, 0, 0);
}

void view_rank_some(const struct view *view, struct table *table, const struct cutoff *cutoff,
                    size_t unbuilt_rows, double unbuilt_cost)
{
    view_extend(view, table);
    struct ranking ranking = {view->whole,    cutoff,       view->options->percent_columns,
                              view->order_by, unbuilt_rows, unbuilt_cost};
    if (view->order_by && text_equal(view->order_by, "name"))
        ranking.order_by = name_column_of(table);
    if (view->order_by && text_equal(view->order_by, "inclusive")) {
        ranking.order_by = "inclusive_percent";
        ranking.cuts_by_order = true;
    }
    /* A count of the extension's, such as calls, is a cost in its own right. */
    int column = ranking.order_by ? table_find_column(table, ranking.order_by) : -1;
    if (column >= (int)view->series->is.metric_count &&
        table->columns.items[column].is.type == COLUMN_INTEGER) {
        for (size_t row = 0; row < table->rows.count; row++)
            table->rows.items[row].cost = value_number(table_get(table, row, column));
        ranking.total = 0;
    }
    table_rank(table, ranking);
}
