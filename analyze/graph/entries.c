/* The tables in gprof's shape: for each entry its callers, its own row, then its callees. */
#include "analyze/reports/graph.h"

/* A row above or below an entry's own. */
struct neighbour {
    uint32_t entry; /* from 1 */
    uint32_t function;
    uint64_t id, cost;
    const uint64_t *sums;
};

struct side {
    const char *role;
    bool is_above;
    ARRAY(struct neighbour) rows;
    size_t next;
};

struct listing {
    const struct graph *graph;
    struct table *table;
    bool wants_all;
    struct side above, below;
};

static void listing_deinit(struct listing *listing)
{
    free(listing->above.rows.items);
    free(listing->below.rows.items);
}

static struct listing listing_of(const struct graph *graph, const char *key, const char *title,
                                 const char *role_below)
{
    struct table *table = view_add_table(graph->view, key, title);
    TABLE_COLUMNS(table, {"entry", "Entry", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"role", "Role", .flags = COLUMN_DATA_ONLY},
                  {"percent", "% Total", COLUMN_PERCENT, COLUMN_LEADING},
                  {"self_percent", "% Self", COLUMN_PERCENT, COLUMN_LEADING},
                  {"percent_of_entry", "% of\nEntry", COLUMN_PERCENT, COLUMN_LEADING},
                  {"label", "Function", .flags = COLUMN_DISPLAY_ONLY | COLUMN_INDENTED},
                  {"module", "Module", .flags = COLUMN_DATA_ONLY},
                  {"function", "Function", .flags = COLUMN_DATA_ONLY},
                  {"cycle", "Cycle", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"recursive", "Recursive", COLUMN_BOOLEAN, COLUMN_DATA_ONLY});
    return (struct listing){graph,
                            table,
                            view_wants_all_rows(graph->view, &graph->view->options->graph_cutoff),
                            {"caller", true},
                            {role_below}};
}

static void add_neighbour(struct listing *listing, struct side *side, uint32_t entry,
                          uint32_t function, uint64_t id, const uint64_t *sums)
{
    ARRAY_PUSH(&side->rows, {entry, function, id, sums[listing->graph->view->cost], sums});
}

static int compare_neighbours(const void *first, const void *second)
{
    const struct neighbour *a = first, *b = second;
    if (a->entry != b->entry)
        return COMPARE(a->entry, b->entry);
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->function, b->function);
}

static struct row *add_function_row(const struct listing *listing, const struct neighbour *of,
                                    const char *role, struct value self, struct value share)
{
    const struct graph *graph = listing->graph;
    uint32_t cycle = of->function == CALL_GRAPH_ROOT ? 0 : graph->cycle_of.items[of->function];
    return VIEW_ROW(graph->view, listing->table, of->id, of->sums, integer_value(of->entry),
                    text_value(role), real_value(view_percent(graph->view, of->sums)), self, share,
                    text_value(graph_label(graph, of->function)),
                    text_value(graph_module(graph, of->function)),
                    text_value(graph_name(graph, of->function)),
                    cycle && cycle != GRAPH_RECURSIVE ? integer_value(cycle) : BLANK_VALUE,
                    integer_value(cycle != 0));
}

static void add_remainder(const struct listing *listing, const struct side *side, size_t count)
{
    struct table *table = listing->table;
    if (!count)
        return;
    *table_add_row(table, nullptr, 0) = (struct row){
        .slot = table->rows.count - 1, .depth = 2, .flags = ROW_FAINT | ROW_DISPLAY_ONLY};
    table_set(table, table->rows.count - 1, table_find_column(table, "label"),
              text_value(document_text(table->document, "(%zu more %ss)", count, side->role)));
}

/* The costliest stand next to the entry's own row. */
static void add_side(const struct listing *listing, struct side *side, uint32_t entry, double whole)
{
    const struct cutoff *cutoff = &listing->graph->view->options->graph_cutoff;
    size_t first = side->next, kept = 0;
    for (; side->next < side->rows.count && side->rows.items[side->next].entry == entry;
         side->next++) {
        double share = 100 * (double)side->rows.items[side->next].cost / whole;
        kept += listing->wants_all || share > cutoff->percent || !kept;
    }
    kept += side->next - first - kept == 1;
    if (side->is_above)
        add_remainder(listing, side, side->next - first - kept);
    for (size_t i = 0; i < kept; i++) {
        const struct neighbour *row =
            &side->rows.items[first + (side->is_above ? kept - 1 - i : i)];
        add_function_row(listing, row, side->role, BLANK_VALUE,
                         percent_value((double)row->cost, whole))
            ->depth = 2;
    }
    if (!side->is_above)
        add_remainder(listing, side, side->next - first - kept);
}

static void sort_sides(struct listing *listing)
{
    ARRAY_SORT(&listing->above.rows, compare_neighbours);
    ARRAY_SORT(&listing->below.rows, compare_neighbours);
}

static void note_cutoff(const struct listing *listing, size_t entries)
{
    const struct cutoff *cutoff = &listing->graph->view->options->graph_cutoff;
    if (entries)
        table_add_note(listing->table, "[%zu more %s left out by %s]", entries,
                       entries == 1 ? "entry" : "entries",
                       cutoff_text(cutoff, listing->table->document));
}

static void add_function_entry(struct listing *listing, uint32_t entry)
{
    const struct graph *graph = listing->graph;
    const struct view *view = graph->view;
    uint32_t row = graph->ranked.items[entry - 1], function = graph->calls.total.keys.items[row];
    const uint64_t *total = sums_at(&graph->calls.total, row),
                   *self = sums_at(&graph->calls.self, row);
    double whole = (double)total[view->cost];
    size_t first = listing->table->rows.count;
    add_side(listing, &listing->above, entry, whole);
    add_function_row(listing, &(struct neighbour){entry, function, function, .sums = total},
                     "function", real_value(view_percent(view, self)),
                     percent_value((double)self[view->cost], whole))
        ->flags = ROW_STRONG;
    add_side(listing, &listing->below, entry, whole);
    listing->table->rows.items[first].flags |= ROW_STARTS_GROUP;
}

void graph_add_call_graph(const struct graph *graph)
{
    AUTO(listing_deinit)
    struct listing listing = listing_of(graph, "call_graph", "Call Graph", "callee");
    size_t entries = listing.wants_all ? graph->ranked.count : graph->shown;
    const struct sums *arcs = &graph->calls.arcs;
    for (size_t i = 0; i < sums_count(arcs); i++) {
        uint64_t arc = arcs->keys.items[i];
        uint32_t caller = arc >> 32, callee = (uint32_t)arc;
        if (graph->index_of.items[callee] <= entries)
            add_neighbour(&listing, &listing.above, graph->index_of.items[callee], caller, arc,
                          sums_at(arcs, i));
        if (caller != CALL_GRAPH_ROOT && graph->index_of.items[caller] <= entries)
            add_neighbour(&listing, &listing.below, graph->index_of.items[caller], callee, arc,
                          sums_at(arcs, i));
    }
    sort_sides(&listing);
    for (uint32_t entry = 1; entry <= entries; entry++)
        add_function_entry(&listing, entry);
    note_cutoff(&listing, graph->ranked.count - entries);
    view_extend(graph->view, listing.table);
}

static bool is_cycle_shown(const struct listing *listing, uint32_t cycle)
{
    const struct view *view = listing->graph->view;
    return listing->wants_all || view_percent(view, sums_find(&listing->graph->cycles, cycle)) >
                                     view->options->graph_cutoff.percent;
}

static void add_cycle_entry(struct listing *listing, uint32_t cycle)
{
    const struct view *view = listing->graph->view;
    const uint64_t *total = sums_find(&listing->graph->cycles, cycle);
    const struct side *below = &listing->below;
    double whole = (double)total[view->cost], self = 0;
    size_t first = listing->table->rows.count, members = 0;
    for (size_t i = below->next; i < below->rows.count && below->rows.items[i].entry == cycle;
         i++, members++)
        self += (double)below->rows.items[i].cost;
    add_side(listing, &listing->above, cycle, whole);
    VIEW_ROW(view, listing->table, cycle, total, integer_value(cycle), text_value("cycle"),
             real_value(view_percent(view, total)), percent_value(self, view->whole),
             percent_value(self, whole),
             text_value(document_text(view->document, "<cycle %u as a whole: %zu functions>", cycle,
                                      members)),
             BLANK_VALUE, BLANK_VALUE, integer_value(cycle), integer_value(true))
        ->flags = ROW_STRONG;
    add_side(listing, &listing->below, cycle, whole);
    listing->table->rows.items[first].flags |= ROW_STARTS_GROUP;
}

void graph_add_cycles(const struct graph *graph)
{
    AUTO(listing_deinit)
    struct listing listing = listing_of(
        graph, "cycles", "Cycles: outside callers above, members' own cost below", "member");
    const struct sums *callers = &graph->cycle_callers, *self = &graph->calls.self;
    for (size_t i = 0; i < sums_count(callers); i++) {
        uint32_t caller = callers->keys.items[i] >> 32, cycle = (uint32_t)callers->keys.items[i];
        if (is_cycle_shown(&listing, cycle))
            add_neighbour(&listing, &listing.above, cycle, caller, caller, sums_at(callers, i));
    }
    for (size_t i = 0; i < sums_count(self); i++) {
        uint32_t function = self->keys.items[i], cycle = graph->cycle_of.items[function];
        if (cycle && cycle != GRAPH_RECURSIVE && is_cycle_shown(&listing, cycle))
            add_neighbour(&listing, &listing.below, cycle, function, function, sums_at(self, i));
    }
    sort_sides(&listing);
    size_t left_out = 0;
    for (uint32_t cycle = 1; cycle <= sums_count(&graph->cycles); cycle++) {
        if (is_cycle_shown(&listing, cycle))
            add_cycle_entry(&listing, cycle);
        else
            left_out++;
    }
    note_cutoff(&listing, left_out);
    listing.table->data_only = !listing.table->rows.count;
}
