/*
 * Where the call graph misleads. Read edge by edge, it shares all that lies under a function among
 * that function's callers, in proportion to their arcs. This finds the junctions, functions with
 * several callers, where the stacks show another split of something below, at any depth. Of a
 * recursive function, the outermost call counts.
 */
#include "analyze/reports/graph.h"

#include <math.h>

enum {
    /* The work is the tree's nodes x the junctions on their path. */
    MAX_JUNCTIONS = 48,
    MAX_CALLERS = 8,
    MAX_TARGETS = 256,
    OWN_CODE = 0, /* a target, beside those numbered by the graph's index */
    SHOWN_GROUPS = 8,
};

/* A finding is at least this share of the whole, this factor, and this many standard errors. */
static const double LEAST_PERCENT = 1, LEAST_FACTOR = 1.5, LEAST_ERRORS = 4;

struct route {
    uint32_t caller;
    double cost;
    double under[MAX_TARGETS + 1];
};

struct junction {
    uint32_t function;
    size_t count;
    struct route routes[MAX_CALLERS + 1]; /* the last in use pools the small callers */
    struct route all;                     /* but for truncated stacks' unknown callers */
};

struct search {
    const struct graph *graph;
    ARRAY(struct junction) junctions;
    struct map junction_of; /* by function, plus 1 */
};

static bool is_known_caller(const struct graph *graph, uint32_t caller)
{
    return caller == CALL_GRAPH_ROOT ||
           !profile_function(graph->view->profile, caller)->is_truncation;
}

static struct sums sum_outermost_calls(const struct graph *graph)
{
    const struct call_tree *tree = &graph->tree;
    struct sums calls = {tree->width};
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        if (graph->calls.repeats[at] || graph->index_of.items[node->function] > MAX_TARGETS)
            continue;
        uint32_t caller = call_tree_caller(tree, at);
        if (is_known_caller(graph, caller))
            sums_add(&calls, map_pair(caller, node->function), call_tree_total(tree, at));
    }
    return calls;
}

static void find_junctions(struct search *search)
{
    const struct graph *graph = search->graph;
    AUTO(sums_deinit) struct sums calls = sum_outermost_calls(graph);
    uint32_t callers[MAX_TARGETS][MAX_CALLERS] = {};
    size_t counts[MAX_TARGETS] = {};
    for (size_t i = 0; i < sums_count(&calls); i++) {
        uint32_t rank = graph->index_of.items[(uint32_t)calls.keys.items[i]] - 1;
        if (view_percent(graph->view, sums_at(&calls, i)) >= LEAST_PERCENT &&
            counts[rank] < MAX_CALLERS)
            callers[rank][counts[rank]++] = calls.keys.items[i] >> 32;
    }
    for (size_t rank = 0; rank < MAX_TARGETS && search->junctions.count < MAX_JUNCTIONS; rank++) {
        if (counts[rank] < 2)
            continue;
        ARRAY_EXTEND(&search->junctions, search->junctions.count + 1);
        struct junction *junction = &ARRAY_LAST(&search->junctions);
        junction->function = graph->calls.total.keys.items[graph->ranked.items[rank]];
        junction->count = counts[rank];
        for (size_t i = 0; i < junction->count; i++)
            junction->routes[i].caller = callers[rank][i];
        map_put(&search->junction_of, junction->function, search->junctions.count);
    }
}

/* The route by which a node enters a junction, or nullptr. */
static struct route *route_at(const struct search *search, uint32_t at)
{
    const struct graph *graph = search->graph;
    const struct call_node *nodes = graph->tree.nodes.items;
    uint32_t number = map_get(&search->junction_of, nodes[at].function);
    uint32_t caller = call_tree_caller(&graph->tree, at);
    if (!number || graph->calls.repeats[at] || !is_known_caller(graph, caller))
        return nullptr;
    struct junction *junction = &search->junctions.items[number - 1];
    size_t i = 0;
    while (i < junction->count && junction->routes[i].caller != caller)
        i++;
    return &junction->routes[i];
}

static void measure_routes(const struct search *search)
{
    const struct graph *graph = search->graph;
    const struct call_tree *tree = &graph->tree;
    struct {
        struct route *route;
        uint32_t node, end;
    } path[MAX_JUNCTIONS];
    size_t length = 0;
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        uint32_t target = graph->index_of.items[node->function];
        if (target > MAX_TARGETS)
            continue;
        while (length && path[length - 1].end <= at)
            length--;
        double cost = (double)call_tree_total(tree, at)[graph->view->cost];
        for (size_t i = length; i-- && path[i].node > graph->calls.repeats[at];)
            path[i].route->under[target] += cost;
        struct route *route = route_at(search, at);
        if (route) {
            route->cost += cost;
            route->under[OWN_CODE] += (double)call_tree_self(tree, at, graph->view->cost);
            path[length].route = route;
            path[length].node = at;
            path[length++].end = node->end;
        }
    }
    ARRAY_EACH (junction, &search->junctions)
        for (size_t i = 0; i <= junction->count; i++) {
            junction->all.cost += junction->routes[i].cost;
            for (size_t target = 0; target <= MAX_TARGETS; target++)
                junction->all.under[target] += junction->routes[i].under[target];
        }
}

static double implied(const struct junction *junction, const struct route *route, size_t target)
{
    return junction->all.under[target] * route->cost / junction->all.cost;
}

/* Measured less implied; 0 unless the difference is large and beyond sampling's noise. */
static double excess(const struct view *view, const struct junction *junction,
                     const struct route *route, size_t target)
{
    double measured = route->under[target], expected = implied(junction, route, target);
    double per_sample =
        (double)view->series->total[view->cost] / (double)view->series->total[SUM_SAMPLES];
    double variance = expected * (1 - route->cost / junction->all.cost) *
                      (1 - junction->all.under[target] / junction->all.cost) * per_sample;
    double size = fabs(measured - expected);
    bool is_finding = 100 * size >= LEAST_PERCENT * view->whole &&
                      MAX(measured, expected) >= LEAST_FACTOR * MIN(measured, expected) &&
                      size >= LEAST_ERRORS * sqrt(variance);
    return is_finding ? measured - expected : 0;
}

struct finding {
    const struct junction *junction;
    size_t target;
    double size;
};

/* For each caller, the target that it gets most too little of, and the one most too much of. */
static size_t find_targets(const struct view *view, const struct junction *junction,
                           struct finding found[static 2 * MAX_CALLERS])
{
    size_t count = 0;
    for (size_t i = 0; i < 2 * junction->count; i++) {
        struct finding best = {junction};
        for (size_t target = 0; target <= MAX_TARGETS; target++) {
            double size =
                excess(view, junction, &junction->routes[i / 2], target) * (i % 2 ? -1 : 1);
            if (size > best.size * 1.02) /* in a near tie, the caller is named and not its callee */
                best = (struct finding){junction, target, size};
        }
        size_t known = 0;
        while (known < count && found[known].target != best.target)
            known++;
        if (best.size && known == count)
            found[count++] = best;
    }
    return count;
}

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;
    if (fabs(a->size - b->size) > 1e-9 * a->size)
        return COMPARE(b->size, a->size);
    return a->junction != b->junction ? COMPARE(a->junction, b->junction)
                                      : COMPARE(a->target, b->target);
}

static void add_finding(const struct graph *graph, struct table *table,
                        const struct finding *finding)
{
    const struct junction *junction = finding->junction;
    size_t target = finding->target, first = table->rows.count;
    uint32_t function = target == OWN_CODE
                            ? junction->function
                            : graph->calls.total.keys.items[graph->ranked.items[target - 1]];
    for (size_t i = 0; i < junction->count; i++) {
        const struct route *route = &junction->routes[i];
        double measured = 100 * route->under[target] / graph->view->whole;
        double proportional = 100 * implied(junction, route, target) / graph->view->whole;
        if (MAX(measured, proportional) < LEAST_PERCENT / 2)
            continue;
        TABLE_ROW(table, real_value(measured), real_value(proportional),
                  text_value(graph_name(graph, route->caller)),
                  text_value(graph_name(graph, junction->function)),
                  text_value(graph_name(graph, function)),
                  text_value(graph_module(graph, function)))
            ->id = function;
    }
    table->rows.items[first].flags = ROW_STARTS_GROUP;
}

void graph_add_routes(const struct graph *graph)
{
    struct search search = {graph};
    AUTO_ARRAY ARRAY(struct finding) findings = {};
    find_junctions(&search);
    if (search.junctions.count)
        measure_routes(&search);
    ARRAY_EACH (junction, &search.junctions) {
        struct finding found[2 * MAX_CALLERS];
        ARRAY_APPEND(&findings, found, find_targets(graph->view, junction, found));
    }
    ARRAY_SORT(&findings, compare_findings);

    struct table *table =
        document_add_table(graph->view->document, "routes", "Cost That Depends on the Route");
    TABLE_COLUMNS(table, {"measured_percent", "Measured\n% Total", COLUMN_PERCENT},
                  {"proportional_percent", "Implied\n% Total", COLUMN_PERCENT}, {"caller", "From"},
                  {"through", "Through"}, {"function", "In or under"},
                  {"module", "Module", .flags = COLUMN_DATA_ONLY});
    const struct cutoff *cutoff = &graph->view->options->graph_cutoff;
    bool wants_all = cutoff->given || view_wants_all_rows(graph->view, cutoff);
    size_t shown = wants_all ? findings.count : MIN(findings.count, SHOWN_GROUPS);
    for (size_t i = 0; i < shown; i++)
        add_finding(graph, table, &findings.items[i]);
    if (shown < findings.count)
        table_add_note(table, "[%zu smaller findings left out; any --graph-cutoff shows them]",
                       findings.count - shown);
    if (shown)
        table_add_note(table,
                       "Implied is what sharing in proportion to the call graph's arcs would "
                       "give. Believe Measured.");
    table->data_only = !shown;
    free(search.junctions.items);
    map_deinit(&search.junction_of);
}
