#include "analyze/compare/show/event_tables.h"

#include "analyze/compare/show/change_table.h"
#include "common/text/text.h"

#include <math.h>

enum {
    PATH_FRAMES_SHOWN = 4
};

struct subject {
    const struct matching *matching;
    const struct compared_event *event;
    const char *unit;
    const bool *passes_on; /* by function */
};

static void describe_total(const void *context, [[maybe_unused]] uint32_t item, struct table *,
                           struct value *values)
{
    const struct subject *subject = context;
    values[0] = text_value(basis_name(&subject->event->basis));
    values[1] = real_value(subject->event->conditions.drift);
    values[2] = text_value(subject->unit);
    values[3] = text_value(subject->event->series->is.event);
}

static void describe_inclusive(const void *context, uint32_t item, struct table *,
                               struct value *values)
{
    const struct matching *matching = ((const struct subject *)context)->matching;
    const struct matched_function *function = &matching->functions.items[item];
    values[0] = text_value(matching->modules.items[function->module]);
    values[1] = text_value(function->name);
}

static void describe_function(const void *context, uint32_t item, struct table *table,
                              struct value *values)
{
    const struct change *inclusive =
        &((const struct subject *)context)->event->changes[BY_INCLUSIVE].items[item];
    values[0] = real_value(inclusive->cost[BASE]);
    values[1] = real_value(inclusive->cost[NEW]);
    values[2] = real_value(change_amount(inclusive));
    describe_inclusive(context, item, table, values + 3);
}

static void describe_module(const void *context, uint32_t item, struct table *,
                            struct value *values)
{
    values[0] = text_value(((const struct subject *)context)->matching->modules.items[item]);
}

static void describe_thread(const void *context, uint32_t item, struct table *,
                            struct value *values)
{
    values[0] = text_value(((const struct subject *)context)->matching->threads.items[item]);
}

static void describe_path(const void *context, uint32_t item, struct table *table,
                          struct value *values)
{
    const struct subject *subject = context;
    const struct matching *matching = subject->matching;
    AUTO_ARRAY text_array names = {};
    for (uint32_t node = subject->event->path_nodes.items[item]; node;
         node = matching->nodes.items[node].parent)
        ARRAY_PUSH(&names, matching_function_at(matching, node)->name);
    values[0] = table_list_value(table, names.items, names.count);
    if (names.count > PATH_FRAMES_SHOWN + 1) {
        names.items[PATH_FRAMES_SHOWN] =
            document_text(table->document, "[%zu more callers]", names.count - PATH_FRAMES_SHOWN);
        names.count = PATH_FRAMES_SHOWN + 1;
    }
    values[1] = table_list_value(table, names.items, names.count);
}

static bool is_about_equal(const struct change *a, const struct change *b)
{
    return fabs(a->cost[BASE] - b->cost[BASE]) + fabs(a->cost[NEW] - b->cost[NEW]) <=
           0.02 * (a->cost[BASE] + a->cost[NEW]);
}

/* Its figures are its own cost's, the total's or those of one callee, which has its own row. */
static bool *find_passers_on(const struct matching *matching, const struct compared_event *event)
{
    bool *passes_on = NEW_N(bool, matching->functions.count);
    const struct change *inclusive = event->changes[BY_INCLUSIVE].items;
    for (size_t node = 1; node < matching->nodes.count; node++) {
        uint32_t callee = matching->nodes.items[node].function;
        uint32_t caller = matching->nodes.items[matching->nodes.items[node].parent].function;
        /* The order of numbers keeps two that call each other from hiding each other. */
        passes_on[caller] |= caller < callee &&
                             inclusive[callee].verdict == inclusive[caller].verdict &&
                             is_about_equal(&inclusive[caller], &inclusive[callee]);
    }
    for (size_t function = 1; function < matching->functions.count; function++) {
        const struct change *self = &event->changes[BY_FUNCTION].items[function];
        passes_on[function] |= self->verdict == inclusive[function].verdict &&
                               is_about_equal(&inclusive[function], self);
    }
    return passes_on;
}

static bool is_passer_on(const void *context, uint32_t item)
{
    return ((const struct subject *)context)->passes_on[item];
}

static bool repeats_total(const struct compared_event *event, const change_array *changes)
{
    ARRAY_EACH (change, changes)
        if (is_about_equal(&event->total, change))
            return true;
    return false;
}

#define COLUMNS(...)                                                                               \
    .columns = (const struct column[]){__VA_ARGS__},                                               \
    .column_count = LENGTH_OF(((const struct column[]){__VA_ARGS__}))

void event_tables_add(const struct comparison *comparison, const struct compared_event *event,
                      struct document *document)
{
    const char *unit = basis_series_unit(event->series);
    double total = event->total.cost[BASE] ? event->total.cost[BASE] : event->total.cost[NEW];
    enum column_type type = basis_column_type(&event->basis, text_equal(unit, "seconds"), total);
    AUTO_FREE bool *passes_on = find_passers_on(&comparison->matching, event);
    struct subject subject = {&comparison->matching, event,
                              basis_unit(&event->basis, unit, document), passes_on};
    struct change_table layouts[BREAKDOWNS] = {
        [BY_FUNCTION] = {"functions", "Functions: Own Cost", "function", .most_shown = 30,
                         .most_noise = SIZE_MAX, .is_main = true, .describe = describe_function,
                         COLUMNS({"inclusive_base", "Inclusive\nBase", type, COLUMN_DATA_ONLY},
                                 {"inclusive_new", "Inclusive\nNew", type, COLUMN_DATA_ONLY},
                                 {"inclusive_change", "Inclusive\nChange", type, COLUMN_DATA_ONLY},
                                 {"module", "Module", .flags = COLUMN_OPTIONAL},
                                 {"function", "Function"})},
        [BY_INCLUSIVE] = {"inclusive_functions", "Functions: With Their Callees", .overlaps = true,
                          .most_shown = 12, .most_noise = SIZE_MAX, .describe = describe_inclusive,
                          .is_redundant = is_passer_on,
                          COLUMNS({"module", "Module", .flags = COLUMN_OPTIONAL},
                                  {"function", "Function"})},
        [BY_MODULE] = {"modules", "Modules", "module", .most_shown = 12, .most_noise = SIZE_MAX,
                       .describe = describe_module, COLUMNS({"module", "Module"})},
        [BY_THREAD] = {"threads", "Threads", "thread name", .most_shown = 12,
                       .most_noise = SIZE_MAX, .describe = describe_thread,
                       COLUMNS({"thread", "Thread"})},
        [BY_PATH] = {"call_paths", "Call Paths", "call path", .most_shown = 6, .most_noise = 100,
                     .describe = describe_path,
                     COLUMNS({"path", "Call Path", COLUMN_LIST, COLUMN_DATA_ONLY},
                             {"short_path", "Function, Then Its Callers", COLUMN_LIST,
                              COLUMN_DISPLAY_ONLY})},
    };
    struct change_table of_total = {
        "totals",
        "Total",
        .type = type,
        .describe = describe_total,
        .context = &subject,
        COLUMNS({"basis", "Basis", .flags = COLUMN_DATA_ONLY},
                {"machine_factor", "Machine Factor", COLUMN_REAL, COLUMN_DATA_ONLY},
                {"unit", "Unit"}, {"event", "Event"})};
    change_table_add(document, &of_total, &(change_array){&(struct change[]){event->total}[0], 1});
    for (enum breakdown by = 0; by < BREAKDOWNS; by++) {
        struct change_table *layout = &layouts[by];
        layout->type = type;
        layout->total = total;
        layout->shows_all = comparison->options.shows_all && by != BY_PATH;
        layout->context = &subject;
        struct table *table = change_table_add(document, layout, &event->changes[by]);
        if ((by == BY_MODULE || by == BY_THREAD) && !layout->shows_all)
            table->data_only |= repeats_total(event, &event->changes[by]);
    }
}
