/* Rows are written one at a time, so that a large table never exists as JSON in memory. */
#include "analyze/table/render.h"

#include "common/text/text.h"

enum {
    DUMP_FLAGS = JSON_ENCODE_ANY | JSON_REAL_PRECISION(10),
};

static json_t *json_of(struct value value, const struct column *column)
{
    if (value.kind == VALUE_TEXT)
        return document_json_text(value.text);
    if (value.kind == VALUE_REAL)
        return json_real(value.real);
    if (value.kind == VALUE_LIST) {
        json_t *list = json_array();
        for (uint32_t i = 0; i < value.count; i++, value.text += strlen(value.text) + 1)
            json_array_append_new(list, document_json_text(value.text));
        return list;
    }
    if (value.kind != VALUE_INTEGER)
        return json_null();
    if (column->type == COLUMN_ADDRESS) {
        AUTO_FREE char *address = render_value(value, column, FOR_PROGRAMS, "");
        return json_string(address);
    }
    return column->type == COLUMN_BOOLEAN ? json_boolean(value.integer)
                                          : json_integer(value.integer);
}

static void write_json(const char *before, json_t *json, FILE *out)
{
    AUTO_FREE char *text = memory_checked(json_dumps(json, DUMP_FLAGS));
    fputs(before, out);
    fputs(text, out);
    json_decref(json);
}

static json_t *scope_of(const struct table *table)
{
    json_t *object = json_object();
    ARRAY_EACH (scope, &table->scopes)
        json_object_set_new(object, scope->is.key, json_of(scope->value, &scope->is));
    return object;
}

struct part {
    const struct table *table;
    size_t leading_row; /* of the whole array, with no comma before it; if not here, SIZE_MAX */
};

/* json_dumpf would lock the stream for each token. */
static int append_text(const char *text, size_t size, void *bytes)
{
    ARRAY_APPEND((byte_array *)bytes, text, size);
    return 0;
}

static void write_rows(const void *context, size_t first, size_t end, FILE *out)
{
    const struct part *part = context;
    const struct table *table = part->table;
    AUTO_ARRAY byte_array text = {};
    json_t *object = scope_of(table);
    for (size_t row = first; row < end; row++) {
        if (!render_wants_row(table, row, FOR_PROGRAMS))
            continue;
        for (size_t i = 0; i < table->columns.count; i++) {
            const struct column *column = &table->columns.items[i].is;
            if (render_wants_column(column, FOR_PROGRAMS))
                json_object_set_new_nocheck(object, column->key,
                                            json_of(table_get(table, row, i), column));
        }
        fputs_unlocked(row == part->leading_row ? "\n   " : ",\n   ", out);
        if (json_dump_callback(object, append_text, &text, DUMP_FLAGS))
            out_of_memory();
        fwrite_unlocked(text.items, 1, TAKE_LEAVING(text.count, 0), out);
    }
    json_decref(object);
}

static void write_part(const struct table *table, bool *has_rows, FILE *out)
{
    struct part part = {table, SIZE_MAX};
    for (size_t row = 0; !*has_rows && row < table->rows.count; row++)
        if ((*has_rows = render_wants_row(table, row, FOR_PROGRAMS)))
            part.leading_row = row;
    render_in_blocks(table, write_rows, &part, out);
}

static void add_table_note(json_t *notes, const struct table *table, const char *text)
{
    json_t *note = scope_of(table);
    json_object_set_new(note, "table", json_string(table->key));
    json_object_set_new(note, "text", document_json_text(text));
    json_array_append_new(notes, note);
}

static json_t *notes_of(const struct document *document, const struct render_options *options)
{
    json_t *notes = json_array();
    ARRAY_EACH (note, &document->notes)
        json_array_append_new(notes, json_pack("{so}", "text", document_json_text(*note)));
    ARRAY_EACH (table, &document->tables) {
        if (!render_wants_table(*table, options->tables, FOR_PROGRAMS))
            continue;
        if ((*table)->cut_rows && (*table)->cut_everywhere)
            add_table_note(notes, *table, (*table)->cut_note);
        ARRAY_EACH (note, &(*table)->notes)
            add_table_note(notes, *table, *note);
    }
    return notes;
}

void render_json(const struct document *document, const struct render_options *options, FILE *out)
{
    write_json("{\"report\": ", document_json_text(document->report ? document->report : ""), out);
    write_json(",\n \"run\": ", document->run ? json_incref(document->run) : json_object(), out);
    fputs(",\n \"tables\": {", out);
    AUTO(string_pool_deinit) struct string_pool keys = {};
    ARRAY_EACH (table, &document->tables)
        if (render_wants_table(*table, options->tables, FOR_PROGRAMS))
            string_pool_add(&keys, (*table)->key);
    for (uint32_t key = 1; key < string_pool_count(&keys); key++) {
        write_json(key > 1 ? ",\n  " : "\n  ", json_string(string_pool_text(&keys, key)), out);
        fputs(": [", out);
        bool has_rows = false;
        ARRAY_EACH (table, &document->tables)
            if (text_equal((*table)->key, string_pool_text(&keys, key)))
                write_part(*table, &has_rows, out);
        fputc(']', out);
    }
    write_json("},\n \"notes\": ", notes_of(document, options), out);
    fputs("}\n", out);
}
