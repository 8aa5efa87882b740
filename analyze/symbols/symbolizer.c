#include "analyze/symbols/symbolizer.h"

#include "analyze/symbols/carried.h"
#include "analyze/symbols/demangle.h"
#include "analyze/symbols/files/debuginfod.h"
#include "analyze/symbols/files/sources.h"
#include "analyze/symbols/gaps.h"
#include "common/text/text.h"
#include "format/streams/packed.h"

#include <inttypes.h>

struct chain {
    uint32_t first, count; /* in `locations`; the count is 0 until the frame is resolved */
};

struct symbolizer {
    struct trace_tables *tables;
    struct warnings *warnings;
    struct debug_search *search;
    struct sources *sources;
    struct carried carried;
    ARRAY(struct debug_module *) modules; /* nullptr until it is asked about */
    struct map demangled;                 /* from a raw name's string to the readable one's */
    ARRAY(struct chain) chains;           /* by frame */
    source_locations locations;
    debug_locations found;
};

struct symbolizer *symbolizer_create(struct trace_tables *tables,
                                     const struct symbol_options *options,
                                     struct warnings *warnings)
{
    struct symbolizer *symbolizer = NEW(struct symbolizer);
    *symbolizer = (struct symbolizer){tables, warnings, debug_search_create(options, warnings)};
    symbolizer->sources = sources_create(tables, options, symbolizer->search, warnings);
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    sources_destroy(symbolizer->sources);
    ARRAY_EACH (module, &symbolizer->modules)
        debug_module_destroy(*module);
    free(symbolizer->modules.items);
    debug_search_destroy(symbolizer->search);
    carried_deinit(&symbolizer->carried);
    map_deinit(&symbolizer->demangled);
    free(symbolizer->chains.items);
    free(symbolizer->locations.items);
    free(symbolizer->found.items);
    free(symbolizer);
}

void symbolizer_take_batch(struct symbolizer *symbolizer, const struct trace_batch *batch)
{
    if (trace_batch_is(symbolizer->tables, batch, TRACE_PACKED_SOURCES))
        sources_take_batch(symbolizer->sources, batch);
    else
        carried_take_batch(&symbolizer->carried, symbolizer->tables, batch);
}

static struct debug_module *module_of(struct symbolizer *symbolizer, uint32_t number)
{
    ARRAY_EXTEND(&symbolizer->modules, number + 1);
    struct debug_module **module = &symbolizer->modules.items[number];
    if (!*module)
        *module = debug_module_create(symbolizer->tables, number, symbolizer->search,
                                      symbolizer->warnings);
    return *module;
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

static void find_name(struct symbolizer *symbolizer, uint64_t address,
                      bool (*look_up)(struct debug_module *, uint64_t, struct symbol *),
                      struct named_function *function)
{
    const struct span *carried =
        overlay_find(&carried_module(&symbolizer->carried, function->module)->functions, address);
    if (carried)
        *function = (struct named_function){carried->start, carried->size, function->module, 0,
                                            carried->value};
    struct symbol found;
    if (!function->raw_name && look_up(module_of(symbolizer, function->module), address, &found))
        *function = (struct named_function){found.start, found.size, function->module, 0,
                                            trace_add_string(symbolizer->tables, found.name)};
}

static struct named_function raw_function(struct symbolizer *symbolizer, uint32_t frame)
{
    const struct trace_symbol *symbol = trace_frame_symbol(symbolizer->tables, frame);
    struct named_function function = {symbol->start, symbol->size, symbol->module, 0, symbol->name};
    if (!function.raw_name)
        find_name(symbolizer, trace_frame_address(symbolizer->tables, frame), debug_module_function,
                  &function);
    return function;
}

struct named_function symbolizer_function(struct symbolizer *symbolizer, uint32_t frame)
{
    struct named_function function = raw_function(symbolizer, frame);
    function.name = function.raw_name ? readable_name(symbolizer, function.raw_name)
                                      : made_up_name(symbolizer->tables, &function);
    return function;
}

/* Into `found`. */
static void locate(struct symbolizer *symbolizer, uint32_t module, uint64_t address)
{
    debug_module_locate(module_of(symbolizer, module), address, &symbolizer->found);
    ARRAY_EACH (location, &symbolizer->found)
        if (location->file)
            sources_note(symbolizer->sources, module, location->file, location->md5);
}

static void add_locations(struct symbolizer *symbolizer, uint32_t frame, uint32_t module)
{
    source_locations *locations = &symbolizer->locations;
    if (carried_locations(&symbolizer->carried, frame, false, locations))
        return;
    locate(symbolizer, module, trace_frame_address(symbolizer->tables, frame));
    if (!symbolizer->found.items->file &&
        carried_locations(&symbolizer->carried, frame, true, locations))
        return;
    ARRAY_EACH (found, &symbolizer->found) {
        uint32_t name = found->raw_function ? readable_name(symbolizer, found->raw_function) : 0;
        ARRAY_PUSH(locations, {name, found->file, found->line});
    }
}

static struct chain resolve(struct symbolizer *symbolizer, uint32_t frame)
{
    source_locations *locations = &symbolizer->locations;
    size_t first = locations->count;
    struct named_function function = symbolizer_function(symbolizer, frame);
    add_locations(symbolizer, frame, function.module);
    ARRAY_LAST(locations).function = function.name;
    return (struct chain){first, locations->count - first};
}

size_t symbolizer_locations(struct symbolizer *symbolizer, uint32_t frame,
                            const struct source_location **locations)
{
    ARRAY_EXTEND(&symbolizer->chains, frame + 1);
    struct chain *chain = &symbolizer->chains.items[frame];
    if (!chain->count)
        *chain = resolve(symbolizer, frame);
    *locations = &symbolizer->locations.items[chain->first];
    return chain->count;
}

struct source_location symbolizer_statement(struct symbolizer *symbolizer, uint32_t frame,
                                            uint64_t address)
{
    uint32_t module = trace_frame_symbol(symbolizer->tables, frame)->module;
    const struct span *carried =
        overlay_find(&carried_module(&symbolizer->carried, module)->statements, address);
    if (carried)
        return symbolizer->carried.locations.items[carried->value];
    locate(symbolizer, module, address);
    return (struct source_location){0, ARRAY_LAST(&symbolizer->found).file,
                                    ARRAY_LAST(&symbolizer->found).line};
}

struct named_function symbolizer_target(struct symbolizer *symbolizer, uint32_t module,
                                        uint64_t address)
{
    struct named_function function = {.module = module};
    find_name(symbolizer, address, debug_module_symbol, &function);
    function.name = function.raw_name ? readable_name(symbolizer, function.raw_name) : 0;
    return function;
}

struct cursor symbolizer_code(struct symbolizer *symbolizer, uint32_t frame)
{
    struct named_function function = raw_function(symbolizer, frame);
    const struct string_pool *strings = &symbolizer->tables->strings;
    uint32_t bytes =
        map_get(&carried_module(&symbolizer->carried, function.module)->code, function.start);
    if (bytes)
        return cursor_over(string_pool_text(strings, bytes), string_pool_size(strings, bytes));
    return debug_module_code(module_of(symbolizer, function.module), function.start, function.size);
}

const struct source_text *symbolizer_source(struct symbolizer *symbolizer, uint32_t module,
                                            uint32_t file)
{
    return file ? sources_read(symbolizer->sources, module, file,
                               &module_of(symbolizer, module)->files)
                : nullptr;
}

struct build_traits symbolizer_build_traits(struct symbolizer *symbolizer, uint32_t frame)
{
    struct named_function function = raw_function(symbolizer, frame);
    struct build_traits traits =
        debug_module_traits(module_of(symbolizer, function.module), function.start, function.size);
    const struct carried_module *carried = carried_module(&symbolizer->carried, function.module);
    uint32_t producer = map_get(&carried->producers, function.start);
    if (producer)
        traits.producer = trace_string(symbolizer->tables, producer);
    if (map_get(&carried->code, function.start))
        traits.code = symbolizer_code(symbolizer, frame);
    return traits;
}

bool symbolizer_module_is_whole(struct symbolizer *symbolizer, uint32_t module)
{
    return debug_module_is_whole(module_of(symbolizer, module));
}

char *symbolizer_module_gap(struct symbolizer *symbolizer, uint32_t module)
{
    return gap_of_module(module_of(symbolizer, module));
}

name_array symbolizer_gaps(const struct symbolizer *symbolizer)
{
    return gaps_of_modules(symbolizer->modules.items, symbolizer->modules.count);
}

void symbolizer_keep_local(struct symbolizer *symbolizer, uint32_t module)
{
    const struct trace_tables *tables = symbolizer->tables;
    symbol_servers_pass_over(debug_search_servers(symbolizer->search),
                             trace_string(tables, tables->modules.items[module].build_id));
}
