#include "analyze/html/content/measures.h"

#include "analyze/html/content/tree.h"
#include "analyze/model/calls/call_tree.h"
#include "common/text/text.h"
#include "format/streams/cstack.h"

/* Gives the page's node for each of the series' stacks. The caller frees it. */
static uint32_t *add_tree(struct page *page, const struct series *series, json_t *measure)
{
    AUTO(call_tree_deinit) struct call_tree tree;
    AUTO(page_tree_deinit) struct page_tree written = {};
    call_tree_init(&tree, series, CALL_TREE_INLINES_APART);
    for (uint32_t at = 1; at < tree.nodes.count; at++) {
        const struct call_node *node = &tree.nodes.items[at];
        page_tree_add(&written, node->depth, node->function, node->is_inlined);
    }
    json_object_set_new(measure, "tree", page_tree_describe(&written, page));
    uint32_t *node_of_stack = NEW_N(uint32_t, series->profile->tables.stacks.count);
    for (size_t cell = 0; cell < series_cell_count(series); cell++)
        node_of_stack[series_cell_stack(series, cell)] = tree.cell_nodes[cell];
    return node_of_stack;
}

static json_t *rows_of(struct page *page, const struct timed_samples *samples,
                       const uint32_t *node_of_stack)
{
    AUTO_ARRAY u64_array times = {};
    AUTO_ARRAY u64_array nodes = {};
    AUTO_ARRAY u64_array weights = {};
    AUTO_ARRAY u64_array counts = {};
    AUTO_ARRAY u64_array states = {};
    json_t *tracks = json_array();
    uint64_t step = 0, node = 0, weight = 0;
    ARRAY_EACH (row, &samples->rows) {
        if (!times.count || row->thread != row[-1].thread)
            json_array_append_new(tracks, json_pack("{sIsI}", "thread", (json_int_t)row->thread,
                                                    "first", (json_int_t)times.count));
        uint64_t next = node_of_stack[row->stack];
        ARRAY_PUSH(&times, page_change(step, row->time_ns / samples->grain_ns));
        ARRAY_PUSH(&nodes, page_change(node, next));
        ARRAY_PUSH(&weights, page_change(weight, row->weight));
        ARRAY_PUSH(&counts, row->samples);
        ARRAY_PUSH(&states, row->state);
        step = row->time_ns / samples->grain_ns;
        node = next;
        weight = row->weight;
    }
    json_t *rows = json_pack("{sfso}", "grainNs", (double)samples->grain_ns, "tracks", tracks);
    json_object_set_new(rows, "times", page_add_column(page, &times));
    json_object_set_new(rows, "nodes", page_add_column(page, &nodes));
    json_object_set_new(rows, "weights", page_add_column(page, &weights));
    json_object_set_new(rows, "counts", page_add_column(page, &counts));
    if (samples->has_states)
        json_object_set_new(rows, "states", page_add_column(page, &states));
    return rows;
}

static char *title_of(const struct series_type *type)
{
    if (text_equal(type->name, CSTACK_NAME))
        return text_copy("Wall time");
    if (strstr(type->event, "-clock"))
        return text_copy("CPU time");
    if (text_equal(type->name, "fprof"))
        return text_copy(type->event);
    return text_format("%s: %s", type->name, type->event);
}

json_t *html_measure(const struct series *series, const char *unit, double scale)
{
    AUTO_FREE char *title = title_of(&series->is);
    return json_pack("{sososf}", "title", document_json_text(title), "unit",
                     document_json_text(unit), "scale", scale);
}

void html_add_measure(struct page *page, struct timed_samples *samples)
{
    const struct series *series = samples->series;
    ARRAY_EACH (row, &samples->rows)
        row->stack = profile_shown_stack(series->profile, row->stack);
    timed_samples_finish(samples);
    bool is_time = text_equal(series->is.unit, TRACE_UNIT_NANOSECONDS);
    json_t *measure =
        is_time ? html_measure(series, "seconds", 1e-9) : html_measure(series, "events", 1);
    AUTO_FREE uint32_t *node_of_stack = add_tree(page, series, measure);
    json_object_set_new(measure, "rows", rows_of(page, samples, node_of_stack));
    page_append(page, "measures", measure);
}

static const char *kind_of(const struct profile *profile, const struct profile_module *module)
{
    uint32_t kind = profile->tables.modules.items[module->trace_module].kind;
    if (!module->trace_module || kind == TRACE_MODULE_TRUNCATED)
        return "other";
    return kind == TRACE_MODULE_KERNEL ? "kernel" : "code";
}

static json_t *thread_of(const struct profile *profile, uint32_t number)
{
    const struct profile_thread *thread = &profile->threads.items[number];
    const struct trace_process *process = profile_process_of(profile, number);
    return json_pack("{sosIsosI}", "name", document_json_text(thread->name ? thread->name : ""),
                     "tid", (json_int_t)thread->tid, "process",
                     document_json_text(profile_text(profile, process->name)), "pid",
                     (json_int_t)process->pid);
}

void html_add_function(struct page *page, const char *name, uint32_t module)
{
    page_append(
        page, "functions",
        json_pack("{sosI}", "name", document_json_text(name), "module", (json_int_t)module));
}

void html_add_module(struct page *page, const char *name, const char *path, const char *kind)
{
    page_append(page, "modules",
                json_pack("{sososs}", "name", document_json_text(name), "path",
                          document_json_text(path), "kind", kind));
}

void html_add_names(struct page *page, const struct profile *profile)
{
    for (uint32_t i = 0; i < profile_function_count(profile); i++) {
        const struct profile_function *function = profile_function(profile, i);
        html_add_function(page, function->name, function->module);
    }
    for (uint32_t i = 0; i < profile_module_count(profile); i++) {
        const struct profile_module *module = profile_module(profile, i);
        html_add_module(page, module->name, module->path, kind_of(profile, module));
    }
    for (uint32_t i = 0; i < profile->threads.count; i++)
        page_append(page, "threads", thread_of(profile, i));
}
