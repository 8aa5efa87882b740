#include "analyze/counters/model/code_place.h"

#include "common/text/text.h"

#include <inttypes.h>

static const struct column columns[] = {
    {"address", "Address", COLUMN_ADDRESS},
    {"module", "Module"},
    {"function", "Function"},
    {"source", "Source", .flags = COLUMN_DATA_ONLY},
};

const char *code_place_text(struct profile *profile, uint32_t frame, struct document *document)
{
    struct named_function function = symbolizer_function(profile->symbolizer, frame);
    uint64_t address = trace_frame_address(&profile->tables, frame);
    const char *module = profile_module(profile, profile_module_of(profile, function.module))->name;
    return document_text(document, "%s+0x%" PRIx64,
                         function.raw_name ? profile_text(profile, function.name) : module,
                         function.raw_name ? address - function.start : address);
}

void code_place_add_columns(struct table *table)
{
    table_add_columns(table, columns, LENGTH_OF(columns));
}

struct code_place code_place_of(struct profile *profile, uint32_t frame, struct document *document)
{
    const struct source_location *location = nullptr;
    bool has_line = symbolizer_locations(profile->symbolizer, frame, &location) && location->file;
    uint32_t function = profile_frame_function(profile, frame);
    AUTO_FREE char *source =
        has_line
            ? text_format("%s:%u", basename(profile_text(profile, location->file)), location->line)
            : nullptr;
    return (struct code_place){
        trace_frame_address(&profile->tables, frame),
        document_kept_value(document, profile_function_module(profile, function)->name),
        document_kept_value(document, profile_function(profile, function)->name),
        document_kept_value(document, source),
    };
}

void code_place_fill(struct table *table, struct code_place place)
{
    const struct value values[] = {integer_value((int64_t)place.address), place.module,
                                   place.function, place.source};
    size_t first = table->columns.count - LENGTH_OF(columns);
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        table_set(table, table->rows.count - 1, first + i, values[i]);
    if (place.source.kind)
        ARRAY_LAST(&table->columns).is.flags = 0;
}
