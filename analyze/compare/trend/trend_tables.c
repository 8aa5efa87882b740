#include "analyze/compare/trend/trend_tables.h"

#include <math.h>

enum {
    SPARK_WIDTH = 24,
    MOST_POINTS_SHOWN = 30,
    MOST_STEPS_SHOWN = 30,
    POINT_COLUMNS = 5,
};

/* From 0 up, so that noise looks flat. */
static const char *sparkline(const struct history *history, size_t item, struct document *document)
{
    static const char bars[][4] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t points = history_point_count(history), width = MIN(points, (size_t)SPARK_WIDTH);
    double means[SPARK_WIDTH] = {}, highest = 0;
    for (size_t bar = 0; bar < width; bar++) {
        size_t first = bar * points / width, end = (bar + 1) * points / width;
        for (size_t point = first; point < end; point++)
            means[bar] += history_cost(history, point, item) / (double)(end - first);
        highest = MAX(highest, means[bar]);
    }
    char line[SPARK_WIDTH * 3 + 1] = "";
    for (size_t bar = 0; bar < width; bar++)
        memcpy(line + 3 * bar, bars[means[bar] > 0 ? lround(7 * means[bar] / highest) : 0], 3);
    return document_text(document, "%s", line);
}

static int compare_steps(const void *first, const void *second)
{
    const struct step *a = first, *b = second;
    int order = COMPARE(a->item == HISTORY_TOTAL, b->item == HISTORY_TOTAL);
    if (!order)
        order = COMPARE(fabs(change_amount(&b->change)), fabs(change_amount(&a->change)));
    return order ? order : COMPARE(map_pair(a->point, a->item), map_pair(b->point, b->item));
}

static const struct step *largest_step(const step_array *steps, size_t item)
{
    ARRAY_EACH (step, steps)
        if (step->item == item)
            return step;
    return nullptr;
}

static void add_steps(const struct trend_view *view, const step_array *steps,
                      struct document *document)
{
    struct table *table = document_add_table(document, "steps", "Steps");
    TABLE_COLUMNS(table, {"before", "Before", view->type}, {"after", "After", view->type},
                  {"change", "Change", view->type, COLUMN_SIGNED},
                  {"change_low", "Interval\nFrom", view->type, COLUMN_SIGNED},
                  {"change_high", "Interval\nTo", view->type, COLUMN_SIGNED},
                  {"verdict", "Verdict"}, {"point", "At"},
                  {"trace", "Trace", .flags = COLUMN_DATA_ONLY},
                  {"module", "Module", .flags = COLUMN_DATA_ONLY}, {"function", "Function"});
    ARRAY_EACH (step, steps) {
        const struct change *change = &step->change;
        const struct trend_point *point = &view->points[step->point];
        struct row *row =
            TABLE_ROW(table, real_value(change->cost[BASE]), real_value(change->cost[NEW]),
                      real_value(change_amount(change)), real_value(change->low),
                      real_value(change->high), text_value(verdict_name(change->verdict)),
                      text_value(point->name), text_value(point->trace),
                      text_value(view->modules[step->item]), text_value(view->names[step->item]));
        if (table->rows.count > MOST_STEPS_SHOWN && step->item != HISTORY_TOTAL) {
            row->flags = ROW_CUT;
            table->cut_rows++;
        }
    }
    table->cut_note =
        document_text(document, "%zu smaller steps are in the JSON and CSV", table->cut_rows);
    table->data_only = !steps->count;
}

static void add_functions(const struct trend_view *view, const u32_array *items,
                          const step_array *steps, struct document *document)
{
    const struct history *history = view->history;
    size_t last = history_point_count(history) - 1;
    struct table *table =
        document_add_table(document, "functions", "Costliest, and Those That Stepped");
    TABLE_COLUMNS(table, {"rank", "#", COLUMN_INTEGER}, {"first", "First", view->type},
                  {"last", "Last", view->type},
                  {"trend", "Trend", .flags = COLUMN_DISPLAY_ONLY | COLUMN_WHOLE | COLUMN_OPTIONAL},
                  {"step", "Largest\nStep", view->type, COLUMN_SIGNED}, {"step_point", "At"},
                  {"step_trace", "Trace", .flags = COLUMN_DATA_ONLY},
                  {"module", "Module", .flags = COLUMN_OPTIONAL}, {"function", "Function"});
    ARRAY_EACH (item, items) {
        const struct step *step = largest_step(steps, *item);
        const struct trend_point *at = step ? &view->points[step->point] : &(struct trend_point){};
        TABLE_ROW(table, integer_value(*item - HISTORY_FIRST_ITEM + 1),
                  real_value(history_cost(history, 0, *item)),
                  real_value(history_cost(history, last, *item)),
                  text_value(sparkline(history, *item, document)),
                  step ? real_value(change_amount(&step->change)) : BLANK_VALUE,
                  text_value(at->name), text_value(at->trace), text_value(view->modules[*item]),
                  text_value(view->names[*item]));
    }
}

/* People see the last points of a long history, its first, and those around steps. */
static void add_points(const struct trend_view *view, const u32_array *items,
                       const step_array *steps, struct document *document)
{
    const struct history *history = view->history;
    size_t count = history_point_count(history),
           followed = MIN(items->count, (size_t)POINT_COLUMNS);
    AUTO_FREE bool *is_at_step = NEW_N(bool, count + 1);
    ARRAY_EACH (step, steps)
        is_at_step[step->point] = true;
    struct table *table = document_add_table(document, "points", "History of the Costliest");
    TABLE_COLUMNS(
        table, {"total", "Total", view->type, history->has_total ? 0 : COLUMN_DATA_ONLY},
        {"runs", "Runs", COLUMN_INTEGER, count < history->run_count ? 0 : COLUMN_DATA_ONLY},
        {"start", "Recorded", .flags = COLUMN_OPTIONAL},
        {"trace", "Trace", .flags = COLUMN_DATA_ONLY}, {"point", "Point"});
    for (size_t i = 0; i < followed; i++) {
        const char *title = document_text(document, "#%zu", i + 1);
        table_insert_column(table, 1 + i,
                            (struct column){title, title, view->type, COLUMN_DISPLAY_ONLY});
    }
    for (size_t point = 0; point < count; point++) {
        const struct trend_point *at = &view->points[point];
        const uint32_t *starts = &history->point_starts.items[point];
        struct value values[POINT_COLUMNS + 5] = {
            history->has_total ? real_value(history_cost(history, point, HISTORY_TOTAL))
                               : BLANK_VALUE};
        for (size_t i = 0; i < followed; i++)
            values[1 + i] = real_value(history_cost(history, point, items->items[i]));
        struct value rest[] = {integer_value(starts[1] - starts[0]), text_value(at->start),
                               text_value(at->trace), text_value(at->name)};
        memcpy(values + 1 + followed, rest, sizeof rest);
        bool is_shown = !point || point + MOST_POINTS_SHOWN >= count || is_at_step[point] ||
                        is_at_step[point + 1];
        table_add_row(table, values, table->columns.count)->flags = is_at_step[point] ? ROW_STRONG
                                                                    : is_shown        ? 0
                                                                                      : ROW_CUT;
        table->cut_rows += !is_shown;
    }
    table->cut_note = document_text(
        document, "%zu earlier points without a step are in the JSON and CSV", table->cut_rows);
}

static void add_costs(const struct trend_view *view, const u32_array *items,
                      struct document *document)
{
    struct table *table = document_add_table(document, "costs", "Cost at Each Point");
    table->data_only = true;
    TABLE_COLUMNS(table, {"cost", "Cost", view->type}, {"point", "Point"}, {"module", "Module"},
                  {"function", "Function"});
    ARRAY_EACH (item, items)
        for (size_t point = 0; point < history_point_count(view->history); point++)
            TABLE_ROW(table, real_value(history_cost(view->history, point, *item)),
                      text_value(view->points[point].name), text_value(view->modules[*item]),
                      text_value(view->names[*item]));
}

size_t trend_tables_add(const struct trend_view *view, struct document *document)
{
    AUTO_ARRAY step_array steps = history_find_steps(view->history);
    ARRAY_SORT(&steps, compare_steps);
    AUTO_ARRAY u32_array items = {};
    for (uint32_t item = HISTORY_FIRST_ITEM; item < view->history->item_count; item++)
        if (items.count < view->top || largest_step(&steps, item))
            ARRAY_PUSH(&items, item);
    add_steps(view, &steps, document);
    add_functions(view, &items, &steps, document);
    add_points(view, &items, &steps, document);
    add_costs(view, &items, document);
    return steps.count;
}
