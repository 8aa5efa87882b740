/* fprof's tables, for any series. A row's id is the profile's function, module or thread. */
#pragma once

#include "analyze/reports/view.h"

/* A view_builder: all of the below, the details, and the parts that the options ask for. */
[[nodiscard]] struct error *flat_build(const struct view *view, void *unused);

/* "process_tree", "processes" and "threads". People see those that have more than one row. */
void flat_add_tasks(const struct view *view);
/* "modules" */
void flat_add_modules(const struct view *view);
/* "functions", and with --per-module-data "module_functions". */
void flat_add_functions(const struct view *view);

struct call_graph;
/* The same, with each function's inclusive cost, and the functions that have no other. */
void flat_add_inclusive_functions(const struct view *view, const struct call_graph *graph);
/*
 * Before any name is asked for, in a report that is only flat: a module that the summary cuts has
 * no function in it either, so no server is asked about that module.
 */
void flat_spare_cut_modules(struct analysis *analysis);
