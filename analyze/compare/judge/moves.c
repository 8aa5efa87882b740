#include "analyze/compare/judge/moves.h"

#include <math.h>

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
    double (*below)[SIDES];   /* by node: its inclusive cost */
    uint32_t *anchors;        /* by node: a function, or 0 unless the call is one side's alone */
    double (*shifted)[SIDES]; /* by anchor: the cost below its calls that only this side makes */
    struct map portion_of;    /* by function and anchor */
    ARRAY(struct portion) portions;
};

static uint64_t call_of(const struct matching *matching, uint32_t node)
{
    const struct matched_node *nodes = matching->nodes.items;
    return map_pair(nodes[nodes[node].parent].function, nodes[node].function);
}

static double change_below(const struct moves *moves, uint32_t node)
{
    return moves->below[node][NEW] - moves->below[node][BASE];
}

static void add_portion(struct moves *moves, uint32_t node, bool is_on_both_sides)
{
    uint32_t function = moves->matching->nodes.items[node].function, anchor = moves->anchors[node];
    uint32_t *position = map_entry(&moves->portion_of, map_pair(function, anchor));
    if (!*position) {
        ARRAY_PUSH(&moves->portions, {function, anchor});
        *position = moves->portions.count;
    }
    struct portion *portion = &moves->portions.items[*position - 1];
    portion->self += change_amount(compared_node(moves->event, node));
    portion->inclusive += change_below(moves, node);
    portion->is_on_both_sides |= is_on_both_sides;
}

/* A call counts as one side's even if the other has a little of it, from a second call site. */
static void find_anchors(struct moves *moves)
{
    const double little = 0.2;
    const struct matched_node *nodes = moves->matching->nodes.items;
    size_t count = moves->matching->nodes.count;
    AUTO(map_deinit) struct map first_with_call = {0};
    AUTO_FREE uint32_t *firsts = NEW_N(uint32_t, count);
    AUTO_FREE double(*calls)[SIDES] = memory_zeroed(count, sizeof *calls);
    for (uint32_t node = 1; node < count; node++) {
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
            moves->shifted[moves->anchors[node]][side] += fabs(change_below(moves, node));
        if (moves->anchors[node])
            add_portion(moves, node, call[!side]);
    }
}

enum offset {
    BY_OWN_COST = 1,
    BY_OTHER_CALLS = 2,
};

/* Whether the anchor made up for at least half of this change, and holds as a whole. */
static bool is_made_up_for(const struct moves *moves, uint32_t anchor, double amount,
                           unsigned offsets)
{
    double sign = amount < 0 ? -1 : 1, size = fabs(amount), opposite = 0;
    const struct change *whole = &moves->event->changes[BY_INCLUSIVE].items[anchor];
    if (offsets & BY_OWN_COST)
        opposite += MAX(0, -sign * moves->event->changes[BY_FUNCTION].items[anchor].own);
    if (offsets & BY_OTHER_CALLS)
        opposite += moves->shifted[anchor][amount < 0 ? NEW : BASE];
    /* What a caller that grew has really gained is in its inclusive row. */
    return opposite >= size / 2 &&
           (whole->verdict == VERDICT_NOISE || sign * whole->own < size / 2);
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
        /* A callee that was there before does not take its sibling's place: both have changed. */
        unsigned offsets = BY_OWN_COST | (portion->is_on_both_sides ? 0 : BY_OTHER_CALLS);
        if (is_made_up_for(moves, portion->anchor, portion->self, offsets))
            explained[portion->function].self += portion->self;
        if (is_made_up_for(moves, portion->anchor, portion->inclusive, offsets))
            explained[portion->function].inclusive += portion->inclusive;
    }
    for (uint32_t function = 1; function < self->count; function++) {
        struct change *change = &self->items[function];
        bool is_anchor = is_made_up_for(moves, function, change->own, BY_OTHER_CALLS);
        mark_if_explained(change, is_anchor ? change->own : explained[function].self);
        mark_if_explained(&inclusive->items[function], explained[function].inclusive);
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
        bool is_one_sided = change->verdict == VERDICT_NEW || change->verdict == VERDICT_GONE;
        if (whole->verdict == VERDICT_MOVED)
            mark_if_explained(change, change->own);
        else if (is_one_sided)
            mark_if_explained(change, change->own - whole->own);
    }
}

void moves_mark(const struct matching *matching, struct compared_event *event)
{
    struct moves moves = {
        matching,
        event,
        compared_inclusive_costs(matching, event),
        NEW_N(uint32_t, matching->nodes.count),
        memory_zeroed(matching->functions.count, sizeof *moves.shifted),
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
