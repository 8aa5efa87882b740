#include "analyze/compare/show/change_table.h"

#include "analyze/table/render.h"

#include <math.h>

enum {
    FIGURE_COLUMNS = 11
};

static int importance(const struct change *change)
{
    return change_is_real(change) ? 2 : change->verdict == VERDICT_MOVED;
}

static int compare_items(const void *first, const void *second, void *context)
{
    uint32_t one = *(const uint32_t *)first, other = *(const uint32_t *)second;
    const struct change *a = (struct change *)context + one, *b = (struct change *)context + other;
    int order = COMPARE(importance(b), importance(a));
    if (!order)
        order = COMPARE(fabs(change_amount(b)), fabs(change_amount(a)));
    if (!order)
        order = COMPARE(b->cost[NEW], a->cost[NEW]);
    return order ? order : COMPARE(other, one);
}

static u32_array ranked_items(const change_array *changes)
{
    u32_array items = {};
    for (uint32_t item = 0; item < changes->count; item++)
        if (changes->items[item].cost[BASE] || changes->items[item].cost[NEW])
            ARRAY_PUSH(&items, item);
    if (items.count)
        qsort_r(items.items, items.count, sizeof *items.items, compare_items, changes->items);
    return items;
}

static void add_columns(struct table *table, const struct change_table *layout)
{
    unsigned optional = COLUMN_SIGNED | COLUMN_OPTIONAL;
    TABLE_COLUMNS(table, {"base", "Base", layout->type}, {"new", "New", layout->type},
                  {"change", "Change", layout->type, COLUMN_SIGNED},
                  {"change_low", "Interval\nFrom", layout->type, COLUMN_SIGNED},
                  {"change_high", "Interval\nTo", layout->type, COLUMN_SIGNED},
                  {"change_percent", "%\nChange", COLUMN_PERCENT, optional},
                  {"percent", "% of Base\nTotal", COLUMN_PERCENT,
                   layout->total ? optional : COLUMN_DATA_ONLY},
                  {"significant", "Significant", COLUMN_BOOLEAN, COLUMN_DATA_ONLY},
                  {"verdict", "Verdict", .flags = COLUMN_DATA_ONLY},
                  {"only_in", "Only In", .flags = COLUMN_DATA_ONLY},
                  {"finding", "Verdict", .flags = COLUMN_WHOLE | COLUMN_DISPLAY_ONLY});
    table_add_columns(table, layout->columns, layout->column_count);
}

static const char *finding_of(const struct change *change)
{
    if (!change_amount(change))
        return "same";
    if (change->verdict != VERDICT_MOVED || (change->cost[BASE] && change->cost[NEW]))
        return verdict_name(change->verdict);
    return change->cost[NEW] ? "new, moved" : "gone, moved";
}

static struct row *add_figures(struct table *table, const struct change_table *layout,
                               const struct change *change, bool has_interval)
{
    double amount = change_amount(change), base = change->cost[BASE];
    double whole = layout->total ? layout->total : base;
    return TABLE_ROW(table, real_value(base), real_value(change->cost[NEW]), real_value(amount),
                     has_interval ? real_value(change->low) : BLANK_VALUE,
                     has_interval ? real_value(change->high) : BLANK_VALUE,
                     base ? percent_value(amount, base) : BLANK_VALUE,
                     whole ? percent_value(amount, whole) : BLANK_VALUE,
                     integer_value(change_is_real(change)),
                     text_value(verdict_name(change->verdict)),
                     text_value(!base                ? "new"
                                : !change->cost[NEW] ? "base"
                                                     : nullptr),
                     text_value(finding_of(change)));
}

static void add_item(struct table *table, const struct change_table *layout, uint32_t item,
                     const struct change *change, bool is_shown)
{
    struct row *row = add_figures(table, layout, change, true);
    row->id = item;
    row->cost = fabs(change_amount(change));
    row->flags = (is_shown ? 0 : ROW_CUT) | (change_is_real(change) ? 0 : ROW_FAINT);
    AUTO_FREE struct value *values = NEW_N(struct value, layout->column_count);
    layout->describe(layout->context, item, table, values);
    for (size_t i = 0; i < layout->column_count; i++)
        table_set(table, table->rows.count - 1, FIGURE_COLUMNS + i, values[i]);
}

static void add_noise(struct table *table, const struct change_table *layout,
                      const struct change *sum, size_t count, bool has_others)
{
    const char *text =
        document_text(table->document, "[%s%s %s%s]", GROUPED(count), has_others ? " other" : "",
                      layout->things, count > 1 ? "s" : "");
    add_figures(table, layout, sum, false)->flags = ROW_DISPLAY_ONLY | ROW_FAINT;
    table_set(table, table->rows.count - 1, table->columns.count - 1, text_value(text));
}

struct table *change_table_add(struct document *document, const struct change_table *layout,
                               const change_array *changes)
{
    struct table *table = document_add_table(document, layout->key, "%s", layout->title);
    AUTO_ARRAY u32_array items = ranked_items(changes);
    struct change noise = {};
    size_t shown = 0, noise_count = 0, too_many = 0;
    add_columns(table, layout);
    ARRAY_EACH (item, &items) {
        const struct change *change = &changes->items[*item];
        bool is_shown = layout->shows_all || !layout->total;
        if (!is_shown && change->verdict == VERDICT_NOISE) {
            noise.cost[BASE] += change->cost[BASE];
            noise.cost[NEW] += change->cost[NEW];
            if (++noise_count > layout->most_noise)
                continue;
        } else if (!is_shown &&
                   !(layout->is_redundant && layout->is_redundant(layout->context, *item))) {
            is_shown = shown < layout->most_shown;
            too_many += !is_shown;
        }
        shown += is_shown;
        add_item(table, layout, *item, change, is_shown);
    }
    if (noise_count && !layout->overlaps)
        add_noise(table, layout, &noise, noise_count, shown);
    if (too_many) {
        table->cut_rows = too_many;
        table->cut_note =
            document_text(document, "%zu smaller changes are left out; --all lists them", too_many);
    }
    table->data_only = !shown && !layout->is_main;
    return table;
}
