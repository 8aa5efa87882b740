/* Two sides' samples, matched by name and judged: what diff's tables and graphs are made from. */
#pragma once

#include "analyze/compare/basis.h"
#include "analyze/compare/gather/matching.h"
#include "analyze/compare/judge/drift.h"

/* Items are numbered as the matching's, but for call paths. Item 0 has no cost. */
enum breakdown {
    BY_FUNCTION, /* its own cost */
    BY_INCLUSIVE,
    BY_MODULE,
    BY_THREAD,
    BY_PATH, /* the cost in a node's function itself */
    BREAKDOWNS,
};

struct compared_event {
    const struct series *series;
    struct basis basis;
    struct conditions conditions;
    struct machine_spread machine;
    double shared_factor; /* by which most functions moved together */
    struct change total;
    change_array changes[BREAKDOWNS];
    u32_array path_nodes, path_of_node;
};

struct comparison_options {
    struct basis_options basis;
    bool shows_all;
    double chance;        /* of any false alarm in the whole report */
    double machine_noise; /* in place of the event's own, unless negative */
};

struct comparison {
    struct comparison_options options;
    struct runs runs;
    uint32_t base_traces; /* the profile's first traces; the rest are the new side's */
    bool is_interleaved;  /* the sides took turns in time */
    struct matching matching;
    ARRAY(struct compared_event) events;
};

/* Once the runs are read and their pieces settled: its events are those of the wanted ones that
 * both sides have. */
void comparison_match(struct comparison *comparison, const series_array *wanted);
/* `chance` is that of a false alarm in one event's tables. */
[[nodiscard]] struct error *comparison_judge(struct comparison *comparison, double chance);
bool comparison_has_on_both_sides(const struct comparison *comparison, const struct series *series);
void comparison_deinit(struct comparison *comparison);

static inline enum side comparison_side(const struct comparison *comparison,
                                        const struct compared_run *run)
{
    return run->trace < comparison->base_traces ? BASE : NEW;
}

/* A node's own cost on both sides. */
static inline const struct change *compared_node(const struct compared_event *event, uint32_t node)
{
    uint32_t path = node < event->path_of_node.count ? event->path_of_node.items[node] : 0;
    return &event->changes[BY_PATH].items[path];
}

/* By node, with its callees'. The caller frees them. */
double (*compared_inclusive_costs(const struct matching *matching,
                                  const struct compared_event *event))[SIDES];
