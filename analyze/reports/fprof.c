#include "analyze/reports/flat.h"

static struct error *build(struct analysis *analysis, UNUSED void *state, struct document *document)
{
    AUTO_ARRAY series_array series = {0};
    TRY(analysis_choose_series(analysis, NULL, &series));
    return view_each_series(analysis, &series, NULL, document, flat_build, NULL);
}

static const struct report fprof_report = {
    .name = "fprof",
    .summary = "Flat profile: CPU time by process, thread, module, function and line",
    .examples = "  calrep fprof run.clt\n"
                "  calrep fprof --thread all --percent-sample=threads run.clt\n"
                "  calrep fprof --time 2-5 --focus '^parse_' --format json run.clt\n",
    .flags = REPORT_FLAT,
    .build = build,
};
REGISTER(reports, fprof_report);
