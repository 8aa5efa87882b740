#include "analyze/model/functions.h"

#include "analyze/model/filters/filter.h"
#include "common/text/text.h"

struct frame_entry {
    uint32_t function;
    uint32_t chain; /* a position in `chains`: a count, then the functions */
    uint8_t inlined_matches;
};

struct function_index {
    ARRAY(struct profile_function) functions;
    ARRAY(struct profile_module) modules;
    ARRAY(struct frame_entry) frames;
    u32_array chains, module_of, function_of_symbol;
    struct map module_by_text; /* a path or a build-id */
    struct map by_name;        /* name alone */
    struct map by_module_name;
    struct map by_build_name; /* trace module and name, to the first frame */
    struct map by_place;      /* trace module and address, for a later namesake */
};

struct function_index *function_index_create()
{
    struct function_index *index = NEW(struct function_index);
    ARRAY_PUSH(&index->functions, {"[no stack]"});
    ARRAY_PUSH(&index->modules, {"[unknown]", "[unknown]"});
    ARRAY_EXTEND(&index->chains, 1);
    return index;
}

void function_index_destroy(struct function_index *index)
{
    free(index->functions.items);
    free(index->modules.items);
    free(index->frames.items);
    free(index->chains.items);
    free(index->function_of_symbol.items);
    free(index->module_of.items);
    map_deinit(&index->module_by_text);
    map_deinit(&index->by_name);
    map_deinit(&index->by_module_name);
    map_deinit(&index->by_build_name);
    map_deinit(&index->by_place);
    free(index);
}

const struct profile_function *profile_function(const struct profile *profile, uint32_t function)
{
    return &profile->functions->functions.items[function];
}

const struct profile_module *profile_module(const struct profile *profile, uint32_t module)
{
    return &profile->functions->modules.items[module];
}

size_t profile_function_count(const struct profile *profile)
{
    return profile->functions->functions.count;
}

size_t profile_module_count(const struct profile *profile)
{
    return profile->functions->modules.count;
}

static uint32_t add_module(struct profile *profile, uint32_t trace_module)
{
    struct function_index *index = profile->functions;
    const struct trace_module *entry = &profile->tables.modules.items[trace_module];
    uint32_t module = map_get(&index->module_by_text, entry->path);
    if (module) {
        struct profile_module *known = &index->modules.items[module];
        const struct trace_module *first = &profile->tables.modules.items[known->trace_module];
        known->has_other_builds |=
            first->build_id != entry->build_id || first->content_hash != entry->content_hash;
        return module;
    }
    const char *path = profile_text(profile, entry->path);
    module = entry->build_id ? map_get(&index->module_by_text, entry->build_id) : 0;
    if (!module || !text_equal(index->modules.items[module].name, basename(path))) {
        bool is_excluded =
            entry->kind != TRACE_MODULE_TRUNCATED && filter_excludes_module(profile->filter, path);
        module = index->modules.count;
        ARRAY_PUSH(&index->modules,
                   {*path == '/' ? basename(path) : path, path, trace_module, is_excluded});
    }
    map_put(&index->module_by_text, entry->path, module);
    if (entry->build_id)
        map_put(&index->module_by_text, entry->build_id, module);
    return module;
}

uint32_t profile_module_of(struct profile *profile, uint32_t trace_module)
{
    u32_array *known = &profile->functions->module_of;
    ARRAY_EXTEND(known, trace_module + 1);
    if (trace_module && !known->items[trace_module])
        known->items[trace_module] = add_module(profile, trace_module);
    return known->items[trace_module];
}

static uint32_t add_function(struct profile *profile, uint32_t module, uint32_t name,
                             uint32_t frame)
{
    struct function_index *index = profile->functions;
    uint32_t *namesake = map_entry(&index->by_name, name);
    if (!*namesake)
        *namesake = index->functions.count;
    struct profile_function function = {
        .name = profile_text(profile, name),
        .module = module,
        .frame = frame,
        .namesake = *namesake,
        .is_only_inlined = true,
        .is_truncation = trace_frame_truncation(&profile->tables, frame) != TRACE_STACK_WHOLE,
    };
    function.matches = filter_match_name(profile->filter, function.name);
    if (function.is_truncation)
        function.matches &= ~FILTER_SKIPPED; /* else its callees would pass for roots */
    ARRAY_PUSH(&index->functions, function);
    return index->functions.count - 1;
}

static uint32_t function_named(struct profile *profile, uint32_t module, uint32_t name,
                               uint32_t frame)
{
    uint32_t *function = map_entry(&profile->functions->by_module_name, map_pair(module, name));
    if (!*function)
        *function = add_function(profile, module, name, frame);
    return *function;
}

static uint32_t function_at(struct profile *profile, uint32_t module, struct named_function named,
                            uint32_t frame)
{
    struct function_index *index = profile->functions;
    uint32_t *first = map_entry(&index->by_build_name, map_pair(named.module, named.name));
    if (!*first)
        *first = frame;
    /* A JIT compiles one function many times, and a program can have several stubs for one. */
    const char *name = profile_text(profile, named.name);
    if (symbolizer_function(profile->symbolizer, *first).start == named.start ||
        trace_frame_module(&profile->tables, frame)->kind == TRACE_MODULE_ANONYMOUS ||
        text_ends_with(name, "@plt"))
        return function_named(profile, module, named.name, frame);
    uint32_t *function = map_entry(&index->by_place, hash_u64(named.start) + hash_u64(~*first));
    if (!*function)
        *function = add_function(profile, module, named.name, frame);
    return *function;
}

static uint32_t resolve(struct profile *profile, uint32_t frame)
{
    struct function_index *index = profile->functions;
    uint32_t module =
        profile_module_of(profile, trace_frame_symbol(&profile->tables, frame)->module);
    const struct profile_module *holder = profile_module(profile, module);
    struct named_function named = {};
    uint32_t number;
    if (holder->is_excluded) {
        AUTO_FREE char *name = text_format(*holder->name == '[' ? "%s" : "[%s]", holder->name);
        named.raw_name = trace_add_string(&profile->tables, name);
        number = function_named(profile, module, named.raw_name, frame);
    } else {
        named = symbolizer_function(profile->symbolizer, frame);
        number = function_at(profile, module, named, frame);
    }
    struct profile_function *function = &index->functions.items[number];
    if (function->is_only_inlined) {
        function->is_only_inlined = false;
        function->is_unnamed = !named.raw_name;
        function->address = named.start;
        function->frame = frame;
    }
    return number;
}

/* Where the trace names a symbol, all its frames lie in one function. */
static uint32_t resolve_once(struct profile *profile, uint32_t frame)
{
    uint32_t symbol = profile->tables.frames.items[frame].symbol;
    u32_array *known = &profile->functions->function_of_symbol;
    ARRAY_EXTEND(known, profile->tables.symbols.count);
    if (known->items[symbol])
        return known->items[symbol];
    uint32_t function = resolve(profile, frame);
    if (profile->tables.symbols.items[symbol].name)
        known->items[symbol] = function;
    return function;
}

static inline struct frame_entry *entry_of(struct profile *profile, uint32_t frame)
{
    struct function_index *index = profile->functions;
    if (frame >= index->frames.count)
        ARRAY_EXTEND(&index->frames, profile->tables.frames.count);
    struct frame_entry *entry = &index->frames.items[frame];
    if (!entry->function && frame)
        entry->function = resolve_once(profile, frame);
    return entry;
}

void function_index_prefetch(const struct profile *profile, uint32_t frame)
{
    if (frame < profile->functions->frames.count)
        __builtin_prefetch(&profile->functions->frames.items[frame]);
}

uint32_t profile_frame_function(struct profile *profile, uint32_t frame)
{
    return entry_of(profile, frame)->function;
}

static void add_to_chain(struct function_index *index, struct frame_entry *entry, uint32_t function)
{
    uint8_t matches = index->functions.items[function].matches;
    entry->inlined_matches |= matches;
    if (matches & FILTER_SKIPPED)
        return;
    ARRAY_PUSH(&index->chains, function);
    index->chains.items[entry->chain]++;
}

static const struct frame_entry *entry_with_chain(struct profile *profile, uint32_t frame)
{
    struct function_index *index = profile->functions;
    struct frame_entry *entry = entry_of(profile, frame);
    if (entry->chain)
        return entry;
    entry->chain = index->chains.count;
    ARRAY_PUSH(&index->chains, 0);
    add_to_chain(index, entry, entry->function);
    uint32_t module = profile_function(profile, entry->function)->module;
    if (!frame || profile_module(profile, module)->is_excluded)
        return entry;
    const struct source_location *locations;
    for (size_t i = symbolizer_locations(profile->symbolizer, frame, &locations); i-- > 1;)
        add_to_chain(index, entry,
                     function_named(profile, module, locations[i - 1].function, frame));
    return entry;
}

size_t profile_frame_functions(struct profile *profile, uint32_t frame, bool inlines,
                               const uint32_t **functions)
{
    if (!inlines) {
        *functions = &entry_of(profile, frame)->function;
        return !profile->options.filter.skip.count ||
               !(profile_function(profile, **functions)->matches & FILTER_SKIPPED);
    }
    uint32_t chain = entry_with_chain(profile, frame)->chain;
    *functions = &profile->functions->chains.items[chain] + 1;
    return (*functions)[-1];
}

uint32_t profile_leaf_function(struct profile *profile, uint32_t frame, bool inlines)
{
    const uint32_t *functions;
    size_t count = profile_frame_functions(profile, frame, inlines, &functions);
    return count ? functions[count - 1] : profile_frame_function(profile, frame);
}

/* An excluded module's functions have no rows, but they still choose samples. */
static unsigned matches_within_module(struct profile *profile, uint32_t frame)
{
    uint32_t name = symbolizer_function(profile->symbolizer, frame).name;
    unsigned matches = filter_match_name(profile->filter, profile_text(profile, name));
    const struct source_location *locations;
    size_t count =
        profile->options.inlines ? symbolizer_locations(profile->symbolizer, frame, &locations) : 0;
    for (size_t i = 0; i + 1 < count; i++)
        matches |= filter_match_name(profile->filter, profile_text(profile, locations[i].function));
    return matches;
}

unsigned function_index_matches(struct profile *profile, uint32_t frame)
{
    uint32_t function = profile_frame_function(profile, frame);
    unsigned matches = profile->options.inlines ? entry_with_chain(profile, frame)->inlined_matches
                                                : profile_function(profile, function)->matches;
    return profile_function_module(profile, function)->is_excluded
               ? matches | matches_within_module(profile, frame)
               : matches;
}
