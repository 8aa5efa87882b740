#include "analyze/model/calls/call_tree.h"

enum {
    BLOCK_STACKS = 128
};

/* In the profile's node_of_stack: the stack is needed, and has no node yet. */
#define LISTED UINT32_MAX

struct builder {
    struct call_tree *tree;
    struct profile *profile;
    unsigned flags;
    struct map later_children; /* by parent and function; most nodes have only a first child */
    u32_array visited;         /* stacks, to clear the profile's node_of_stack afterwards */
};

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t function,
                         bool is_inlined)
{
    __auto_type nodes = &builder->tree->nodes;
    if (builder->flags & CALL_TREE_BY_NAME)
        function = profile_function(builder->profile, function)->namesake;
    uint32_t first = nodes->items[parent].first_child, added = nodes->count;
    struct call_node node = {parent, function, .depth = nodes->items[parent].depth + 1, is_inlined};
    if (!first) {
        nodes->items[parent].first_child = added;
    } else if (nodes->items[first].function == function &&
               nodes->items[first].is_inlined == is_inlined) {
        return first;
    } else {
        uint32_t *known =
            map_entry(&builder->later_children, map_pair(parent, function << 1 | is_inlined));
        if (*known)
            return *known;
        *known = added;
    }
    ARRAY_PUSH(nodes, node);
    return added;
}

/* Lists the stacks that the cells need, each after its caller. */
static void list_stacks(struct builder *builder)
{
    const struct series *series = builder->tree->series;
    const struct trace_stack *stacks = builder->profile->tables.stacks.items;
    uint32_t *known = builder->profile->node_of_stack.items;
    u32_array *list = &builder->visited;
    for (size_t cell = 0; cell < series_cell_count(series); cell++) {
        size_t first = list->count;
        uint32_t stack = series_cell_stack(series, cell);
        for (; stack && !known[stack]; stack = stacks[stack].caller) {
            known[stack] = LISTED;
            ARRAY_PUSH(list, stack);
        }
        for (size_t last = list->count; first + 1 < last; first++) {
            stack = list->items[first];
            list->items[first] = list->items[--last];
            list->items[last] = stack;
        }
    }
}

/* In a large tree each new branch starts with misses of the cache. A block's can overlap. */
static void add_block(struct builder *builder, const uint32_t *list, size_t count)
{
    struct profile *profile = builder->profile;
    uint32_t *known = profile->node_of_stack.items;
    uint32_t parents[BLOCK_STACKS];
    for (size_t i = 0; i < count; i++) {
        struct trace_stack stack = profile->tables.stacks.items[list[i]];
        parents[i] = known[stack.caller];
        function_index_prefetch(profile, stack.frame);
    }
    for (size_t i = 0; i < count; i++) {
        if (parents[i] == LISTED)
            continue;
        uint32_t function =
            profile_frame_function(profile, profile->tables.stacks.items[list[i]].frame);
        __builtin_prefetch(&builder->tree->nodes.items[parents[i]]);
        map_prefetch(&builder->later_children, map_pair(parents[i], function << 1));
    }
    for (size_t at = 0; at < count; at++) {
        struct trace_stack stack = profile->tables.stacks.items[list[at]];
        uint32_t node = known[stack.caller];
        const uint32_t *functions;
        size_t depth = profile_frame_functions(profile, stack.frame,
                                               builder->flags & CALL_TREE_INLINES, &functions);
        for (size_t i = 0; i < depth; i++)
            node = child_of(builder, node, functions[i],
                            i && builder->flags == CALL_TREE_INLINES_APART);
        known[list[at]] = node;
    }
}

static void add_nodes(struct builder *builder)
{
    struct call_tree *tree = builder->tree;
    const u32_array *list = &builder->visited;
    list_stacks(builder);
    for (size_t first = 0; first < list->count; first += BLOCK_STACKS)
        add_block(builder, list->items + first, MIN(list->count - first, BLOCK_STACKS));
    for (size_t cell = 0; cell < series_cell_count(tree->series); cell++) {
        uint32_t node =
            builder->profile->node_of_stack.items[series_cell_stack(tree->series, cell)];
        ARRAY_PUSH(&tree->cell_nodes, node ? node : child_of(builder, 0, 0, false));
    }
}

/* Each later walk of the tree then reads memory in order. */
static void put_depth_first(struct call_tree *tree)
{
    const struct call_node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count;
    AUTO_FREE struct span {
        uint32_t place, size, filled;
    } *spans = NEW_N(struct span, count);
    for (size_t at = count - 1; at; at--)
        spans[nodes[at].parent].size += spans[at].size + 1;
    struct call_node *moved = NEW_N(struct call_node, count);
    moved[0].first_child = count > 1;
    for (size_t at = 1; at < count; at++) {
        struct span *parent = &spans[nodes[at].parent];
        uint32_t place = spans[at].place = parent->place + 1 + parent->filled;
        parent->filled += spans[at].size + 1;
        moved[place] = nodes[at];
        moved[place].parent = parent->place;
        moved[place].first_child = spans[at].size ? place + 1 : 0;
        moved[place].next_sibling = parent->filled < parent->size ? place + spans[at].size + 1 : 0;
    }
    ARRAY_EACH (node, &tree->cell_nodes)
        *node = spans[*node].place;
    free(tree->nodes.items);
    tree->nodes.items = moved;
    tree->nodes.capacity = count;
}

static void add_up(struct call_tree *tree)
{
    size_t width = tree->width;
    ARRAY_EXTEND(&tree->self, tree->nodes.count * width);
    for (size_t cell = 0; cell < tree->cell_nodes.count; cell++)
        sums_accumulate(&tree->self.items[tree->cell_nodes.items[cell] * width],
                        series_cell_sums(tree->series, cell), width);
    ARRAY_APPEND(&tree->total, tree->self.items, tree->self.count);
    for (size_t node = tree->nodes.count - 1; node; node--)
        sums_accumulate(&tree->total.items[tree->nodes.items[node].parent * width],
                        call_tree_total(tree, node), width);
}

void call_tree_init(struct call_tree *tree, const struct series *series, unsigned flags)
{
    struct profile *profile = series->profile;
    *tree = (struct call_tree){series, series->is.width};
    struct builder builder = {tree, profile, flags};
    ARRAY_EXTEND(&tree->nodes, 1);
    ARRAY_EXTEND(&profile->node_of_stack, profile->tables.stacks.count);
    map_reserve(&builder.later_children, series_cell_count(series) / 2);
    add_nodes(&builder);
    ARRAY_EACH (stack, &builder.visited)
        profile->node_of_stack.items[*stack] = 0;
    free(builder.visited.items);
    map_deinit(&builder.later_children);
    put_depth_first(tree);
    add_up(tree);
}

void call_tree_deinit(struct call_tree *tree)
{
    free(tree->nodes.items);
    free(tree->self.items);
    free(tree->total.items);
    free(tree->cell_nodes.items);
}

struct order {
    const struct call_tree *tree;
    int sum;
};

static int compare_nodes(const void *first, const void *second, void *context)
{
    const struct order *order = context;
    const struct call_tree *tree = order->tree;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int result = order->sum < 0 ? 0
                                : COMPARE(call_tree_total(tree, b)[order->sum],
                                          call_tree_total(tree, a)[order->sum]);
    if (!result)
        result = strcmp(call_tree_name(tree, a), call_tree_name(tree, b));
    return result ? result : COMPARE(a, b);
}

void call_tree_children(const struct call_tree *tree, uint32_t node, int sum, u32_array *children)
{
    const struct call_node *nodes = tree->nodes.items;
    children->count = 0;
    for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
        ARRAY_PUSH(children, child);
    if (children->count > 1)
        qsort_r(children->items, children->count, sizeof(uint32_t), compare_nodes,
                &(struct order){tree, sum});
}

void call_tree_sort(struct call_tree *tree, int sum)
{
    AUTO_ARRAY u32_array children = {0};
    struct call_node *nodes = tree->nodes.items;
    for (size_t parent = 0; parent < tree->nodes.count; parent++) {
        call_tree_children(tree, parent, sum, &children);
        uint32_t *link = &nodes[parent].first_child;
        ARRAY_EACH (child, &children) {
            *link = *child;
            link = &nodes[*child].next_sibling;
        }
        *link = 0;
    }
}
