#include "analyze/reports/flat.h"

#include "analyze/model/calls/call_graph.h"
#include "common/text/text.h"

#include <math.h>

void flat_add_modules(const struct view *view)
{
    struct profile *profile = view->profile;
    const struct sums *frames = series_by_leaf_frame(view->series);
    AUTO(sums_deinit) struct sums modules = {view->series->is.width};
    for (size_t i = 0; i < sums_count(frames); i++) {
        uint32_t module = trace_frame_symbol(&profile->tables, frames->keys.items[i])->module;
        sums_add(&modules, profile_module_of(profile, module), sums_at(frames, i));
    }
    struct table *table = view_add_table(view, "modules", "Load Module Summary");
    TABLE_COLUMNS(table, {"module", "Module"}, {"path", "Path", .flags = COLUMN_DATA_ONLY},
                  {"build_id", "Build-id", .flags = COLUMN_DATA_ONLY});
    for (size_t i = 0; i < sums_count(&modules); i++) {
        const struct profile_module *module = profile_module(profile, modules.keys.items[i]);
        uint32_t build_id = profile->tables.modules.items[module->trace_module].build_id;
        bool is_one_build = build_id && !module->has_other_builds;
        struct row *row =
            VIEW_ROW(view, table, modules.keys.items[i], sums_at(&modules, i),
                     text_value(module->name), text_value(module->path),
                     text_value(is_one_build ? profile_text(profile, build_id) : nullptr));
        row->flags = module->is_excluded ? ROW_FAINT : 0;
    }
    view_rank(view, table, &view->options->summary_cutoff);
}

struct function_costs {
    const struct sums *self;
    const struct sums *total; /* with the same rows, or nullptr */
};

static const struct metric *metric_of_cost(const struct view *view)
{
    const struct series_type *type = &view->series->is;
    for (size_t i = 0; i < type->metric_count; i++)
        if (type->metrics[i].sum == view->cost && !type->metrics[i].is_ratio)
            return &type->metrics[i];
    return nullptr;
}

/* Every metric gets an inclusive twin. People see the percentage, and the cost's own. */
static void add_inclusive_columns(const struct view *view, struct table *table,
                                  const struct sums *total)
{
    const struct series_type *type = &view->series->is;
    size_t at = type->metric_count;
    table_insert_column(table, at,
                        (struct column){"inclusive_percent", "% In or\nUnder", COLUMN_PERCENT});
    for (size_t i = 0; i < type->metric_count; i++) {
        struct column column = type->metrics[i].column;
        column.key = document_text(view->document, "inclusive_%s", column.key);
        column.flags |= COLUMN_OPTIONAL;
        column.title = document_text(view->document, "Inclusive\n%s", column.title);
        if (&type->metrics[i] != metric_of_cost(view) ||
            strchr(type->metrics[i].column.title, '\n'))
            column.flags |= COLUMN_DATA_ONLY;
        table_insert_column(table, at + 1 + i, column);
    }
    for (size_t row = 0; row < table->rows.count; row++) {
        const uint64_t *sums = sums_find(total, table->rows.items[row].id);
        table_set(table, row, at, real_value(view_percent(view, sums)));
        for (size_t i = 0; i < type->metric_count; i++)
            table_set(table, row, at + 1 + i, metric_value(&type->metrics[i], sums));
    }
}

/* Thousands of threads can have thousands of rows each. Gives a cost below which none is seen. */
static double least_cost_seen(const struct view *view, const struct sums *self,
                              const u32_array *rows)
{
    const struct cutoff *cutoff = &view->options->summary_cutoff;
    if (!view->is_part || view->order_by || view->extension.extend ||
        rows->count <= cutoff->min_count || view->options->percent_columns == PERCENT_CUMULATIVE ||
        view_wants_all_rows(view, cutoff))
        return 0;
    for (uint64_t least = (uint64_t)fmin(view->whole * cutoff->percent / 100, 0x1p63); least;
         least /= 2) {
        size_t count = 0;
        ARRAY_EACH (row, rows)
            count += sums_at(self, *row)[view->cost] >= least;
        if (count > cutoff->min_count)
            return (double)least;
    }
    return 0;
}

/* `rows` are positions in the costs. */
static struct table *add_function_table(const struct view *view, const char *key,
                                        struct function_costs costs, const u32_array *rows,
                                        bool is_of_one_module)
{
    bool by_address = view->order_by && text_equal(view->order_by, "address");
    struct table *table = view_add_table(view, key, "Function Summary");
    TABLE_COLUMNS(
        table, {"address", "Address", COLUMN_ADDRESS, by_address ? 0 : COLUMN_DATA_ONLY},
        {"module", "Module", .flags = COLUMN_IDENTITY | (is_of_one_module ? COLUMN_DATA_ONLY : 0)},
        {"function", "Function", .flags = COLUMN_IDENTITY});
    double least = least_cost_seen(view, costs.self, rows), unbuilt_cost = 0;
    ARRAY_EACH (row, rows) {
        double cost = (double)sums_at(costs.self, *row)[view->cost];
        if (cost < least) {
            unbuilt_cost += cost;
            continue;
        }
        uint32_t number = costs.self->keys.items[*row];
        const struct profile_function *function = profile_function(view->profile, number);
        VIEW_ROW(view, table, number, sums_at(costs.self, *row),
                 function->address ? integer_value((int64_t)function->address) : BLANK_VALUE,
                 text_value(profile_module(view->profile, function->module)->name),
                 text_value(function->name));
    }
    if (view->options->profile.inlines) {
        size_t column = table_add_column(
            table, (struct column){"inlined", "Inlined", COLUMN_BOOLEAN, COLUMN_DATA_ONLY});
        for (size_t i = 0; i < table->rows.count; i++)
            table_set(
                table, i, column,
                integer_value(
                    profile_function(view->profile, table->rows.items[i].id)->is_only_inlined));
    }
    if (costs.total)
        add_inclusive_columns(view, table, costs.total);
    view_rank_some(view, table, &view->options->summary_cutoff, rows->count - table->rows.count,
                   unbuilt_cost);
    return table;
}

struct module_rows {
    uint32_t module;
    double cost;
    u32_array rows;
};

static int compare_modules(const void *first, const void *second)
{
    const struct module_rows *a = first, *b = second;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->module, b->module);
}

static void add_per_module(const struct view *view, struct function_costs costs,
                           const u32_array *rows)
{
    AUTO_ARRAY ARRAY(struct module_rows) modules = {};
    ARRAY_EACH (row, rows) {
        uint32_t module = profile_function(view->profile, costs.self->keys.items[*row])->module;
        ARRAY_EXTEND(&modules, module + 1);
        modules.items[module].module = module;
        modules.items[module].cost += (double)sums_at(costs.self, *row)[view->cost];
        ARRAY_PUSH(&modules.items[module].rows, *row);
    }
    ARRAY_SORT(&modules, compare_modules);
    ARRAY_EACH (part, &modules) {
        if (!part->rows.count)
            continue;
        add_function_table(view, "module_functions", costs, &part->rows, true);
        document_mark_parts(view->document, view->document->tables.count - 1, "",
                            profile_module(view->profile, part->module)->name);
        free(part->rows.items);
    }
}

static void add_functions(const struct view *view, struct function_costs costs)
{
    AUTO_ARRAY u32_array rows = {};
    double excluded = 0;
    for (size_t i = 0; i < sums_count(costs.self); i++) {
        if (profile_function_module(view->profile, costs.self->keys.items[i])->is_excluded)
            excluded += view_percent(view, sums_at(costs.self, i));
        else
            ARRAY_PUSH(&rows, i);
    }
    struct table *table = add_function_table(view, "functions", costs, &rows, false);
    if (view->options->per_module) {
        table->data_only = true;
        add_per_module(view, costs, &rows);
        table = ARRAY_LAST(&view->document->tables);
    }
    if (excluded)
        table_add_note(table,
                       "[%.2f%% is in modules left out by --module-include or "
                       "--module-exclude]",
                       excluded);
}

void flat_add_functions(const struct view *view)
{
    AUTO(sums_deinit) struct sums self = {};
    series_sum_by_function(view->series, view->options->profile.inlines, &self);
    add_functions(view, (struct function_costs){&self});
}

void flat_add_inclusive_functions(const struct view *view, const struct call_graph *graph)
{
    add_functions(view, (struct function_costs){&graph->self, &graph->total});
}

static struct error *build_part(const struct view *view, void *)
{
    flat_add_functions(view);
    return nullptr;
}

void flat_spare_cut_modules(struct analysis *analysis)
{
    const struct report_options *options = analysis->options;
    struct profile *profile = analysis->profile;
    AUTO(document_deinit) struct document scratch = {};
    struct view view;
    if (profile->series.count != 1 || options->per_thread || options->per_group ||
        options->per_module || options->sort_by ||
        warnings_take(analysis->warnings,
                      view_init(&view, analysis, profile->series.items[0], nullptr, &scratch)) ||
        view_wants_all_rows(&view, &options->summary_cutoff))
        return;
    flat_add_modules(&view);
    ARRAY_EACH (row, &ARRAY_LAST(&scratch.tables)->rows)
        if (row->flags & ROW_CUT)
            symbolizer_keep_local(profile->symbolizer,
                                  profile_module(profile, row->id)->trace_module);
}

struct error *flat_build(const struct view *view, void *)
{
    flat_add_tasks(view);
    flat_add_modules(view);
    flat_add_functions(view);
    TRY(view_each_part(view, build_part, nullptr));
    return view_add_sections(view, SECTION_DETAILS);
}
