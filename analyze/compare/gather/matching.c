#include "analyze/compare/gather/matching.h"

#include "analyze/compare/gather/stable_names.h"
#include "analyze/model/functions.h"
#include "common/text/text.h"

#include <inttypes.h>

enum {
    THREAD_NAME_BYTES = 15, /* the kernel cuts a program's name to this */
};
static constexpr uint32_t SEVERAL_BUILDS = UINT32_MAX;

/* Consumes the text. */
static uint32_t intern(struct matching *matching, char *text)
{
    AUTO_FREE char *owned = text;
    return string_pool_add(&matching->texts, owned);
}

static const char *text_of(const struct matching *matching, uint32_t text)
{
    return string_pool_text(&matching->texts, text);
}

static uint32_t stem_of(struct matching *matching, const char *name)
{
    return intern(matching, stable_module_name(name));
}

static uint32_t first_name_of(const struct matching *matching, uint32_t stem)
{
    uint32_t earlier = map_get(&matching->renamed, stem);
    return earlier ? earlier : stem;
}

/* As its module is known: by the file's name, where it may have been started by a link's. */
static uint32_t program_key(struct matching *matching, const struct trace_process *process)
{
    const char *path =
        profile_text(matching->profile, process->path ? process->path : process->name);
    return first_name_of(matching, stem_of(matching, basename(path)));
}

static uint32_t number_in(text_array *names, struct map *numbers, uint32_t key, const char *name)
{
    uint32_t *number = map_entry(numbers, key);
    if (!*number) {
        *number = names->count;
        ARRAY_PUSH(names, name);
    }
    names->items[*number] = name;
    return *number;
}

uint32_t matching_module_named(struct matching *matching, const char *name)
{
    uint32_t key = first_name_of(matching, stem_of(matching, name));
    uint32_t module = number_in(&matching->modules, &matching->module_by_name, key,
                                text_of(matching, string_pool_add(&matching->texts, name)));
    ARRAY_EXTEND(&matching->module_keys, module + 1);
    matching->module_keys.items[module] = key;
    return module;
}

static uint32_t module_of(struct matching *matching, uint32_t module)
{
    ARRAY_EXTEND(&matching->module_of, module + 1);
    if (!matching->module_of.items[module])
        matching->module_of.items[module] =
            matching_module_named(matching, profile_module(matching->profile, module)->name);
    return matching->module_of.items[module];
}

static uint32_t thread_of(struct matching *matching, uint32_t profile_thread)
{
    ARRAY_EXTEND(&matching->thread_of, profile_thread + 1);
    uint32_t *thread = &matching->thread_of.items[profile_thread];
    if (*thread)
        return *thread;
    const struct profile *profile = matching->profile;
    const char *name = profile->threads.items[profile_thread].name;
    const struct trace_process *process = profile_process_of(profile, profile_thread);
    const char *program = profile_text(profile, process->name);
    bool is_programs = strncmp(name, program, THREAD_NAME_BYTES) == 0;
    uint32_t key =
        is_programs ? program_key(matching, process) : intern(matching, stable_thread_name(name));
    return *thread = number_in(&matching->threads, &matching->thread_by_name, key,
                               is_programs ? program : text_of(matching, key));
}

static uint32_t add_function(struct matching *matching, struct matched_function function)
{
    function.first_run = matching->run;
    ARRAY_PUSH(&matching->functions, function);
    return matching->functions.count - 1;
}

/* A name that an earlier run had in another module has moved, as into a shared library. */
static uint32_t function_named(struct matching *matching, uint32_t module, uint32_t name)
{
    uint32_t *function = map_entry(&matching->by_module_and_name, map_pair(module, name));
    if (*function)
        return *function;
    uint32_t namesake = map_get(&matching->by_name, name);
    if (namesake && matching->functions.items[namesake].first_run != matching->run) {
        matching->functions.items[namesake].module = module;
        matching->functions.items[namesake].first_run = matching->run;
        return *function = namesake;
    }
    *function = add_function(matching, (struct matched_function){
                                           text_of(matching, name),
                                           module,
                                           matching->functions.count,
                                       });
    map_put(&matching->by_name, name, *function);
    return *function;
}

static uint32_t pool_under(struct matching *matching, uint32_t caller, uint32_t module)
{
    caller = matching->functions.items[caller].named_caller;
    uint32_t *pool = map_entry(&matching->pools, map_pair(caller, module));
    if (*pool)
        return *pool;
    char *name = caller ? text_format("[unnamed] under %s", matching->functions.items[caller].name)
                        : text_copy("[unnamed]");
    return *pool = add_function(matching, (struct matched_function){
                                              text_of(matching, intern(matching, name)),
                                              module,
                                              caller,
                                          });
}

static bool has_one_build(const struct matching *matching, uint32_t module)
{
    uint32_t build = map_get(&matching->only_build, matching->module_keys.items[module]);
    return build && build != SEVERAL_BUILDS;
}

static char *address_name(const struct matching *matching, uint32_t module, uint64_t address)
{
    return text_format("%s+0x%" PRIx64, text_of(matching, matching->module_keys.items[module]),
                       address);
}

uint32_t matching_function_named(struct matching *matching, const char *module_name,
                                 const char *name)
{
    uint32_t module = matching_module_named(matching, module_name);
    const char *address = text_starts_with(name, module_name) ? name + strlen(module_name) : "";
    bool is_unnamed = text_starts_with(address, "+0x");
    if (is_unnamed && !has_one_build(matching, module))
        return pool_under(matching, 0, module);
    char *stable = is_unnamed ? address_name(matching, module, strtoull(address + 1, nullptr, 16))
                              : stable_function_name(name);
    return function_named(matching, module, intern(matching, stable));
}

static uint32_t function_of(struct matching *matching, uint32_t caller, uint32_t original)
{
    ARRAY_EXTEND(&matching->function_of, original + 1);
    if (matching->function_of.items[original])
        return matching->function_of.items[original];
    const struct profile_function *function = profile_function(matching->profile, original);
    uint32_t module = module_of(matching, function->module);
    bool is_placeholder = function->is_truncation || !original ||
                          profile_module(matching->profile, function->module)->is_excluded;
    if (function->is_unnamed && !is_placeholder && !has_one_build(matching, module))
        return pool_under(matching, caller, module);
    char *name = function->is_unnamed && function->address
                     ? address_name(matching, module, function->address)
                     : stable_function_name(function->name);
    return matching->function_of.items[original] =
               function_named(matching, module, intern(matching, name));
}

static uint32_t add_node(struct matching *matching, uint32_t parent, uint32_t function)
{
    uint32_t node = matching->nodes.count;
    uint32_t sibling = TAKE_LEAVING(matching->nodes.items[parent].first_child, node);
    ARRAY_PUSH(&matching->nodes, {parent, function, .next_sibling = sibling});
    if (sibling)
        map_put(&matching->older_children,
                map_pair(parent, matching->nodes.items[sibling].function), sibling);
    return node;
}

/* Most nodes have one child, which is found without a look in the map. */
static uint32_t child_of(struct matching *matching, uint32_t parent, uint32_t original)
{
    const struct matched_node *nodes = matching->nodes.items;
    uint32_t caller = nodes[parent].function, newest = nodes[parent].first_child;
    uint32_t function = function_of(matching, caller, original);
    if (function == caller)
        return parent;
    if (newest && nodes[newest].function == function)
        return newest;
    uint32_t older = newest ? map_get(&matching->older_children, map_pair(parent, function)) : 0;
    return older ? older : add_node(matching, parent, function);
}

static uint32_t node_of(struct matching *matching, uint32_t stack)
{
    struct profile *profile = matching->profile;
    const struct trace_stack *stacks = profile->tables.stacks.items;
    ARRAY_EXTEND(&matching->node_of, profile->tables.stacks.count);
    uint32_t *known = matching->node_of.items; /* node + 1 */
    for (; stack && !known[stack]; stack = stacks[stack].caller)
        ARRAY_PUSH(&matching->pending, stack);
    uint32_t node = stack ? known[stack] - 1 : 0;
    while (matching->pending.count) {
        stack = matching->pending.items[--matching->pending.count];
        const uint32_t *functions;
        size_t count = profile_frame_functions(profile, stacks[stack].frame,
                                               profile->options.inlines, &functions);
        for (size_t i = 0; i < count; i++)
            node = child_of(matching, node, functions[i]);
        known[stack] = node + 1;
    }
    return node ? node : child_of(matching, 0, 0);
}

/* That of the innermost frame which --skip-functions leaves. */
static uint32_t leaf_module(struct profile *profile, uint32_t stack)
{
    const struct trace_stack *stacks = profile->tables.stacks.items;
    const uint32_t *functions;
    while (stack && !profile_frame_functions(profile, stacks[stack].frame, profile->options.inlines,
                                             &functions))
        stack = stacks[stack].caller;
    return profile_module_of(profile,
                             trace_frame_symbol(&profile->tables, stacks[stack].frame)->module);
}

void matching_renumber(struct matching *matching, struct compared_run *run)
{
    matching->run++;
    ARRAY_EACH (part, &run->parts)
        ARRAY_EACH (cell, &part->cells) {
            cell->module = module_of(matching, leaf_module(matching->profile, cell->stack));
            cell->thread = thread_of(matching, cell->thread);
            cell->stack = node_of(matching, cell->stack);
        }
}

/* The one item of `these` that `those` lacks; 0 if there are none, or several. */
static uint32_t only_stranger(const u32_array *these, const u32_array *those)
{
    AUTO(map_deinit) struct map known = {};
    ARRAY_EACH (item, those)
        map_put(&known, *item, 1);
    uint32_t stranger = 0;
    ARRAY_EACH (item, these) {
        if (map_get(&known, *item))
            continue;
        if (stranger)
            return 0;
        stranger = *item;
    }
    return stranger;
}

static u32_array programs_of(struct matching *matching, const struct compared_run *run)
{
    const struct profile *profile = matching->profile;
    AUTO(map_deinit) struct map seen = {};
    u32_array programs = {};
    ARRAY_EACH (part, &run->parts)
        ARRAY_EACH (cell, &part->cells) {
            const struct trace_process *process = profile_process_of(profile, cell->thread);
            uint32_t *is_seen = map_entry(&seen, process->name);
            if (TAKE_LEAVING(*is_seen, 1))
                continue;
            if (process->name)
                ARRAY_PUSH(&programs, program_key(matching, process));
        }
    return programs;
}

void matching_follow_programs(struct matching *matching, const struct compared_run *run)
{
    u32_array programs = programs_of(matching, run);
    uint32_t come = only_stranger(&programs, &matching->programs);
    uint32_t gone = only_stranger(&matching->programs, &programs);
    if (come && gone && !map_get(&matching->known_programs, come)) {
        map_put(&matching->renamed, come, gone);
        ARRAY_EACH (program, &programs)
            *program = first_name_of(matching, *program);
    }
    ARRAY_EACH (program, &programs)
        map_put(&matching->known_programs, *program, 1);
    free(matching->programs.items);
    matching->programs = programs;
}

void matching_settle_builds(struct matching *matching)
{
    const struct trace_tables *tables = &matching->profile->tables;
    for (uint32_t number = 1; number < tables->modules.count; number++) {
        const struct trace_module *entry = &tables->modules.items[number];
        uint32_t stem = stem_of(matching, basename(profile_text(matching->profile, entry->path)));
        uint32_t *first = map_entry(&matching->only_build, first_name_of(matching, stem));
        if (*first == SEVERAL_BUILDS)
            continue;
        const struct trace_module *other = *first ? &tables->modules.items[*first] : entry;
        bool is_same = (entry->build_id || entry->content_hash) &&
                       entry->build_id == other->build_id &&
                       entry->content_hash == other->content_hash;
        *first = is_same ? number : SEVERAL_BUILDS;
    }
}

void matching_init(struct matching *matching, struct profile *profile)
{
    *matching = (struct matching){profile};
    ARRAY_PUSH(&matching->functions, {"all"});
    ARRAY_EXTEND(&matching->nodes, 1);
    ARRAY_PUSH(&matching->modules, "");
    ARRAY_PUSH(&matching->threads, "");
}

void matching_deinit(struct matching *matching)
{
    void *arrays[] = {
        matching->functions.items, matching->nodes.items,       matching->modules.items,
        matching->threads.items,   matching->programs.items,    matching->function_of.items,
        matching->module_of.items, matching->thread_of.items,   matching->node_of.items,
        matching->pending.items,   matching->module_keys.items,
    };
    struct map *maps[] = {
        &matching->renamed,        &matching->module_by_name,     &matching->thread_by_name,
        &matching->by_name,        &matching->by_module_and_name, &matching->pools,
        &matching->older_children, &matching->only_build,         &matching->known_programs,
    };
    for (size_t i = 0; i < LENGTH_OF(arrays); i++)
        free(arrays[i]);
    for (size_t i = 0; i < LENGTH_OF(maps); i++)
        map_deinit(maps[i]);
    string_pool_deinit(&matching->texts);
}
