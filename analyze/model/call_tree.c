#include "analyze/model/call_tree.h"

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
        node.next_sibling = nodes->items[first].next_sibling;
        *known = nodes->items[first].next_sibling = added;
    }
    ARRAY_PUSH(nodes, node);
    return added;
}

static uint32_t node_of(struct builder *builder, uint32_t stack)
{
    const struct trace_stack *stacks = builder->profile->tables.stacks.items;
    uint32_t *known = builder->profile->node_of_stack.items; /* node + 1 */
    size_t first_new = builder->visited.count;
    for (; stack && !known[stack]; stack = stacks[stack].caller)
        ARRAY_PUSH(&builder->visited, stack);
    uint32_t node = stack ? known[stack] - 1 : 0;
    for (size_t at = builder->visited.count; at-- > first_new;) {
        stack = builder->visited.items[at];
        const uint32_t *functions;
        size_t count = profile_frame_functions(builder->profile, stacks[stack].frame,
                                               builder->flags & CALL_TREE_INLINES, &functions);
        for (size_t i = 0; i < count; i++)
            node = child_of(builder, node, functions[i],
                            i && builder->flags == CALL_TREE_INLINES_APART);
        known[stack] = node + 1;
    }
    return node ? node : child_of(builder, 0, 0, false);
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
    for (size_t cell = 0; cell < series_cell_count(series); cell++)
        ARRAY_PUSH(&tree->cell_nodes, node_of(&builder, series_cell_stack(series, cell)));
    ARRAY_EACH (stack, &builder.visited)
        profile->node_of_stack.items[*stack] = 0;
    free(builder.visited.items);
    map_deinit(&builder.later_children);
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

void call_tree_sort(struct call_tree *tree, int sum)
{
    AUTO_ARRAY u32_array children = {0};
    struct call_node *nodes = tree->nodes.items;
    for (size_t parent = 0; parent < tree->nodes.count; parent++) {
        children.count = 0;
        for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling)
            ARRAY_PUSH(&children, child);
        if (children.count < 2)
            continue;
        qsort_r(children.items, children.count, sizeof(uint32_t), compare_nodes,
                &(struct order){tree, sum});
        uint32_t *link = &nodes[parent].first_child;
        ARRAY_EACH (child, &children) {
            *link = *child;
            link = &nodes[*child].next_sibling;
        }
        *link = 0;
    }
}
