#include "analyze/table/ranking.h"

#include "analyze/table/render.h"
#include "common/text/parse.h"
#include "common/text/text.h"

#include <inttypes.h>

struct error *cutoff_parse(struct cutoff *cutoff, const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    const char *percent = strsep(&rest, ","), *cumulative = strsep(&rest, ",");
    const char *count = strsep(&rest, ",");
    if (rest || !*text)
        return error_new(
            ERROR_USAGE,
            "%s: cannot use '%s'; give percent[,cum_percent[,min_count]], as in 1,90,5",
            cutoff->option, text);
    if (*percent)
        TRY(parse_number(cutoff->option, percent, 100, &cutoff->percent));
    if (cumulative && *cumulative)
        TRY(parse_number(cutoff->option, cumulative, 100, &cutoff->cumulative));
    if (count && *count)
        TRY(parse_integer(cutoff->option, count, 0, UINT32_MAX, &cutoff->min_count));
    cutoff->given = true;
    return nullptr;
}

bool cutoff_keeps(const struct cutoff *cutoff, size_t rank, double percent, double percent_before)
{
    const double rounding = 1e-9;
    return rank < cutoff->min_count ||
           (percent > cutoff->percent && percent_before <= cutoff->cumulative + rounding);
}

const char *cutoff_text(const struct cutoff *cutoff, struct document *document)
{
    return document_text(document, "%s %g,%g,%" PRIu64, cutoff->option, cutoff->percent,
                         cutoff->cumulative, cutoff->min_count);
}

const char *cutoff_note(const struct cutoff *cutoff, struct document *document, size_t rows,
                        double percent)
{
    return document_text(document, "%s more %s with %.2f%% left out by %s", GROUPED(rows),
                         rows == 1 ? "row" : "rows", percent, cutoff_text(cutoff, document));
}

struct order {
    const struct table *table;
    int column;
};

static int compare_cells(const struct table_column *column, const struct row *a,
                         const struct row *b)
{
    struct value x = a->slot < column->values.count ? column->values.items[a->slot] : BLANK_VALUE;
    struct value y = b->slot < column->values.count ? column->values.items[b->slot] : BLANK_VALUE;
    if (x.kind < VALUE_TEXT || y.kind < VALUE_TEXT)
        return COMPARE(y.kind, x.kind);
    if (x.kind == VALUE_TEXT && y.kind == VALUE_TEXT)
        return strcmp(x.text, y.text);
    if (column->is.type == COLUMN_ADDRESS)
        return COMPARE((uint64_t)x.integer, (uint64_t)y.integer);
    return COMPARE(value_number(y), value_number(x));
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct order *order = context;
    const struct row *a = first, *b = second;
    int result = 0;
    if (order->column >= 0)
        result = compare_cells(&order->table->columns.items[order->column], a, b);
    if (!result)
        result = COMPARE(b->cost, a->cost);
    for (size_t i = 0; !result && i < order->table->columns.count; i++)
        if (order->table->columns.items[i].is.type == COLUMN_TEXT)
            result = compare_cells(&order->table->columns.items[i], a, b);
    return result ? result : COMPARE(a->slot, b->slot);
}

void table_sort(struct table *table, const char *key)
{
    struct order order = {table, key ? table_find_column(table, key) : -1};
    if (table->rows.count > 1)
        qsort_r(table->rows.items, table->rows.count, sizeof(struct row), compare_rows, &order);
}

static void cut(struct table *table, const struct ranking *ranking, double all_rows)
{
    /* A limit on a column that is not shown would cut for no visible reason. */
    struct cutoff cutoff = *ranking->cutoff;
    if (ranking->columns == PERCENT_TOTAL)
        cutoff.cumulative = 100;
    if (ranking->columns == PERCENT_CUMULATIVE)
        cutoff.percent = 0;
    size_t kept = 0;
    double before = 0, total = ranking->total ? ranking->total : 1;
    int column = ranking->cuts_by_order ? table_find_column(table, ranking->order_by) : -1;
    for (; kept < table->rows.count; before += table->rows.items[kept++].cost) {
        double percent = column < 0 ? 100 * table->rows.items[kept].cost / total
                                    : value_number(table_get(table, kept, column));
        if (!cutoff_keeps(&cutoff, kept, percent, 100 * before / total))
            break;
    }
    for (size_t row = 0; row < table->rows.count; row++) {
        uint16_t *flags = &table->rows.items[row].flags;
        *flags = (*flags & ~ROW_CUT) | (row < kept ? 0 : ROW_CUT);
    }
    table->cut_rows = table->rows.count - kept + ranking->unbuilt_rows;
    table->cut_everywhere = cutoff.given;
    table->cut_note =
        cutoff_note(&cutoff, table->document, table->cut_rows, 100 * (all_rows - before) / total);
}

static void fill_percents(struct table *table, const struct ranking *ranking)
{
    if (table_find_column(table, "cumulative_percent") < 0) {
        table_insert_column(
            table, 0,
            (struct column){"percent", "% Total", COLUMN_PERCENT,
                            ranking->columns == PERCENT_CUMULATIVE ? COLUMN_DATA_ONLY : 0});
        table_insert_column(
            table, 1,
            (struct column){"cumulative_percent", "Cumulat %\nof Total", COLUMN_PERCENT,
                            ranking->columns == PERCENT_TOTAL ? COLUMN_DATA_ONLY : 0});
    }
    size_t own = table_find_column(table, "percent");
    size_t cumulative = table_find_column(table, "cumulative_percent");
    double sum = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        sum += table->rows.items[row].cost;
        table_set(table, row, own, percent_value(table->rows.items[row].cost, ranking->total));
        table_set(table, row, cumulative, percent_value(sum, ranking->total));
    }
}

void table_rank(struct table *table, struct ranking ranking)
{
    double all_rows = ranking.unbuilt_cost;
    ARRAY_EACH (row, &table->rows)
        all_rows += row->cost;
    if (!ranking.total)
        ranking.total = all_rows;
    table_sort(table, ranking.cuts_by_order ? ranking.order_by : nullptr);
    if (ranking.cutoff)
        cut(table, &ranking, all_rows);
    /* The cutoff picks the rows that matter, whatever order they are then shown in. */
    if (ranking.order_by && !ranking.cuts_by_order)
        table_sort(table, ranking.order_by);
    fill_percents(table, &ranking);
}
