#include "analyze/compare/show/flame_diff.h"

#include "analyze/export/flame/flame.h"
#include "common/text/text.h"

#include <math.h>

struct branch {
    double size; /* the larger side's cost in each node, so that what is gone has a box too */
    double real; /* the net change of the functions and paths that really changed */
};

struct pending {
    uint32_t node, depth;
    const char *name;
};

static struct branch *measure_branches(const struct matching *matching,
                                       const struct compared_event *event)
{
    struct branch *branches = NEW_N(struct branch, matching->nodes.count);
    for (size_t node = matching->nodes.count - 1; node; node--) {
        const struct matched_node *at = &matching->nodes.items[node];
        const struct change *own = compared_node(event, node);
        branches[node].size += MAX(own->cost[BASE], own->cost[NEW]);
        if (change_is_real(own) || change_is_real(&event->changes[BY_FUNCTION].items[at->function]))
            branches[node].real += change_amount(own);
        branches[at->parent].size += branches[node].size;
        branches[at->parent].real += branches[node].real;
    }
    return branches;
}

static uint32_t colour_of(struct branch branch)
{
    double strength = sqrt(MIN(1, 2 * fabs(branch.real) / branch.size));
    if (!(strength > 0.1))
        return 0xdddddd;
    uint32_t pale = (uint32_t)(225 - 125 * strength), middle = (uint32_t)(225 - 65 * strength);
    return branch.real > 0 ? 0xff0000 | pale << 8 | pale : pale << 16 | middle << 8 | 0xff;
}

static int compare_names_falling(const void *a, const void *b)
{
    return strcmp(((const struct pending *)b)->name, ((const struct pending *)a)->name);
}

void flame_diff_write(const struct matching *matching, const struct compared_event *event,
                      const char *title, FILE *out)
{
    AUTO(document_deinit) struct document texts = {};
    const char *unit = basis_unit(&event->basis, basis_series_unit(event->series), &texts);
    AUTO(flame_deinit)
    struct flame flame = {
        title, document_text(&texts, "%s of %s. Red grew, blue shrank, grey is within noise.", unit,
                             event->series->is.event)};
    AUTO_FREE struct branch *branches = measure_branches(matching, event);
    AUTO_FREE double (*costs)[SIDES] = compared_inclusive_costs(matching, event);
    AUTO_ARRAY ARRAY(struct pending) pending = {};
    ARRAY_PUSH(&pending, {0, 0, "all"});
    while (pending.count) {
        struct pending box = pending.items[--pending.count];
        const double *cost = costs[box.node];
        AUTO_FREE char *detail = text_format("%.4g to %.4g %s (%+.4g)", cost[BASE], cost[NEW], unit,
                                             cost[NEW] - cost[BASE]);
        flame_add(&flame, (struct flame_box){box.depth, branches[box.node].size,
                                             colour_of(branches[box.node]), box.name, detail});
        size_t first = pending.count;
        for (uint32_t child = matching->nodes.items[box.node].first_child; child;
             child = matching->nodes.items[child].next_sibling)
            if (branches[child].size && flame_is_visible(&flame, branches[child].size))
                ARRAY_PUSH(&pending,
                           {child, box.depth + 1, matching_function_at(matching, child)->name});
        qsort(pending.items + first, pending.count - first, sizeof *pending.items,
              compare_names_falling);
    }
    flame_write(&flame, out);
}
