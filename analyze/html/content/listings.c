#include "analyze/html/content/listings.h"

#include "analyze/details/details.h"
#include "analyze/html/content/documents.h"
#include "common/text/text.h"

enum {
    MOST_FUNCTIONS = 100,
    MOST_LINES = 40000,
    INSTRUCTIONS_AROUND = 12,
    /* Each request walks all the series' addresses, so it is for several functions. */
    FUNCTIONS_AT_ONCE = 10,
};

static int compare_costs(const void *first, const void *second, void *context)
{
    const uint64_t *costs = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return costs[a] != costs[b] ? COMPARE(costs[b], costs[a]) : COMPARE(a, b);
}

static u32_array costliest_functions(const struct view *view)
{
    AUTO(sums_deinit) struct sums self = {0};
    series_sum_by_function(view->series, false, &self);
    AUTO_FREE uint64_t *costs = NEW_N(uint64_t, profile_function_count(view->profile));
    u32_array functions = {0};
    ARRAY_RESERVE(&functions, 1);
    for (size_t i = 0; i < sums_count(&self); i++) {
        ARRAY_PUSH(&functions, self.keys.items[i]);
        costs[self.keys.items[i]] = sums_at(&self, i)[view->cost];
    }
    qsort_r(functions.items, functions.count, sizeof(uint32_t), compare_costs, costs);
    functions.count = MIN(functions.count, MOST_FUNCTIONS);
    return functions;
}

/* Tables are told apart by their function's name, so a batch ends before a namesake. */
static size_t batch_size(const struct profile *profile, const uint32_t *functions, size_t count)
{
    AUTO_ARRAY u32_array names = {0};
    while (names.count < MIN(count, FUNCTIONS_AT_ONCE)) {
        uint32_t name = profile_function(profile, functions[names.count])->namesake;
        if (u32_array_has(&names, name))
            break;
        ARRAY_PUSH(&names, name);
    }
    return names.count;
}

static json_t *tables_named(const struct document *document, const char *key, const char *name)
{
    json_t *tables = json_array();
    ARRAY_EACH (table, &document->tables)
        ARRAY_EACH (scope, &(*table)->scopes)
            if (text_equal((*table)->key, key) && text_equal(scope->is.key, "function") &&
                text_equal(scope->value.text, name))
                json_array_append_new(tables, html_table(*table));
    return tables;
}

static size_t line_count(const struct document *document)
{
    size_t lines = 0;
    ARRAY_EACH (table, &document->tables)
        lines += (*table)->rows.count;
    return lines;
}

/* Gives the number of lines. */
static size_t add_batch(struct page *page, struct view view, const uint32_t *functions,
                        size_t count)
{
    AUTO(document_deinit) struct document whole = {0};
    AUTO(document_deinit) struct document mixed = {0};
    view.document = &whole;
    details_add_functions(&view, functions, count,
                          (struct detail_options){DETAILS_STATEMENT, CONTEXT_WHOLE_FUNCTION});
    view.document = &mixed;
    details_add_functions(&view, functions, count,
                          (struct detail_options){DETAILS_ALL, INSTRUCTIONS_AROUND});
    for (size_t i = 0; i < count; i++) {
        const char *name = profile_function(view.profile, functions[i])->name;
        json_t *source = tables_named(&whole, "statements", name);
        json_t *assembly = tables_named(&mixed, "instructions", name);
        json_t *listing = json_pack("{sIsoso}", "function", (json_int_t)functions[i], "source",
                                    source, "assembly", assembly);
        if (json_array_size(source) || json_array_size(assembly))
            page_append(page, "listings", listing);
        else
            json_decref(listing);
    }
    return line_count(&whole) + line_count(&mixed);
}

void html_add_listings(struct page *page, const struct view *view)
{
    AUTO_ARRAY u32_array functions = costliest_functions(view);
    for (size_t at = 0, lines = 0, count; at < functions.count && lines < MOST_LINES; at += count) {
        count = batch_size(view->profile, functions.items + at, functions.count - at);
        lines += add_batch(page, *view, functions.items + at, count);
    }
}
