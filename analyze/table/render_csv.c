/*
 * Always one rectangle under one line of keys, as RFC 4180 has it. Several tables share it, with a
 * first column that names each row's table.
 */
#include "analyze/table/render.h"

#include "common/text/text.h"

static void write_cell(struct value value, const struct column *column, FILE *out)
{
    AUTO_FREE char *text = render_value(value, column, FOR_PROGRAMS, ";");
    bool is_text = value.kind == VALUE_TEXT || value.kind == VALUE_LIST;
    char first = text[strspn(text, " ")];
    bool is_formula = is_text && first && strchr("=+-@", first);
    /* Some spreadsheets split at semicolons, so those are quoted too. */
    if (!is_formula && !strpbrk(text, ",\";")) {
        fputs_unlocked(text, out);
        return;
    }
    fputs(is_formula ? "\"'" : "\"", out);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            fputc_unlocked('"', out);
        fputc_unlocked(*at, out);
    }
    fputc('"', out);
}

static void add_keys(const struct table *table, struct string_pool *keys)
{
    ARRAY_EACH (scope, &table->scopes)
        string_pool_add(keys, scope->is.key);
    ARRAY_EACH (column, &table->columns)
        if (render_wants_column(&column->is, FOR_PROGRAMS))
            string_pool_add(keys, column->is.key);
}

/* Where a table finds its value for one of the keys: in a column, or the same for every row. */
struct source {
    int column;
    struct table_scope fixed;
};

static struct source source_of(const struct table *table, const char *key)
{
    int column = table_find_column(table, key);
    if (column >= 0 && render_wants_column(&table->columns.items[column].is, FOR_PROGRAMS))
        return (struct source){column, {table->columns.items[column].is}};
    ARRAY_EACH (scope, &table->scopes)
        if (text_equal(scope->is.key, key))
            return (struct source){-1, *scope};
    return (struct source){-1,
                           {.value = text_value(text_equal(key, "table") ? table->key : nullptr)}};
}

struct layout {
    const struct table *table;
    ARRAY(struct source) sources;
};

static void write_row(const struct layout *layout, size_t row, FILE *out)
{
    ARRAY_EACH (from, &layout->sources) {
        write_cell(from->column < 0 ? from->fixed.value
                                    : table_get(layout->table, row, from->column),
                   &from->fixed.is, out);
        fputc_unlocked(from == &ARRAY_LAST(&layout->sources) ? '\n' : ',', out);
    }
}

static void write_rows(const void *context, size_t first, size_t end, FILE *out)
{
    const struct layout *layout = context;
    for (size_t row = first; row < end; row++)
        if (render_wants_row(layout->table, row, FOR_PROGRAMS))
            write_row(layout, row, out);
}

static void write_table(const struct table *table, const struct string_pool *keys, FILE *out)
{
    struct layout layout = {table};
    for (uint32_t key = 1; key < string_pool_count(keys); key++)
        ARRAY_PUSH(&layout.sources, source_of(table, string_pool_text(keys, key)));
    render_in_blocks(table, write_rows, &layout, out);
    free(layout.sources.items);
}

static const char *main_table_of(const struct document *document)
{
    const char *key = document->main_table ? document->main_table : "functions";
    return document_find_table(document, key) || !document->tables.count
               ? key
               : document->tables.items[0]->key;
}

void render_csv(const struct document *document, const struct render_options *options, FILE *out)
{
    const char *wanted = options->tables ? options->tables : main_table_of(document);
    AUTO(string_pool_deinit) struct string_pool keys = {};
    if (strchr(wanted, ',') || strcasecmp(wanted, "all") == 0)
        string_pool_add(&keys, "table");
    ARRAY_EACH (table, &document->tables)
        if (render_wants_table(*table, wanted, FOR_PROGRAMS))
            add_keys(*table, &keys);
    for (uint32_t key = 1; key < string_pool_count(&keys); key++) {
        write_cell(text_value(string_pool_text(&keys, key)), &(struct column){}, out);
        fputc(key + 1 < string_pool_count(&keys) ? ',' : '\n', out);
    }
    ARRAY_EACH (table, &document->tables)
        if (render_wants_table(*table, wanted, FOR_PROGRAMS))
            write_table(*table, &keys, out);
}
