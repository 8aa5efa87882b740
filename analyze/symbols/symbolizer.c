#include "analyze/symbols/symbolizer.h"

#include "analyze/symbols/demangle.h"
#include "common/text.h"

#include <inttypes.h>

struct symbolizer {
    struct trace_tables *tables;
    struct map demangled; /* from a raw name's string to the readable one's */
    struct source_location location;
};

struct symbolizer *symbolizer_create(struct trace_tables *tables,
                                     UNUSED const struct symbol_options *options,
                                     UNUSED struct warnings *warnings)
{
    struct symbolizer *symbolizer = NEW(struct symbolizer);
    symbolizer->tables = tables;
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    map_deinit(&symbolizer->demangled);
    free(symbolizer);
}

void symbolizer_take_batch(UNUSED struct symbolizer *symbolizer,
                           UNUSED const struct trace_batch *batch)
{
}

static uint32_t readable_name(struct symbolizer *symbolizer, uint32_t raw_name)
{
    uint32_t name = map_get(&symbolizer->demangled, raw_name);
    if (!name) {
        AUTO_FREE char *text = demangle_name(trace_string(symbolizer->tables, raw_name));
        name = *text ? trace_add_string(symbolizer->tables, text) : raw_name;
        map_put(&symbolizer->demangled, raw_name, name);
    }
    return name;
}

/* Addresses without bounds are pooled by module: one row for each would bury the report. */
static uint32_t made_up_name(struct trace_tables *tables, const struct named_function *function)
{
    const struct trace_module *module = &tables->modules.items[function->module];
    if (module->kind == TRACE_MODULE_TRUNCATED)
        return trace_add_string(tables, "[truncated]");
    const char *base = basename(trace_string(tables, module->path));
    AUTO_FREE char *name = function->size ? text_format("%s+0x%" PRIx64, base, function->start)
                           : *base == '[' ? text_copy(base)
                                          : text_format("[%s]", *base ? base : "unknown");
    return trace_add_string(tables, name);
}

struct named_function symbolizer_function(struct symbolizer *symbolizer, uint32_t frame)
{
    const struct trace_symbol *symbol = trace_frame_symbol(symbolizer->tables, frame);
    struct named_function function = {symbol->start, symbol->size, symbol->module, 0, symbol->name};
    function.name = function.raw_name ? readable_name(symbolizer, function.raw_name)
                                      : made_up_name(symbolizer->tables, &function);
    return function;
}

size_t symbolizer_locations(struct symbolizer *symbolizer, uint32_t frame,
                            const struct source_location **locations)
{
    symbolizer->location = (struct source_location){symbolizer_function(symbolizer, frame).name};
    *locations = &symbolizer->location;
    return 1;
}

const char *symbolizer_module_gap(UNUSED struct symbolizer *symbolizer, UNUSED uint32_t module)
{
    return NULL;
}
