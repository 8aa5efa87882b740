/* What paths, threads and primitives are called. Declared in waits.h. */
#include "analyze/waits/waits.h"

#include <inttypes.h>

static uint32_t extend_path(struct waits *waits, struct profile *profile, uint32_t path,
                            uint32_t frame)
{
    const uint32_t *functions;
    size_t count = profile_frame_functions(profile, frame, profile->options.inlines, &functions);
    for (size_t i = 0; i < count; i++) {
        uint32_t *next = map_entry(&waits->path_by_step, map_pair(path, functions[i]));
        path = *next = *next ? *next : waits->path_by_step.count;
    }
    return path;
}

uint32_t waits_path(struct waits *waits, struct profile *profile, uint32_t stack)
{
    stack = profile_shown_stack(profile, stack);
    ARRAY_EXTEND(&waits->path_of_stack, profile->tables.stacks.count);
    uint32_t *paths = waits->path_of_stack.items;
    AUTO_ARRAY u32_array unknown = {};
    for (uint32_t at = stack; at && !paths[at]; at = profile->tables.stacks.items[at].caller)
        ARRAY_PUSH(&unknown, at);
    while (unknown.count) {
        uint32_t at = unknown.items[--unknown.count];
        struct trace_stack step = profile->tables.stacks.items[at];
        paths[at] = extend_path(waits, profile, paths[step.caller], step.frame);
    }
    return paths[stack];
}

struct value waits_path_value(const struct view *view, struct table *table, uint32_t stack,
                              size_t limit)
{
    struct profile *profile = view->profile;
    AUTO_ARRAY text_array names = {};
    for (stack = profile_shown_stack(profile, stack); stack;
         stack = profile->tables.stacks.items[stack].caller) {
        const uint32_t *functions;
        size_t count = profile_frame_functions(profile, profile->tables.stacks.items[stack].frame,
                                               profile->options.inlines, &functions);
        while (count--)
            ARRAY_PUSH(&names, profile_function(profile, functions[count])->name);
    }
    if (limit && names.count > limit + 2) {
        names.items[limit] =
            document_text(view->document, "(%zu more frames)", names.count - limit - 1);
        names.items[limit + 1] = ARRAY_LAST(&names);
        names.count = limit + 2;
    }
    return table_list_value(table, names.items, names.count);
}

const char *waits_primitive_name(const struct view *view, struct recorded_primitive primitive)
{
    struct profile *profile = view->profile;
    struct named_function variable = {};
    if (primitive.variable)
        variable = symbolizer_function(profile->symbolizer, primitive.variable);
    if (!variable.raw_name)
        return document_text(view->document, "%s", profile_text(profile, primitive.name));
    uint64_t offset = trace_frame_address(&profile->tables, primitive.variable) - variable.start;
    const char *name = profile_text(profile, variable.name);
    return offset ? document_text(view->document, "%s+0x%" PRIx64, name, offset)
                  : document_text(view->document, "%s", name);
}

const char *waits_thread_label(const struct view *view, uint32_t thread)
{
    const struct profile_thread *member = &view->profile->threads.items[thread];
    return thread ? document_text(view->document, "%u@%s", member->tid, member->name) : nullptr;
}

const char *waits_state_name(uint64_t state)
{
    static const char *const names[WALL_STATES] = {"running", "waiting for a CPU", "blocked",
                                                   "unknown"};
    return names[MIN(state, WALL_UNKNOWN)];
}
