#include "analyze/table/render.h"

#include "common/background.h"
#include "common/text/name_list.h"
#include "common/text/text.h"

#include <inttypes.h>
#include <math.h>

enum {
    BLOCK_ROWS = 2048,
    FEWEST_SHARED_ROWS = 512,
};

static bool is_same_key(const char *listed, const char *key)
{
    return strcasecmp(listed, key) == 0;
}

static bool list_has(const char *list, const char *key)
{
    return name_list_matches(list, ",", is_same_key, key);
}

bool render_wants_table(const struct table *table, const char *tables, enum audience audience)
{
    if (!tables)
        return audience == FOR_PROGRAMS || !table->data_only;
    return list_has(tables, "all") || list_has(tables, table->key);
}

struct error *render_check_tables(const struct document *document, const char *tables)
{
    AUTO_FREE char *keys = text_copy("all"), *copy = text_copy(tables ? tables : "all");
    ARRAY_EACH (table, &document->tables)
        if (!list_has(keys, (*table)->key))
            text_append(&keys, ",", "%s", (*table)->key);
    for (char *rest = copy, *key; (key = strsep(&rest, ","));)
        if (!list_has(keys, key))
            return error_new(ERROR_USAGE, "--table: this report has no table '%s'; use one of %s",
                             key, keys);
    return nullptr;
}

bool render_wants_column(const struct column *column, enum audience audience)
{
    return !(column->flags & (audience == FOR_PEOPLE ? COLUMN_DATA_ONLY : COLUMN_DISPLAY_ONLY));
}

u32_array render_column_order(const struct table *table)
{
    u32_array order = {};
    for (int leads = 1; leads >= 0; leads--)
        for (size_t i = 0; i < table->columns.count; i++) {
            const struct column *column = &table->columns.items[i].is;
            if (render_wants_column(column, FOR_PEOPLE) &&
                !!(column->flags & COLUMN_LEADING) == leads)
                ARRAY_PUSH(&order, i);
        }
    return order;
}

size_t render_indent(const struct column *column, const struct row *row)
{
    enum {
        DEEPEST = 48
    };
    return column->flags & COLUMN_INDENTED ? MIN(row->depth, DEEPEST) : 0;
}

bool render_wants_row(const struct table *table, size_t row, enum audience audience)
{
    unsigned flags = table->rows.items[row].flags;
    if (audience == FOR_PEOPLE)
        return !(flags & ROW_CUT);
    return !(flags & ROW_DISPLAY_ONLY) && !(flags & ROW_CUT && table->cut_everywhere);
}

struct block {
    void (*write)(const void *context, size_t first, size_t end, FILE *out);
    const void *context;
    size_t first, end;
    char *text;
    size_t size;
};

static void write_aside(void *context)
{
    struct block *block = context;
    FILE *out = memory_checked(open_memstream(&block->text, &block->size));
    block->write(block->context, block->first, block->end, out);
    if (ferror(out) || fclose(out) != 0 || !block->text)
        out_of_memory();
}

void render_in_blocks(const struct table *table,
                      void (*write)(const void *context, size_t first, size_t end, FILE *out),
                      const void *context, FILE *out)
{
    size_t count = table->rows.count;
    for (size_t first = 0; first < count && !ferror(out); first += 2 * BLOCK_ROWS) {
        size_t end = MIN(first + 2 * BLOCK_ROWS, count);
        size_t middle = end - first < FEWEST_SHARED_ROWS ? end : (first + end) / 2;
        struct block second = {write, context, middle, end};
        struct background background = {};
        if (middle < end)
            background_start(&background, true, write_aside, &second);
        write(context, first, middle, out);
        background_wait(&background);
        if (second.text)
            fwrite(second.text, 1, second.size, out);
        free(second.text);
    }
}

/* printf's ' flag follows the locale, and a report must read the same everywhere. */
const char *render_grouped(uint64_t number, char buffer[static 32])
{
    char *at = buffer + 31;
    *at = '\0';
    for (int digits = 0; number || !digits; digits++, number /= 10) {
        if (digits && digits % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + number % 10);
    }
    return at;
}

static char *number_for_people(struct value value, const struct column *column)
{
    double number = value_number(value), size = fabs(number);
    const char *sign = number < 0 ? "-" : number > 0 && column->flags & COLUMN_SIGNED ? "+" : "";
    if (column->type == COLUMN_PERCENT)
        return text_format("%s%.2f", sign, size);
    if (column->type == COLUMN_SECONDS)
        return text_format("%s%.*f", sign, size && size < 0.0005 ? 6 : 3, size);
    if (value.kind == VALUE_INTEGER && column->type != COLUMN_REAL && !*sign)
        return text_copy(GROUPED(value.integer));
    if (value.kind == VALUE_INTEGER && column->type != COLUMN_REAL)
        return text_format(
            "%s%s", sign, GROUPED(number < 0 ? -(uint64_t)value.integer : (uint64_t)value.integer));
    if ((column->type == COLUMN_INTEGER || size >= 1e4) && size < 1e19)
        return text_format("%s%s", round(size) ? sign : "", GROUPED((uint64_t)round(size)));
    return text_format(size && size < 0.1 ? "%s%.2g" : "%s%.2f", sign, size);
}

static char *joined_list(struct value list, const char *separator)
{
    ARRAY(char) joined = {};
    const char *item = list.text;
    for (uint32_t i = 0; i < list.count; i++, item += strlen(item) + 1) {
        AUTO_FREE char *printable = text_printable(item);
        if (i)
            ARRAY_APPEND(&joined, separator, strlen(separator));
        ARRAY_APPEND(&joined, printable, strlen(printable));
    }
    ARRAY_PUSH(&joined, '\0');
    return joined.items;
}

char *render_value(struct value value, const struct column *column, enum audience audience,
                   const char *separator)
{
    bool for_people = audience == FOR_PEOPLE;
    if (value.kind == VALUE_BLANK || value.kind == VALUE_UNAVAILABLE)
        return text_copy(value.kind == VALUE_UNAVAILABLE && for_people ? "n/a" : "");
    if (value.kind == VALUE_TEXT)
        return text_printable(value.text);
    if (value.kind == VALUE_LIST)
        return joined_list(value, separator);
    if (column->type == COLUMN_ADDRESS)
        return text_format("0x%" PRIx64, (uint64_t)value.integer);
    if (column->type == COLUMN_BOOLEAN && for_people)
        return text_copy(value.integer ? "yes" : "no");
    if (column->type == COLUMN_BOOLEAN)
        return text_copy(value.integer ? "true" : "false");
    /* A number in a column of texts is a name, as a pid is. */
    if (for_people && column->type != COLUMN_TEXT)
        return number_for_people(value, column);
    return value.kind == VALUE_INTEGER ? text_format("%" PRId64, value.integer)
                                       : text_format("%.10g", value.real);
}
