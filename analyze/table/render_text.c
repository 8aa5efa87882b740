#include "analyze/table/fit.h"
#include "analyze/table/render.h"
#include "common/text/text.h"

enum {
    GAP = 2,
    INDENT = 2,
    NARROWEST_TEXT = 12,
    ROOM_FOR_NAMES = 36,
    /* Off a terminal nothing is cut, but one long name must not push all rows apart. */
    WIDEST_PADDING = 60,
    PLAIN_PAGE_WIDTH = 100,
    HOT_PERCENT = 20,
    WARM_PERCENT = 5,
};

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define RESET "\033[0m"

struct placed_column {
    const struct column *is;
    size_t position, width, title_width;
    bool is_left_aligned, is_narrowed;
};

struct layout {
    const struct table *table;
    const struct render_options *options;
    FILE *out;
    ARRAY(struct placed_column) columns;
    size_t width;
    size_t owed_spaces; /* written only before more text, so that no line ends in spaces */
};

static void write_styled(const struct render_options *options, const char *style, const char *text,
                         FILE *out)
{
    if (options->colour && style)
        fprintf(out, "%s%s" RESET, style, text);
    else
        fputs_unlocked(text, out);
}

static size_t widest_line(char *text)
{
    size_t width = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        width = MAX(width, fit_width(line));
    return width;
}

static size_t indent_of(const struct placed_column *column, const struct row *row)
{
    return render_indent(column->is, row) * INDENT;
}

static char *cell_text(const struct table *table, size_t row, const struct placed_column *column)
{
    return render_value(table_get(table, row, column->position), column->is, FOR_PEOPLE, "\n");
}

/* Spares formatting most of a long table twice. `measured` is an earlier cell of the column. */
static bool is_no_wider(struct value value, struct value measured,
                        const struct placed_column *placed)
{
    const struct column *column = placed->is;
    if (value.kind != measured.kind || column->flags & COLUMN_INDENTED)
        return false;
    if (value.kind == VALUE_TEXT) {
        size_t plain = text_plain_length(value.text);
        return !value.text[plain] && plain <= placed->width;
    }
    if (value.kind == VALUE_INTEGER)
        return value.integer > 0 && value.integer <= measured.integer &&
               column->type != COLUMN_REAL;
    if (value.kind == VALUE_REAL)
        return value.real >= 0.1 && value.real <= measured.real && measured.real < 1e4 &&
               column->type != COLUMN_TEXT;
    return value.kind < VALUE_TEXT || value.text == measured.text;
}

static struct placed_column measure(const struct table *table, size_t position, size_t limit)
{
    struct placed_column column = {&table->columns.items[position].is, position};
    AUTO_FREE char *title = text_copy(column.is->title);
    column.width = column.title_width = widest_line(title);
    struct value measured = BLANK_VALUE;
    bool has_numbers = false;
    for (size_t i = 0; i < table->rows.count; i++) {
        /* The last row first: a column in order has its widest number at one end. */
        size_t row = (i ? i : table->rows.count) - 1;
        if (!render_wants_row(table, row, FOR_PEOPLE))
            continue;
        struct value value = table_get(table, row, position);
        has_numbers |= value.kind == VALUE_INTEGER;
        if (column.width >= limit || is_no_wider(value, measured, &column))
            continue;
        AUTO_FREE char *text = cell_text(table, row, &column);
        size_t width = indent_of(&column, &table->rows.items[row]) + widest_line(text);
        column.width = MAX(column.width, width);
        measured = value;
    }
    column.width = MIN(column.width, limit);
    column.is_left_aligned =
        (column.is->type == COLUMN_TEXT && !has_numbers) || column.is->type == COLUMN_LIST;
    return column;
}

static bool can_narrow(const struct placed_column *column)
{
    return column->is_left_aligned && !(column->is->flags & COLUMN_WHOLE) &&
           column->width > MAX(column->title_width, NARROWEST_TEXT);
}

static void drop_optional_columns(struct layout *layout)
{
    struct placed_column *columns = layout->columns.items;
    size_t spare = 0;
    ARRAY_EACH (column, &layout->columns)
        if (can_narrow(column) && column->width > ROOM_FOR_NAMES)
            spare += column->width - ROOM_FOR_NAMES;
    for (size_t i = layout->columns.count; i-- && layout->width > layout->options->width + spare;) {
        if (!(columns[i].is->flags & COLUMN_OPTIONAL))
            continue;
        layout->width -= columns[i].width + GAP;
        memmove(&columns[i], &columns[i + 1], (--layout->columns.count - i) * sizeof *columns);
    }
}

/* Takes from the widest column of text until the table fits. A module's name gives way early. */
static void narrow(struct layout *layout)
{
    for (; layout->width > layout->options->width; layout->width--) {
        struct placed_column *widest = nullptr;
        size_t most = 0;
        ARRAY_EACH (column, &layout->columns) {
            size_t width = column->width * (text_equal(column->is->key, "module") ? 2 : 1);
            if (can_narrow(column) && width > most) {
                most = width;
                widest = column;
            }
        }
        if (!widest)
            return;
        widest->width--;
        widest->is_narrowed = true;
    }
}

static void lay_out(struct layout *layout)
{
    const struct table *table = layout->table;
    size_t limit = layout->options->width ? layout->options->width + 1 : WIDEST_PADDING;
    AUTO_ARRAY u32_array shown = render_column_order(table);
    ARRAY_EACH (position, &shown) {
        struct placed_column column = measure(table, *position, limit);
        layout->width += column.width + (layout->columns.count ? GAP : 0);
        ARRAY_PUSH(&layout->columns, column);
    }
    if (layout->options->width) {
        drop_optional_columns(layout);
        narrow(layout);
    }
}

static void write_cell(struct layout *layout, const struct placed_column *column, size_t indent,
                       char *text, const char *style)
{
    if (column->is_narrowed) {
        indent = MIN(indent, column->width - MIN(column->width, 2 * NARROWEST_TEXT));
        (column->is->flags & COLUMN_CODE || text_equal(column->is->key, "module")
             ? fit_end
             : fit_name)(text, column->width - indent);
    }
    size_t padding = column->width - MIN(column->width, indent + fit_width(text));
    layout->owed_spaces += indent + (column->is_left_aligned ? 0 : padding);
    if (*text) {
        for (; layout->owed_spaces; layout->owed_spaces--)
            fputc_unlocked(' ', layout->out);
        write_styled(layout->options, style, text, layout->out);
    }
    layout->owed_spaces += GAP + (column->is_left_aligned ? padding : 0);
}

static void end_line(struct layout *layout)
{
    fputc_unlocked('\n', layout->out);
    layout->owed_spaces = 0;
}

static void write_rule(struct layout *layout)
{
    AUTO_FREE char *rule = NEW_N(char, layout->width + 1);
    memset(rule, '-',
           layout->options->width ? layout->width : MIN(layout->width, PLAIN_PAGE_WIDTH));
    write_styled(layout->options, FAINT, rule, layout->out);
    end_line(layout);
}

static void write_titles(struct layout *layout)
{
    bool has_titles = false, has_two_lines = false;
    ARRAY_EACH (column, &layout->columns) {
        has_titles |= *column->is->title != '\0';
        has_two_lines |= strchr(column->is->title, '\n') != nullptr;
    }
    if (!has_titles)
        return;
    for (int line = !has_two_lines; line < 2; line++) {
        ARRAY_EACH (column, &layout->columns) {
            const char *title = column->is->title, *split = strchr(title, '\n');
            AUTO_FREE char *part =
                line ? text_copy(split ? split + 1 : title)
                     : text_format("%.*s", split ? (int)(split - title) : 0, title);
            AUTO_FREE char *printable = text_printable(part);
            write_cell(layout, column, 0, printable, nullptr);
        }
        end_line(layout);
    }
    write_rule(layout);
}

static const char *style_of(const struct table *table, size_t row,
                            const struct placed_column *column)
{
    unsigned flags = table->rows.items[row].flags;
    if (flags & (ROW_STRONG | ROW_FAINT))
        return flags & ROW_STRONG ? BOLD : FAINT;
    if (!text_equal(column->is->key, "percent"))
        return nullptr;
    double percent = value_number(table_get(table, row, column->position));
    return percent >= HOT_PERCENT ? RED : percent >= WARM_PERCENT ? YELLOW : nullptr;
}

/* A row takes as many lines as its longest list. */
static void write_row(struct layout *layout, size_t row)
{
    const struct table *table = layout->table;
    size_t count = layout->columns.count;
    AUTO_FREE char **texts = NEW_N(char *, 2 * count);
    char **rests = texts + count;
    for (size_t i = 0; i < count; i++)
        texts[i] = rests[i] = cell_text(table, row, &layout->columns.items[i]);
    for (bool has_more = true; has_more; end_line(layout)) {
        has_more = false;
        for (size_t i = 0; i < count; i++) {
            const struct placed_column *column = &layout->columns.items[i];
            char *line = strsep(&rests[i], "\n");
            write_cell(layout, column, indent_of(column, &table->rows.items[row]),
                       line ? line : (char[]){""}, style_of(table, row, column));
            has_more |= rests[i] != nullptr;
        }
    }
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
}

static void write_rows(const void *context, size_t first, size_t end, FILE *out)
{
    struct layout layout = *(const struct layout *)context;
    layout.out = out;
    for (size_t row = first; row < end; row++) {
        if (!render_wants_row(layout.table, row, FOR_PEOPLE))
            continue;
        if (row && layout.table->rows.items[row].flags & ROW_STARTS_GROUP)
            write_rule(&layout);
        write_row(&layout, row);
    }
}

static void write_paragraph(const struct render_options *options, const char *style, size_t indent,
                            const char *text, FILE *out)
{
    AUTO_FREE char *printable = text_printable(text);
    bool is_styled = options->colour && style;
    fputs(is_styled ? style : "", out);
    fit_paragraph(printable, indent, options->width, is_styled ? RESET : "", out);
}

static void write_table(const struct table *table, const struct render_options *options, FILE *out)
{
    struct layout layout = {table, options, out};
    write_paragraph(options, BOLD, 0, table->title, out);
    lay_out(&layout);
    bool has_rows = false;
    ARRAY_EACH (row, &table->rows)
        has_rows |= !(row->flags & ROW_CUT);
    if (has_rows)
        write_titles(&layout);
    else if (!table->cut_rows && !table->notes.count)
        fputs("(none)\n", out);
    render_in_blocks(table, write_rows, &layout, out);
    if (table->cut_rows) {
        AUTO_FREE char *footer = text_format("[%s]", table->cut_note);
        write_paragraph(options, FAINT, 0, footer, out);
    }
    ARRAY_EACH (note, &table->notes)
        write_paragraph(options, FAINT, 0, *note, out);
    free(layout.columns.items);
}

static void write_heading(const struct document *document, const struct render_options *options,
                          FILE *out)
{
    size_t indent = 0;
    ARRAY_EACH (line, &document->heading)
        indent = MAX(indent, fit_width(line->label) + GAP);
    ARRAY_EACH (line, &document->heading) {
        AUTO_FREE char *label = text_printable(line->label);
        write_styled(options, FAINT, label, out);
        fprintf(out, "%*s", (int)(indent - MIN(indent, fit_width(label))), "");
        write_paragraph(options, nullptr, indent, line->text, out);
    }
}

void render_text(const struct document *document, const struct render_options *options, FILE *out)
{
    bool has_text = !options->tables && (document->title || document->heading.count);
    if (has_text && document->title)
        write_paragraph(options, BOLD, 0, document->title, out);
    if (has_text)
        write_heading(document, options, out);
    ARRAY_EACH (table, &document->tables) {
        if (!render_wants_table(*table, options->tables, FOR_PEOPLE))
            continue;
        fputs(has_text ? "\n" : "", out);
        write_table(*table, options, out);
        has_text = true;
    }
    if (document->notes.count) {
        fputs(has_text ? "\n" : "", out);
        write_paragraph(options, BOLD, 0, "Diagnostic Messages", out);
    }
    ARRAY_EACH (note, &document->notes) {
        fputs("- ", out);
        write_paragraph(options, nullptr, 2, *note, out);
    }
}
