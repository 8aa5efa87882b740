/* GitHub's dialect. Cells of text are code spans, where no name can become a link or a mention. */
#include "analyze/table/render.h"

#include "common/text/text.h"

static void write_prose(const char *before, const char *text, const char *after, FILE *out)
{
    AUTO_FREE char *printable = text_printable(text);
    fputs(before, out);
    for (const char *at = printable; *at; at++) {
        if (strchr("\\`*_[]<>|&~#$", *at))
            fputc('\\', out);
        fputc(*at, out);
        if (*at == '@')
            fputs("&#8203;", out);
    }
    fputs(after, out);
}

static void write_code(const char *text, FILE *out)
{
    size_t fence = 1;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        fence = MAX(fence, strspn(at, "`") + 1);
    for (size_t i = 0; i < fence; i++)
        fputc('`', out);
    fputs(fence > 1 ? " " : "", out);
    for (const char *at = text; *at; at++) {
        if (*at == '|')
            fputc('\\', out);
        fputc(*at, out);
    }
    fputs(fence > 1 ? " " : "", out);
    for (size_t i = 0; i < fence; i++)
        fputc('`', out);
}

static void write_cell(const struct table *table, size_t row, size_t position, FILE *out)
{
    const struct column *column = &table->columns.items[position].is;
    struct value value = table_get(table, row, position);
    AUTO_FREE char *text = render_value(value, column, FOR_PEOPLE, "\n");
    const char *strong = *text && table->rows.items[row].flags & ROW_STRONG ? "**" : "";
    fputc(' ', out);
    for (size_t i = render_indent(column, &table->rows.items[row]); i; i--)
        fputs("&ensp;", out);
    fputs(strong, out);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (*line && (value.kind == VALUE_TEXT || value.kind == VALUE_LIST))
            write_code(line, out);
        else
            fputs(line, out);
        fputs(rest ? "<br>" : "", out);
    }
    fprintf(out, "%s |", strong);
}

static void write_titles(const struct table *table, const u32_array *shown, FILE *out)
{
    fputs("\n|", out);
    ARRAY_EACH (position, shown) {
        AUTO_FREE char *title = text_copy(table->columns.items[*position].is.title);
        for (char *at = title; (at = strchr(at, '\n'));)
            *at = ' ';
        write_prose(" ", title, " |", out);
    }
    fputs("\n|", out);
    ARRAY_EACH (position, shown) {
        enum column_type type = table->columns.items[*position].is.type;
        fputs(type == COLUMN_TEXT || type == COLUMN_LIST ? "---|" : "---:|", out);
    }
    fputc('\n', out);
}

static void write_rows(const void *context, size_t first, size_t end, FILE *out)
{
    const struct table *table = context;
    AUTO_ARRAY u32_array shown = render_column_order(table);
    for (size_t row = first; row < end; row++) {
        if (!render_wants_row(table, row, FOR_PEOPLE))
            continue;
        fputc('|', out);
        ARRAY_EACH (position, &shown)
            write_cell(table, row, *position, out);
        fputc('\n', out);
    }
}

static void write_table(const struct table *table, FILE *out)
{
    AUTO_ARRAY u32_array shown = render_column_order(table);
    write_prose("\n### ", table->title, "\n", out);
    if (table->rows.count)
        write_titles(table, &shown, out);
    render_in_blocks(table, write_rows, table, out);
    if (table->cut_rows)
        write_prose("\n", table->cut_note, "\n", out);
    ARRAY_EACH (note, &table->notes)
        write_prose("\n", *note, "\n", out);
}

void render_markdown(const struct document *document, const struct render_options *options,
                     FILE *out)
{
    if (document->title)
        write_prose("## ", document->title, "\n\n", out);
    ARRAY_EACH (line, &document->heading) {
        if (*line->label)
            write_prose("- **", line->label, ":** ", out);
        write_prose(*line->label ? "" : "  - ", line->text, "\n", out);
    }
    ARRAY_EACH (table, &document->tables)
        if (render_wants_table(*table, options->tables, FOR_PEOPLE))
            write_table(*table, out);
    ARRAY_EACH (note, &document->notes)
        write_prose("\n> ", *note, "\n", out);
}
