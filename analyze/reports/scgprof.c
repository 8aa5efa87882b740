#include "analyze/reports/graph.h"

static struct error *build(struct analysis *analysis, void *, struct document *document)
{
    AUTO_ARRAY series_array series = {};
    TRY(analysis_choose_series(analysis, nullptr, &series));
    return view_each_series(analysis, &series, nullptr, document, graph_build, nullptr);
}

static const struct report scgprof_report = {
    .name = "scgprof",
    .summary = "Call graph, hot paths and call trees, from whole stacks",
    .description = "A callee's cost goes to each caller as the stacks measured it, never by call "
                   "counts. Recursion counts once per sample.",
    .examples = "  calrep scgprof run.clt\n"
                "  calrep scgprof --inlines --sort-by inclusive run.clt\n"
                "  calrep scgprof --focus '^malloc$' --table bottom_up run.clt\n",
    .flags = REPORT_GRAPH,
    .build = build,
};
REGISTER(reports, scgprof_report);
