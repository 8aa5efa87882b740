#include "analyze/html/content/documents.h"

#include "analyze/table/render.h"
#include "common/text/text.h"

/* The rows below a table's cutoff that the page offers on request. */
enum {
    MOST_CUT_ROWS = 1000
};

static json_t *texts_of(const char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, document_json_text(texts[i]));
    return list;
}

/* A column of texts can hold numbers that are names, as line numbers are. */
static bool has_numbers(const struct table *table, size_t column)
{
    enum column_type type = table->columns.items[column].is.type;
    for (size_t row = 0; type == COLUMN_TEXT && row < table->rows.count; row++)
        if (table_get(table, row, column).kind == VALUE_INTEGER)
            return true;
    return type != COLUMN_TEXT && type != COLUMN_LIST && type != COLUMN_BOOLEAN;
}

static json_t *column_of(const struct column *column, bool is_number)
{
    AUTO_FREE char *title = text_copy(column->title ? column->title : "");
    for (char *at = title; (at = strchr(at, '\n'));)
        *at = ' ';
    return json_pack("{sososbsbsbsbsb}", "key", document_json_text(column->key), "title",
                     document_json_text(title), "isNumber", is_number, "isPercent",
                     column->type == COLUMN_PERCENT, "isSigned", column->flags & COLUMN_SIGNED,
                     "isCode", column->flags & COLUMN_CODE, "isIndented",
                     column->flags & COLUMN_INDENTED);
}

static json_t *cell_of(struct value value, const struct column *column)
{
    AUTO_FREE char *text = render_value(value, column, FOR_PEOPLE, "\n");
    json_t *shown = json_string_nocheck(text);
    if (value.kind != VALUE_INTEGER && value.kind != VALUE_REAL)
        return shown;
    return json_pack("[of]", shown, value_number(value));
}

static json_t *row_of(const struct table *table, size_t position)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i].is;
        if (render_wants_column(column, FOR_PEOPLE))
            json_array_append_new(cells, cell_of(table_get(table, position, i), column));
    }
    const struct row *row = &table->rows.items[position];
    json_t *marks = json_array();
    static const char *const mark_names[] = {"starts-group", "strong", "faint", "cut"};
    static const unsigned mark_flags[] = {ROW_STARTS_GROUP, ROW_STRONG, ROW_FAINT, ROW_CUT};
    for (size_t i = 0; i < LENGTH_OF(mark_flags); i++)
        if (row->flags & mark_flags[i])
            json_array_append_new(marks, json_string(mark_names[i]));
    return json_pack("{sosiso}", "cells", cells, "depth", row->depth, "marks", marks);
}

json_t *html_table(const struct table *table)
{
    json_t *columns = json_array(), *rows = json_array();
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i].is;
        if (render_wants_column(column, FOR_PEOPLE))
            json_array_append_new(columns, column_of(column, has_numbers(table, i)));
    }
    size_t cut = 0;
    for (size_t row = 0; row < table->rows.count; row++)
        if (render_wants_row(table, row, FOR_PEOPLE) ||
            (!table->cut_everywhere && cut++ < MOST_CUT_ROWS))
            json_array_append_new(rows, row_of(table, row));
    return json_pack("{sosososososI}", "key", document_json_text(table->key), "title",
                     document_json_text(table->title), "columns", columns, "rows", rows, "notes",
                     texts_of(table->notes.items, table->notes.count), "omitted",
                     (json_int_t)(table->rows.count - json_array_size(rows)));
}

static json_t *tables_of(const struct document *document)
{
    json_t *tables = json_array();
    for (size_t i = 0; i < document->tables.count; i++) {
        const struct table *table = document->tables.items[i];
        if (render_wants_table(table, nullptr, FOR_PEOPLE) &&
            (table->rows.count || table->notes.count))
            json_array_append_new(tables, html_table(table));
    }
    return tables;
}

json_t *html_document(const struct document *document, const char *name, const char *summary)
{
    json_t *heading = json_array();
    ARRAY_EACH (line, &document->heading)
        json_array_append_new(heading, texts_of((const char *[]){line->label, line->text}, 2));
    return json_pack("{sssssososo}", "name", name, "summary", summary, "heading", heading, "tables",
                     tables_of(document), "notes",
                     texts_of(document->notes.items, document->notes.count));
}

void html_add_main_document(struct page *page, const struct document *document,
                            const struct analysis *analysis, const char *name, const char *summary)
{
    json_t *entry = html_document(document, name, summary);
    const struct string_pool *warnings = &analysis->warnings->messages;
    for (uint32_t i = 1; i < string_pool_count(warnings); i++)
        json_array_append_new(json_object_get(entry, "notes"),
                              document_json_text(string_pool_text(warnings, i)));
    page_append(page, "documents", entry);
    page_set(page, "run", document->run ? json_incref(document->run) : json_object());
    const char *program = profile_fact(analysis->profile, 0, FACT_PROGRAM);
    page_set(
        page, "title",
        document_json_text(basename(program ? program : analysis->profile->traces.items[0].path)));
}
