/*
 * scgprof's tables, for any series. A view's extension sees these, with these ids of rows:
 *   "functions"   the function
 *   "call_graph"  the function in an entry's own row, which is ROW_STRONG; in the rows of its
 *                 callers and callees, map_pair(caller, callee). The root is CALL_GRAPH_ROOT
 *   "call_paths"  a cell of the series that has this path
 */
#pragma once

#include "analyze/model/calls/call_graph.h"
#include "analyze/reports/flat.h"

/* A view_builder: all of scgprof, with the parts that the options ask for. */
[[nodiscard]] struct error *graph_build(const struct view *view, void *unused);

/* For a report that wants only some of the tables, or the graph itself. */
struct graph {
    const struct view *view;
    struct call_tree tree;
    struct call_graph calls;
    u32_array ranked;                  /* rows of calls.total, by falling inclusive cost */
    u32_array index_of;                /* by function: its place in `ranked`, from 1 */
    size_t shown;                      /* how many of `ranked` pass the cutoff */
    u32_array cycle_of;                /* by function: its cycle from 1, GRAPH_RECURSIVE, or 0 */
    struct sums cycles, cycle_callers; /* by cycle, and by map_pair(caller, cycle) */
    const char **labels;               /* by function, once asked for */
};

/* Of a function that calls itself, and is in no longer cycle. */
constexpr uint32_t GRAPH_RECURSIVE = UINT32_MAX;

void graph_init(struct graph *graph, const struct view *view);
void graph_deinit(struct graph *graph);
[[nodiscard]] struct error *graph_add_report(const struct graph *graph); /* as graph_build does */
void graph_add_routes(const struct graph *graph);                        /* "routes" */
void graph_add_call_paths(const struct graph *graph);                    /* "call_paths" */
void graph_add_call_graph(const struct graph *graph);                    /* "call_graph" */
void graph_add_cycles(const struct graph *graph);                        /* "cycles" */
void graph_add_trees(const struct graph *graph); /* "top_down" and "bottom_up" */
void graph_add_index(const struct graph *graph); /* "function_index" */

/* Fills cycle_of, cycles and cycle_callers. */
void graph_find_cycles(struct graph *graph);
/* Each also takes CALL_GRAPH_ROOT. A label is the name with its cycle and index. */
const char *graph_name(const struct graph *graph, uint32_t function);
const char *graph_module(const struct graph *graph, uint32_t function);
const char *graph_label(const struct graph *graph, uint32_t function);
