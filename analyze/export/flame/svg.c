#include "analyze/export/flame/svg.h"

#include "analyze/export/flame/flame.h"
#include "analyze/table/render.h"
#include "common/text/text.h"

enum {
    GREY = 0xd4d4d4,
    PROGRAM_ORANGE = 0xf5a050,
    LIBRARY_YELLOW = 0xebd060,
    KERNEL_BLUE = 0x88b8e8,
    JIT_GREEN = 0x88d088,
};

/* A function has one shade wherever it stands, and neighbours differ. */
static uint32_t colour_of(const struct profile *profile, uint32_t number)
{
    const struct profile_function *function = profile_function(profile, number);
    const struct profile_module *module = profile_module(profile, function->module);
    uint32_t kind = profile->tables.modules.items[module->trace_module].kind;
    if (!number || function->is_truncation)
        return GREY;
    uint32_t base = kind == TRACE_MODULE_KERNEL                                ? KERNEL_BLUE
                    : kind == TRACE_MODULE_ANONYMOUS                           ? JIT_GREEN
                    : kind == TRACE_MODULE_VDSO || strstr(module->name, ".so") ? LIBRARY_YELLOW
                                                                               : PROGRAM_ORANGE;
    uint32_t shade = hash_bytes(function->name, strlen(function->name)) % 16;
    return base + shade * (kind == TRACE_MODULE_KERNEL ? 0x030201 : 0x000203);
}

static char *amount_of(const struct series *series, const uint64_t *sums)
{
    if (text_equal(series->is.unit, TRACE_UNIT_NANOSECONDS))
        return text_format("%.3f s in %s samples", (double)sums[series->is.cost] / 1e9,
                           GROUPED(sums[SUM_SAMPLES]));
    return text_format("%s events in %s samples", GROUPED(sums[series->is.cost]),
                       GROUPED(sums[SUM_SAMPLES]));
}

static void add_box(struct flame *flame, const struct call_tree *tree, uint32_t at)
{
    const struct series *series = tree->series;
    const struct call_node *node = &tree->nodes.items[at];
    double whole = (double)MAX(series->total[series->is.cost], 1);
    double size = (double)call_tree_total(tree, at)[series->is.cost];
    AUTO_FREE char *amount = amount_of(series, call_tree_total(tree, at));
    AUTO_FREE char *detail = text_format(
        "%.2f%% (self %.2f%%), %s%s%s", 100 * size / whole,
        100 * (double)call_tree_self(tree, at, series->is.cost) / whole, amount, at ? ", in " : "",
        at ? profile_function_module(series->profile, node->function)->name : "");
    flame_add(flame,
              (struct flame_box){node->depth, size, colour_of(series->profile, node->function),
                                 at ? call_tree_name(tree, at) : "all", detail});
}

void svg_write(const struct call_tree *tree, const char *title, FILE *out)
{
    const struct series *series = tree->series;
    AUTO_FREE char *amount = amount_of(series, series->total);
    AUTO_FREE char *subtitle = text_format(
        "%s: %s. Orange is a program, yellow a library, blue the kernel, green generated code.",
        series->is.event, amount);
    AUTO(flame_deinit) struct flame flame = {title, subtitle};
    add_box(&flame, tree, 0);
    for (uint32_t at = 1; at < tree->nodes.count;) {
        if (flame_is_visible(&flame, (double)call_tree_total(tree, at)[series->is.cost]))
            add_box(&flame, tree, at++);
        else
            at = tree->nodes.items[at].end;
    }
    flame_write(&flame, out);
}
