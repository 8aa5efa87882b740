#include "analyze/html/comparison.h"

#include "analyze/compare/diff.h"
#include "analyze/html/content/documents.h"
#include "analyze/html/content/measures.h"
#include "analyze/html/content/tree.h"

#include <math.h>

/* Columns hold integers, so the larger side's total is cut into this many steps. */
static constexpr double COST_STEPS = 1e12;

struct sides {
    u64_array costs[SIDES];
    u64_array is_real;
    double scale;
};

/* Depth first, until it gives 0. */
static uint32_t next_node(const struct matched_node *nodes, uint32_t node, uint32_t *depth)
{
    if (nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
        --*depth;
    return nodes[node].next_sibling;
}

static void add_node(struct sides *sides, const struct compared_event *event, uint32_t node,
                     uint32_t function)
{
    const struct change *own = compared_node(event, node);
    for (enum side side = BASE; side < SIDES; side++)
        ARRAY_PUSH(&sides->costs[side], llround(own->cost[side] / sides->scale));
    ARRAY_PUSH(&sides->is_real,
               change_is_real(own) || change_is_real(&event->changes[BY_FUNCTION].items[function]));
}

static json_t *real_items(const change_array *changes)
{
    json_t *items = json_array();
    for (size_t i = 1; i < changes->count; i++)
        if (change_is_real(&changes->items[i]))
            json_array_append_new(items, json_integer((json_int_t)i));
    return items;
}

static json_t *describe_sides(struct page *page, const struct compared_event *event,
                              const struct sides *sides)
{
    json_t *entry = json_pack("{sososo}", "realSelf", real_items(&event->changes[BY_FUNCTION]),
                              "realTotal", real_items(&event->changes[BY_INCLUSIVE]), "realModules",
                              real_items(&event->changes[BY_MODULE]));
    json_object_set_new(entry, "base", page_add_column(page, &sides->costs[BASE]));
    json_object_set_new(entry, "next", page_add_column(page, &sides->costs[NEW]));
    json_object_set_new(entry, "isReal", page_add_column(page, &sides->is_real));
    return entry;
}

static void add_event(struct page *page, const struct matching *matching,
                      const struct compared_event *event)
{
    double larger = MAX(event->total.cost[BASE], event->total.cost[NEW]);
    if (!(larger > 0 && isfinite(larger)))
        return;
    struct sides sides = {.scale = larger / COST_STEPS};
    AUTO(page_tree_deinit) struct page_tree tree = {};
    const struct matched_node *nodes = matching->nodes.items;
    add_node(&sides, event, 0, 0);
    for (uint32_t node = 0, depth = 0; (node = next_node(nodes, node, &depth));) {
        page_tree_add(&tree, depth, nodes[node].function, false);
        add_node(&sides, event, node, nodes[node].function);
    }
    AUTO(document_deinit) struct document texts = {};
    json_t *measure = html_measure(
        event->series, basis_unit(&event->basis, basis_series_unit(event->series), &texts),
        sides.scale);
    json_object_set_new(measure, "tree", page_tree_describe(&tree, page));
    json_object_set_new(measure, "sides", describe_sides(page, event, &sides));
    page_append(page, "measures", measure);
    free(sides.costs[BASE].items);
    free(sides.costs[NEW].items);
    free(sides.is_real.items);
}

static void add_names(struct page *page, const struct matching *matching)
{
    ARRAY_EACH (function, &matching->functions)
        html_add_function(page, function->name ? function->name : "", function->module);
    ARRAY_EACH (name, &matching->modules)
        html_add_module(page, *name ? *name : "", "", "code");
}

struct error *html_write_comparison(struct analysis *analysis, void *state,
                                    const struct document *document, FILE *out)
{
    const struct comparison *comparison = diff_comparison(state);
    AUTO(page_deinit) struct page page;
    page_init(&page);
    ARRAY_EACH (event, &comparison->events)
        add_event(&page, &comparison->matching, event);
    add_names(&page, &comparison->matching);
    html_add_main_document(&page, document, analysis, "diff",
                           "What changed, and whether it is beyond noise");
    page_write(&page, out);
    return nullptr;
}
