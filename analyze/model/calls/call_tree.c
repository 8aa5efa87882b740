#include "analyze/model/calls/call_tree.h"

#include "analyze/model/calls/call_layout.h"

enum {
    LOOK_AHEAD = 32
};

/* The calls that will be one node: a list in the builder's `members`. */
struct group {
    uint32_t callee, parent, last_member;
    uint32_t members_in_use; /* by itself and the groups before it */
};

struct member {
    uint32_t call, previous;
};

struct builder {
    struct call_tree *tree;
    struct laid_call *calls;      /* once a call is in a node, its `callee` is that node */
    ARRAY(struct group) waiting;  /* the next is last */
    ARRAY(struct member) members; /* number 0 ends a list */
    uint32_t *group_of_callee;    /* may be stale */
};

static uint32_t callee_of(const struct builder *builder, uint32_t call)
{
    uint32_t callee = builder->calls[call].callee;
    if (builder->tree->flags & CALL_TREE_BY_NAME)
        return 2 * profile_function(builder->tree->series->profile, callee / 2)->namesake;
    return builder->tree->flags == CALL_TREE_INLINES_APART ? callee : callee & ~1U;
}

static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t callee)
{
    struct call_node *nodes = tree->nodes.items;
    uint32_t node = tree->nodes.count++;
    nodes[node] =
        (struct call_node){parent, callee / 2, node + 1, nodes[parent].depth + 1, callee % 2};
    return node;
}

/* Its parent's groups are those from `first` on. */
static void join_group(struct builder *builder, size_t first, uint32_t parent, uint32_t call)
{
    uint32_t callee = callee_of(builder, call), *known = &builder->group_of_callee[callee];
    if (*known < first || *known >= builder->waiting.count ||
        builder->waiting.items[*known].callee != callee) {
        *known = builder->waiting.count;
        ARRAY_PUSH(&builder->waiting, {callee, parent});
    }
    struct group *group = &builder->waiting.items[*known];
    ARRAY_PUSH(&builder->members, {call, group->last_member});
    group->last_member = builder->members.count - 1;
}

static int compare_falling_names(const void *a, const void *b, void *profile)
{
    return strcmp(profile_function(profile, ((const struct group *)b)->callee / 2)->name,
                  profile_function(profile, ((const struct group *)a)->callee / 2)->name);
}

/* Gives the listed calls their node, and queues what they call. */
static void merge_calls(struct builder *builder, uint32_t node, uint32_t last_member)
{
    struct laid_call *calls = builder->calls;
    size_t first = builder->waiting.count;
    for (uint32_t at = last_member; at; at = builder->members.items[at].previous) {
        uint32_t call = builder->members.items[at].call;
        calls[call].callee = node;
        for (uint32_t inner = call + 1; inner < calls[call].end; inner = calls[inner].end)
            join_group(builder, first, node, inner);
    }
    size_t count = builder->waiting.count - first;
    for (size_t i = first; i < builder->waiting.count; i++)
        builder->waiting.items[i].members_in_use = builder->members.count;
    if (count > 1 && builder->tree->flags & CALL_TREE_BY_NAME)
        qsort_r(builder->waiting.items + first, count, sizeof(struct group), compare_falling_names,
                builder->tree->series->profile);
}

static void add_group(struct builder *builder, struct group group)
{
    struct laid_call *calls = builder->calls;
    builder->members.count = group.members_in_use;
    uint32_t node = add_node(builder->tree, group.parent, group.callee);
    struct member *last = &builder->members.items[group.last_member];
    /* Most nodes are one call with one callee, and so need no grouping. */
    for (; !last->previous && last->call + 1 < calls[last->call].end &&
           calls[last->call + 1].end == calls[last->call].end;
         last->call++) {
        calls[last->call].callee = node;
        node = add_node(builder->tree, node, callee_of(builder, last->call + 1));
    }
    merge_calls(builder, node, group.last_member);
}

static void add_nodes(struct call_tree *tree, struct call_layout *layout)
{
    struct builder builder = {tree, layout->calls};
    builder.group_of_callee = NEW_N(uint32_t, 2 * profile_function_count(tree->series->profile));
    ARRAY_RESERVE(&tree->nodes, layout->count + 1);
    ARRAY_PUSH(&tree->nodes, {.end = 1});
    ARRAY_EXTEND(&builder.members, 2);
    merge_calls(&builder, 0, 1);
    while (builder.waiting.count)
        add_group(&builder, builder.waiting.items[--builder.waiting.count]);
    free(builder.waiting.items);
    free(builder.members.items);
    free(builder.group_of_callee);
}

/* Samples without a stack get a node of function 0. */
static void find_cell_nodes(struct call_tree *tree, struct call_layout *layout)
{
    uint32_t *cells = tree->cell_nodes = TAKE(layout->cell_calls), stackless = 0;
    for (size_t cell = 0, count = series_cell_count(tree->series); cell < count; cell++) {
        if (cell + LOOK_AHEAD < count)
            __builtin_prefetch(&layout->calls[cells[cell + LOOK_AHEAD]]);
        if (!cells[cell] && !stackless)
            stackless = add_node(tree, 0, 0);
        cells[cell] = cells[cell] ? layout->calls[cells[cell]].callee : stackless;
    }
}

static void add_up(struct call_tree *tree)
{
    size_t width = tree->width;
    struct call_node *nodes = tree->nodes.items;
    uint64_t *totals = tree->totals = NEW_N(uint64_t, tree->nodes.count *width);
    for (size_t cell = 0, count = series_cell_count(tree->series); cell < count; cell++) {
        if (cell + LOOK_AHEAD < count)
            __builtin_prefetch(&totals[tree->cell_nodes[cell + LOOK_AHEAD] * width], 1);
        sums_accumulate(&totals[tree->cell_nodes[cell] * width],
                        series_cell_sums(tree->series, cell), width);
    }
    for (size_t node = tree->nodes.count - 1; node; node--) {
        uint32_t parent = nodes[node].parent;
        nodes[parent].end = MAX(nodes[parent].end, nodes[node].end);
        sums_accumulate(&totals[parent * width], &totals[node * width], width);
    }
}

void call_tree_init(struct call_tree *tree, const struct series *series, unsigned flags)
{
    *tree = (struct call_tree){series, series->is.width, flags};
    struct call_layout layout;
    call_layout_init(&layout, series, flags & CALL_TREE_INLINES);
    add_nodes(tree, &layout);
    find_cell_nodes(tree, &layout);
    call_layout_deinit(&layout);
    add_up(tree);
}

void call_tree_deinit(struct call_tree *tree)
{
    free(tree->nodes.items);
    free(tree->totals);
    free(tree->cell_nodes);
}
