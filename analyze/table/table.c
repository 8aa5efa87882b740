#include "analyze/table/table.h"

#include "common/text/text.h"

static void table_destroy(struct table *table)
{
    ARRAY_EACH (column, &table->columns)
        free(column->values.items);
    free(table->columns.items);
    free(table->scopes.items);
    free(table->rows.items);
    free(table->notes.items);
    free(table);
}

void document_deinit(struct document *document)
{
    for (size_t i = 0; i < document->tables.count; i++)
        table_destroy(document->tables.items[i]);
    free(document->tables.items);
    free(document->heading.items);
    free(document->notes.items);
    json_decref(document->run);
    string_pool_deinit(&document->strings);
    *document = (struct document){};
}

static const char *copy_of(struct document *document, const char *text)
{
    return string_pool_text(&document->strings, string_pool_add(&document->strings, text));
}

const char *document_text(struct document *document, const char *format, ...)
{
    AUTO_FREE char *text = TEXT_OF_ARGUMENTS(format);
    return copy_of(document, text);
}

struct value document_kept_value(struct document *document, const char *text)
{
    return text ? (struct value){VALUE_TEXT, .is_kept = true, .text = copy_of(document, text)}
                : BLANK_VALUE;
}

json_t *document_run(struct document *document)
{
    if (!document->run)
        document->run = memory_checked(json_object());
    return document->run;
}

json_t *document_json_text(const char *text)
{
    AUTO_FREE char *printable = text_printable(text);
    return memory_checked(json_string_nocheck(printable));
}

void document_add_heading(struct document *document, const char *label, const char *format, ...)
{
    AUTO_FREE char *text = TEXT_OF_ARGUMENTS(format);
    ARRAY_PUSH(&document->heading, {copy_of(document, label), copy_of(document, text)});
}

void document_add_note(struct document *document, const char *format, ...)
{
    AUTO_FREE char *text = TEXT_OF_ARGUMENTS(format);
    size_t known = string_pool_count(&document->strings);
    const char *note = copy_of(document, text);
    if (known == string_pool_count(&document->strings))
        ARRAY_EACH (other, &document->notes)
            if (*other == note)
                return;
    ARRAY_PUSH(&document->notes, note);
}

struct table *document_add_table(struct document *document, const char *key, const char *title, ...)
{
    AUTO_FREE char *text = TEXT_OF_ARGUMENTS(title);
    struct table *table = NEW(struct table);
    table->document = document;
    table->key = copy_of(document, key);
    table->title = copy_of(document, text);
    ARRAY_PUSH(&document->tables, table);
    return table;
}

struct table *document_find_table(const struct document *document, const char *key)
{
    ARRAY_EACH (table, &document->tables)
        if (text_equal((*table)->key, key))
            return *table;
    return nullptr;
}

void table_insert_column(struct table *table, size_t position, struct column column)
{
    column.key = copy_of(table->document, column.key);
    column.title = copy_of(table->document, column.title);
    ARRAY_EXTEND(&table->columns, table->columns.count + 1);
    struct table_column *at = &table->columns.items[position];
    memmove(at + 1, at, (table->columns.count - 1 - position) * sizeof *at);
    *at = (struct table_column){column};
}

size_t table_add_column(struct table *table, struct column column)
{
    table_insert_column(table, table->columns.count, column);
    return table->columns.count - 1;
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i]);
}

int table_find_column(const struct table *table, const char *key)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (text_equal(table->columns.items[i].is.key, key))
            return (int)i;
    return -1;
}

static struct value owned_by(struct table *table, struct value value)
{
    if (value.kind == VALUE_TEXT && !TAKE_LEAVING(value.is_kept, false))
        value.text = copy_of(table->document, value.text);
    return value;
}

void table_add_scope(struct table *table, const char *key, struct value value)
{
    key = copy_of(table->document, key);
    struct column column = {key, key, value.kind == VALUE_TEXT ? COLUMN_TEXT : COLUMN_INTEGER};
    ARRAY_PUSH(&table->scopes, {column, owned_by(table, value)});
}

void document_add_scope(struct document *document, size_t first, const char *key,
                        struct value value)
{
    for (size_t i = first; i < document->tables.count; i++) {
        struct table *table = document->tables.items[i];
        table_add_scope(table, key, value);
        struct table_scope added = ARRAY_LAST(&table->scopes), *scopes = table->scopes.items;
        memmove(scopes + 1, scopes, (table->scopes.count - 1) * sizeof added);
        scopes[0] = added;
    }
}

void document_mark_parts(struct document *document, size_t first, const char *prefix,
                         const char *title)
{
    for (size_t i = first; i < document->tables.count; i++) {
        struct table *table = document->tables.items[i];
        table->key = document_text(document, "%s%s", prefix, table->key);
        if (*title)
            table->title = document_text(document, "%s (%s)", table->title, title);
    }
}

void table_add_note(struct table *table, const char *format, ...)
{
    AUTO_FREE char *text = TEXT_OF_ARGUMENTS(format);
    ARRAY_PUSH(&table->notes, copy_of(table->document, text));
}

void table_expect_rows(struct table *table, size_t count)
{
    ARRAY_RESERVE(&table->rows, count);
    ARRAY_EACH (column, &table->columns)
        ARRAY_RESERVE(&column->values, count);
}

struct row *table_add_row(struct table *table, const struct value *values, size_t count)
{
    ARRAY_PUSH(&table->rows, {.slot = table->rows.count});
    for (size_t i = 0; i < count; i++)
        table_set(table, table->rows.count - 1, i, values[i]);
    return &ARRAY_LAST(&table->rows);
}

void table_set(struct table *table, size_t row, size_t column, struct value value)
{
    struct table_column *to = &table->columns.items[column];
    uint32_t slot = table->rows.items[row].slot;
    ARRAY_EXTEND(&to->values, slot + 1);
    to->values.items[slot] = owned_by(table, value);
}

struct value table_list_value(struct table *table, const char *const *texts, size_t count)
{
    AUTO_ARRAY byte_array joined = {};
    for (size_t i = 0; i < count; i++)
        ARRAY_APPEND(&joined, texts[i], strlen(texts[i]) + 1);
    struct string_pool *pool = &table->document->strings;
    uint32_t list = count ? string_pool_add_bytes(pool, joined.items, joined.count) : 0;
    return (struct value){VALUE_LIST, .count = count, .text = string_pool_text(pool, list)};
}
