#include "analyze/html/content/listings.h"

#include "analyze/details/body.h"
#include "analyze/html/content/documents.h"

enum {
    MOST_FUNCTIONS = 100,
    MOST_LINES = 40000,
    INSTRUCTIONS_AROUND = 12,
};

static json_t *tables_of(const struct document *document, size_t *lines)
{
    json_t *tables = json_array();
    ARRAY_EACH (table, &document->tables) {
        json_array_append_new(tables, html_table(*table));
        *lines += (*table)->rows.count;
    }
    return tables;
}

/* The bodies are the builds of one function. Gives the number of lines. */
static size_t add_listing(struct page *page, struct view view, const struct body *first,
                          const struct body *end)
{
    AUTO(document_deinit) struct document source = {};
    AUTO(document_deinit) struct document assembly = {};
    for (const struct body *body = first; body < end; body++) {
        view.document = &source;
        body_add_statements(&view, body,
                            (struct detail_options){DETAILS_STATEMENT, CONTEXT_WHOLE_FUNCTION});
        view.document = &assembly;
        body_add_instructions(&view, body,
                              (struct detail_options){DETAILS_ALL, INSTRUCTIONS_AROUND});
    }
    size_t lines = 0;
    if (source.tables.count || assembly.tables.count)
        page_append(page, "listings",
                    json_pack("{sIsoso}", "function", (json_int_t)first->function, "source",
                              tables_of(&source, &lines), "assembly",
                              tables_of(&assembly, &lines)));
    return lines;
}

void html_add_listings(struct page *page, const struct view *view)
{
    AUTO_ARRAY function_ranking ranking = bodies_rank_functions(view);
    AUTO(bodies_free)
    body_array bodies = bodies_of(view, ranking.items, MIN(ranking.count, MOST_FUNCTIONS));
    for (size_t first = 0, end = 0, lines = 0; first < bodies.count && lines < MOST_LINES;
         first = end) {
        while (end < bodies.count && bodies.items[end].function == bodies.items[first].function)
            end++;
        lines += add_listing(page, *view, bodies.items + first, bodies.items + end);
    }
}
