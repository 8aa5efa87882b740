/* Each thread's stack at one moment. Declared in waits.h. */
#include "analyze/waits/waits.h"

static const char *doing(const struct view *view, const struct blocking_key *blocking)
{
    struct document *document = view->document;
    const struct profile *profile = view->profile;
    if (!blocking)
        return "running";
    const char *text = "blocked";
    if (blocking->call)
        text = document_text(document, "%s in %s", text, profile_text(profile, blocking->call));
    if (blocking->primitive.kind)
        text = document_text(document, "%s on %s@%s", text,
                             profile_text(profile, blocking->primitive.kind),
                             waits_primitive_name(view, blocking->primitive));
    if (blocking->members)
        text = document_text(document, "%s: %s", text, profile_text(profile, blocking->members));
    if (blocking->holder)
        text = document_text(document, "%s, held by %s", text,
                             waits_thread_label(view, blocking->holder));
    return text;
}

static void add_frame(const struct view *view, struct table *table, uint32_t frame, size_t depth)
{
    struct profile *profile = view->profile;
    bool has_code = trace_frame_address(&profile->tables, frame);
    const char *module =
        profile_function_module(profile, profile_frame_function(profile, frame))->name;
    const struct source_location *places;
    size_t count = symbolizer_locations(profile->symbolizer, frame, &places);
    for (const struct source_location *at = places; at < places + count; at++)
        TABLE_ROW(table, integer_value(depth), text_value(profile_text(profile, at->function)),
                  integer_value(at + 1 < places + count), text_value(has_code ? module : nullptr),
                  has_code ? integer_value(trace_frame_address(&profile->tables, frame))
                           : BLANK_VALUE,
                  text_value(at->file ? document_text(view->document, "%s:%u",
                                                      profile_text(profile, at->file), at->line)
                                      : nullptr));
}

static void add_thread(const struct waits *waits, const struct view *view, uint32_t thread,
                       uint32_t stack)
{
    const struct profile *profile = view->profile;
    const uint32_t *first = &waits->first_blockings.items[thread];
    const struct blocking_key *blocking =
        first[0] < first[1] ? &waits->blockings.items[first[0]].is : nullptr;
    bool has_primitive = blocking && blocking->primitive.kind;
    struct table *table =
        document_add_table(view->document, "stacks", "Thread %s: %s",
                           waits_thread_label(view, thread), doing(view, blocking));
    table_add_scope(table, "pid", integer_value(profile_process_of(profile, thread)->pid));
    table_add_scope(table, "tid", integer_value(profile->threads.items[thread].tid));
    table_add_scope(table, "thread", text_value(profile->threads.items[thread].name));
    table_add_scope(table, "state",
                    text_value(waits_state_name(blocking ? WALL_BLOCKED : WALL_RUNNING)));
    table_add_scope(
        table, "kind",
        text_value(has_primitive ? profile_text(profile, blocking->primitive.kind) : nullptr));
    table_add_scope(
        table, "name",
        text_value(has_primitive ? waits_primitive_name(view, blocking->primitive) : nullptr));
    TABLE_COLUMNS(table, {"frame", "#", COLUMN_INTEGER}, {"function", "Function"},
                  {"inlined", "Inlined", COLUMN_BOOLEAN, COLUMN_DATA_ONLY}, {"module", "Module"},
                  {"address", "Address", COLUMN_ADDRESS, COLUMN_OPTIONAL}, {"source", "Source"});
    for (size_t depth = 0; stack; stack = profile->tables.stacks.items[stack].caller)
        add_frame(view, table, profile->tables.stacks.items[stack].frame, depth++);
}

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void waits_add_snapshot(const struct waits *waits, const struct view *view)
{
    AUTO_ARRAY u64_array by_tid = {};
    for (uint32_t thread = 1; thread < view->profile->threads.count; thread++)
        if (map_get(&waits->last_stacks, thread))
            ARRAY_PUSH(&by_tid, map_pair(view->profile->threads.items[thread].tid, thread));
    ARRAY_SORT(&by_tid, compare_keys);
    ARRAY_EACH (key, &by_tid) {
        uint32_t thread = (uint32_t)*key, stack = map_get(&waits->last_stacks, thread);
        add_thread(waits, view, thread, profile_shown_stack(view->profile, stack));
    }
}
