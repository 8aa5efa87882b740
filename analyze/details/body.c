#include "analyze/details/body.h"

#include "analyze/symbols/files/sources.h"

#include <inttypes.h>

static int compare_functions(const void *first, const void *second)
{
    const struct ranked_function *a = first, *b = second;
    if (a->percent != b->percent)
        return COMPARE(b->percent, a->percent);
    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(a->function, b->function);
}

function_ranking bodies_rank_functions(const struct view *view)
{
    AUTO(sums_deinit) struct sums self = {};
    series_sum_by_function(view->series, false, &self);
    function_ranking ranking = {};
    for (size_t i = 0; i < sums_count(&self); i++) {
        uint32_t function = self.keys.items[i];
        if (function && !profile_function_module(view->profile, function)->is_excluded)
            ARRAY_PUSH(&ranking, {function, profile_function(view->profile, function)->address,
                                  view_percent(view, sums_at(&self, i))});
    }
    ARRAY_SORT(&ranking, compare_functions);
    return ranking;
}

struct body_search {
    const body_array *bodies;
    const struct body *wanted;
};

static bool is_same_body(const void *context, uint32_t number)
{
    const struct body_search *search = context;
    const struct body *a = &search->bodies->items[number - 1], *b = search->wanted;
    return a->function == b->function && a->named.module == b->named.module &&
           a->named.start == b->named.start;
}

static int compare_bodies(const void *first, const void *second)
{
    const struct body *a = first, *b = second;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->named.start, b->named.start);
}

body_array bodies_of(const struct view *view, const struct ranked_function *functions, size_t count)
{
    struct profile *profile = view->profile;
    const struct sums *frames = series_by_leaf_frame(view->series);
    body_array bodies = {};
    ARRAY_RESERVE(&bodies, 1);
    AUTO(map_deinit) struct map numbers = {};
    AUTO(map_deinit) struct map ranks = {};
    for (size_t i = 0; i < count; i++)
        map_put(&ranks, functions[i].function, i + 1);
    for (size_t i = 0; count && i < sums_count(frames); i++) {
        uint32_t frame = frames->keys.items[i], function = profile_frame_function(profile, frame);
        uint32_t rank = map_get(&ranks, function);
        if (!rank)
            continue;
        struct body wanted = {function, .rank = rank - 1};
        wanted.named = symbolizer_function(profile->symbolizer, frame);
        uint64_t hash =
            hash_u64(map_pair(wanted.function, wanted.named.module)) ^ wanted.named.start;
        uint32_t *number =
            map_intern(&numbers, hash, is_same_body, &(struct body_search){&bodies, &wanted});
        if (!*number) {
            ARRAY_PUSH(&bodies, wanted);
            *number = bodies.count;
        }
        struct body *body = &bodies.items[*number - 1];
        ARRAY_PUSH(&body->hits,
                   {trace_frame_address(&profile->tables, frame), frame, sums_at(frames, i)});
        sums_accumulate(body->sums, sums_at(frames, i), frames->width);
        body->cost = body->sums[view->cost];
    }
    ARRAY_SORT(&bodies, compare_bodies);
    return bodies;
}

void bodies_free(body_array *bodies)
{
    ARRAY_EACH (body, bodies)
        free(body->hits.items);
    ARRAY_FREE(bodies);
}

struct table *listing_add_table(const struct view *view, const struct body *body, const char *key,
                                const char *what)
{
    const char *module = profile_function_module(view->profile, body->function)->name;
    const char *function = profile_function(view->profile, body->function)->name;
    struct table *table =
        view_add_table(view, key,
                       document_text(view->document, "Function Details: %s of %s in %s, %.2f%%",
                                     what, function, module, view_percent(view, body->sums)));
    table_insert_column(table, 0, (struct column){"percent", "% Total", COLUMN_PERCENT});
    table_add_scope(table, "module", text_value(module));
    table_add_scope(table, "function", text_value(function));
    return table;
}

struct row *listing_add_row(const struct view *view, struct table *table, const uint64_t *sums,
                            const struct value *values, size_t count)
{
    const struct series_type *type = &view->series->is;
    struct row *row = table_add_row(table, nullptr, 0);
    size_t position = table->rows.count - 1;
    row->flags = sums ? 0 : ROW_FAINT;
    if (sums) {
        row->cost = (double)sums[view->cost];
        table_set(table, position, 0, real_value(view_percent(view, sums)));
    }
    for (size_t i = 0; sums && i < type->metric_count; i++)
        table_set(table, position, 1 + i, metric_value(&type->metrics[i], sums));
    for (size_t i = 0; i < count; i++)
        table_set(table, position, 1 + type->metric_count + i, values[i]);
    return row;
}

void listing_add_remark(struct table *table, const char *text, unsigned flags)
{
    table_add_row(table, nullptr, 0)->flags = ROW_DISPLAY_ONLY | flags;
    table_set(table, table->rows.count - 1, table->columns.count - 1, text_value(text));
}

struct value listing_source(const struct view *view, uint32_t module, struct source_location at)
{
    const struct source_text *source =
        symbolizer_source(view->profile->symbolizer, module, at.file);
    AUTO_FREE char *line = source ? source_line(source, at.line) : nullptr;
    return text_value(line ? document_text(view->document, "%s", line) : nullptr);
}

struct value listing_place(const struct view *view, struct source_location at)
{
    if (!at.file)
        return BLANK_VALUE;
    const char *name = basename(profile_text(view->profile, at.file));
    return text_value(at.line ? document_text(view->document, "%s:%" PRIu32, name, at.line) : name);
}
