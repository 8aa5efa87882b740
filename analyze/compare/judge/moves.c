#include "analyze/compare/judge/moves.h"

#include <math.h>

enum {
    LOOK_AHEAD = 16
};

/* The part of a function's changes that lies below one anchor. */
struct portion {
    uint32_t function, anchor;
    double self, inclusive;
    bool is_on_both_sides; /* if only a little */
};

/*
 * Inlining, outlining and renaming make calls appear or vanish. The cost below such calls is
 * anchored at the nearest caller that both sides reach. It has moved if that caller lost about as
 * much as it gained, and so its inclusive cost holds.
 */
struct moves {
    const struct matching *matching;
    struct compared_event *event;
    double (*below)[SIDES]; /* by node: its inclusive cost */
    uint32_t *anchors;      /* by node: a function, or 0 unless the call is one side's alone */
    double *shifted;        /* by anchor: the net change below such calls */
    struct map portion_of;  /* by function and anchor */
    ARRAY(struct portion) portions;
};

static uint64_t call_of(const struct matching *matching, uint32_t node)
{
    const struct matched_node *nodes = matching->nodes.items;
    return map_pair(nodes[nodes[node].parent].function, nodes[node].function);
}

static double change_below(const struct moves *moves, uint32_t node)
{
    return moves->below[node][NEW] - moves->event->conditions.drift * moves->below[node][BASE];
}

static void add_portion(struct moves *moves, uint32_t node, bool is_on_both_sides)
{
    uint32_t function = moves->matching->nodes.items[node].function, anchor = moves->anchors[node];
    struct portion *portion = MAP_ITEM(&moves->portion_of, map_pair(function, anchor),
                                       &moves->portions, {function, anchor});
    portion->self += compared_node(moves->event, node)->own;
    portion->inclusive += change_below(moves, node);
    portion->is_on_both_sides |= is_on_both_sides;
}

/* A call counts as one side's even if the other has a little of it, from a second call site. */
static void find_anchors(struct moves *moves)
{
    const double little = 0.2;
    const struct matched_node *nodes = moves->matching->nodes.items;
    size_t count = moves->matching->nodes.count;
    AUTO(map_deinit) struct map first_with_call = {};
    AUTO_FREE uint32_t *firsts = NEW_N(uint32_t, count);
    AUTO_FREE double (*calls)[SIDES] = memory_zeroed(count, sizeof *calls);
    for (uint32_t node = 1; node < count; node++) {
        map_prefetch(&first_with_call, call_of(moves->matching, MIN(node + LOOK_AHEAD, count - 1)));
        uint32_t *first = map_entry(&first_with_call, call_of(moves->matching, node));
        firsts[node] = *first = *first ? *first : node;
        for (enum side side = BASE; side < SIDES; side++)
            calls[*first][side] += moves->below[node][side];
    }
    for (uint32_t node = 1; node < count; node++) {
        const double *call = calls[firsts[node]];
        enum side side = call[NEW] > call[BASE] ? NEW : BASE;
        if (call[!side] >= little * call[side])
            continue;
        uint32_t parent = nodes[node].parent, above = moves->anchors[parent];
        moves->anchors[node] = above ? above : nodes[parent].function;
        if (!above)
            moves->shifted[moves->anchors[node]] += change_below(moves, node);
        if (moves->anchors[node])
            add_portion(moves, node, call[!side]);
    }
}

static bool is_one_sided(const struct change *change)
{
    return !change->cost[BASE] || !change->cost[NEW];
}

/* What a caller that grew has really gained besides is in its inclusive row. */
static bool holds(const struct moves *moves, uint32_t anchor, double amount)
{
    const struct change *whole = &moves->event->changes[BY_INCLUSIVE].items[anchor];
    return whole->verdict == VERDICT_NOISE || whole->own / amount < 0.5;
}

/*
 * How much of a portion's change its anchor made up for. Sampling makes small calls come and go by
 * chance, so this can be negative too: over many anchors, chance then adds up to nothing.
 */
static double made_up_for(const struct moves *moves, const struct portion *portion, double amount)
{
    if (!amount)
        return 0;
    const struct change *changes = moves->event->changes[BY_FUNCTION].items;
    double others = changes[portion->anchor].own, plain = change_amount(&changes[portion->anchor]);
    /* Code that is taken out of most functions makes them look as if the machine were faster. */
    if (is_one_sided(&changes[portion->function]) && (plain - others) / amount < 0)
        others = plain;
    /* A callee that was there before does not take its sibling's place: both have changed. */
    if (!portion->is_on_both_sides)
        others += moves->shifted[portion->anchor] - amount;
    double fraction = fmax(-1, fmin(-others / amount, 1));
    return fraction > 0 && !holds(moves, portion->anchor, amount) ? 0 : fraction * amount;
}

static void mark_if_explained(struct change *change, double explained)
{
    if (change_is_real(change) && explained / change->own >= 0.5)
        change->verdict = VERDICT_MOVED;
}

static void mark_functions(const struct moves *moves)
{
    change_array *self = &moves->event->changes[BY_FUNCTION];
    change_array *inclusive = &moves->event->changes[BY_INCLUSIVE];
    AUTO_FREE struct portion *explained = NEW_N(struct portion, self->count);
    ARRAY_EACH (portion, &moves->portions) {
        explained[portion->function].self += made_up_for(moves, portion, portion->self);
        explained[portion->function].inclusive += made_up_for(moves, portion, portion->inclusive);
    }
    for (uint32_t function = 1; function < self->count; function++) {
        struct change *change = &self->items[function];
        struct change *whole = &inclusive->items[function];
        bool is_anchor = change_is_real(change) && holds(moves, function, change->own);
        mark_if_explained(change, explained[function].self);
        if (change->verdict == VERDICT_MOVED && is_one_sided(change))
            mark_if_explained(whole, whole->own);
        mark_if_explained(whole, explained[function].inclusive);
        if (is_anchor)
            mark_if_explained(change, -moves->shifted[function]);
    }
}

/* A path that came or went, while its last function holds, is the same work by another route. */
static void mark_paths(const struct moves *moves)
{
    struct compared_event *event = moves->event;
    for (size_t path = 1; path < event->path_nodes.count; path++) {
        struct change *change = &event->changes[BY_PATH].items[path];
        uint32_t function = moves->matching->nodes.items[event->path_nodes.items[path]].function;
        const struct change *whole = &event->changes[BY_FUNCTION].items[function];
        if (whole->verdict == VERDICT_MOVED)
            mark_if_explained(change, change->own);
        else if (is_one_sided(change))
            mark_if_explained(change, change->own - whole->own);
    }
}

static bool has_real_change(const struct compared_event *event)
{
    for (enum breakdown by = 0; by < BREAKDOWNS; by++)
        ARRAY_EACH (change, &event->changes[by])
            if (change_is_real(change))
                return true;
    return false;
}

void moves_mark(const struct matching *matching, struct compared_event *event)
{
    if (!has_real_change(event))
        return;
    struct moves moves = {
        matching,
        event,
        compared_inclusive_costs(matching, event),
        NEW_N(uint32_t, matching->nodes.count),
        NEW_N(double, matching->functions.count),
    };
    find_anchors(&moves);
    mark_functions(&moves);
    mark_paths(&moves);
    free(moves.below);
    free(moves.anchors);
    free(moves.shifted);
    free(moves.portions.items);
    map_deinit(&moves.portion_of);
}
