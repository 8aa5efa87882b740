/* What the reports of exact counts have in common. */
#include "analyze/exact/counts.h"
#include "common/text/parse.h"
#include "common/text/text.h"

enum {
    GAPS_SHOWN = 25
};

struct source_location exact_function_source(struct profile *profile, uint32_t function)
{
    /* Any other frame in it may have been met first. */
    const struct profile_function *named = profile_function(profile, function);
    uint32_t symbol = profile->tables.frames.items[named->frame].symbol;
    uint32_t entry =
        named->address ? trace_add_frame(&profile->tables, symbol, named->address) : named->frame;
    const struct source_location *locations;
    size_t count = symbolizer_locations(profile->symbolizer, entry, &locations);
    return locations[count - 1];
}

void exact_add_name_columns(struct table *table, const char *order_by)
{
    bool shows_address = order_by && text_equal(order_by, "address");
    TABLE_COLUMNS(table,
                  {"address", "Address", COLUMN_ADDRESS, shows_address ? 0 : COLUMN_DATA_ONLY},
                  {"module", "Module", .flags = COLUMN_IDENTITY},
                  {"function", "Function", .flags = COLUMN_IDENTITY});
}

void exact_set_names(struct table *table, const struct profile *profile, uint32_t function)
{
    const struct profile_function *named = profile_function(profile, function);
    size_t row = table->rows.count - 1;
    table->rows.items[row].id = function;
    table_set(table, row, table_find_column(table, "address"),
              integer_value((int64_t)named->address));
    table_set(table, row, table_find_column(table, "module"),
              text_value(profile_module(profile, named->module)->name));
    table_set(table, row, table_find_column(table, "function"), text_value(named->name));
}

void exact_add_sources(struct table *table, struct analysis *analysis)
{
    const char *format = analysis->options->format;
    bool is_for_people = format && (text_equal(format, "text") || text_equal(format, "markdown"));
    size_t file =
        table_add_column(table, (struct column){"file", "File", .flags = COLUMN_DATA_ONLY});
    size_t line =
        table_add_column(table, (struct column){"line", "Line", COLUMN_INTEGER, COLUMN_DATA_ONLY});
    size_t place =
        table_add_column(table, (struct column){"source", "Source",
                                                .flags = COLUMN_DATA_ONLY | COLUMN_DISPLAY_ONLY});
    for (size_t row = 0; row < table->rows.count; row++) {
        if (!render_wants_row(table, row, is_for_people ? FOR_PEOPLE : FOR_PROGRAMS))
            continue;
        struct source_location source =
            exact_function_source(analysis->profile, table->rows.items[row].id);
        if (!source.file)
            continue;
        const char *path = profile_text(analysis->profile, source.file);
        AUTO_FREE char *short_form = text_format("%s:%u", basename(path), source.line);
        table_set(table, row, file, text_value(path));
        table_set(table, row, line, integer_value(source.line));
        table_set(table, row, place, text_value(short_form));
        table->columns.items[place].is.flags = COLUMN_DISPLAY_ONLY;
    }
}

static void add_share(size_t functions, size_t gaps, struct document *document)
{
    json_t *run = document_run(document);
    if (json_object_get(run, "functions_counted"))
        return;
    json_object_set_new(run, "functions", json_integer((json_int_t)functions));
    json_object_set_new(run, "functions_counted", json_integer((json_int_t)(functions - gaps)));
    /* Rounded down: 100% means all. */
    size_t hundredths = functions ? (functions - gaps) * 10000 / functions : 0;
    document_add_heading(document, "Counted", "%s of %s functions (%zu.%02zu%%)",
                         GROUPED(functions - gaps), GROUPED(functions), hundredths / 100,
                         hundredths % 100);
}

void exact_add_gaps(const struct exact_counts *counts, const struct profile *profile,
                    struct document *document)
{
    struct table *table = document_add_table(document, "not_counted", "Functions Not Counted");
    TABLE_COLUMNS(table, {"reason", "Reason", .flags = COLUMN_WHOLE});
    exact_add_name_columns(table, nullptr);
    ARRAY_EACH (function, &counts->listed) {
        const char *obstacle = exact_count_of(counts, *function).obstacle;
        if (!obstacle)
            continue;
        TABLE_ROW(table, text_value(obstacle));
        exact_set_names(table, profile, *function);
    }
    table_sort(table, "module");
    table->data_only = !table->rows.count;
    for (size_t row = GAPS_SHOWN; row < table->rows.count; row++, table->cut_rows++)
        table->rows.items[row].flags |= ROW_CUT;
    table->cut_note = document_text(document, "%s more: see --format csv --table not_counted",
                                    GROUPED(table->cut_rows));
    add_share(counts->listed.count, table->rows.count, document);
}

struct error *exact_choose_order(const struct report_options *options, const char *const *choices,
                                 const char **order_by)
{
    int chosen = 0;
    if (options->sort_by)
        TRY(parse_choice("--sort-by", options->sort_by, choices, &chosen));
    *order_by = !chosen                               ? nullptr
                : text_equal(choices[chosen], "name") ? "function"
                                                      : choices[chosen];
    return nullptr;
}
