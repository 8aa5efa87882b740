/* cgprof's own tables. */
#pragma once

#include "analyze/exact/counts.h"
#include "analyze/model/calls/call_graph.h"
#include "analyze/reports/view.h"

/* "arcs": every caller and callee, sampled or not. */
void arcs_add_calls(const struct view *view, const struct exact_counts *counts);
/* "misleading_counts": where sharing a function's cost by calls, as gprof does, is far off. */
void arcs_add_misleading(const struct view *view, const struct exact_counts *counts,
                         const struct call_graph *graph);
