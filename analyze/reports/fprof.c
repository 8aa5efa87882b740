#include "analyze/reports/flat.h"

static struct error *build(struct analysis *analysis, void *, struct document *document)
{
    AUTO_ARRAY series_array series = {};
    TRY(analysis_choose_series(analysis, nullptr, &series));
    return view_each_series(analysis, &series, nullptr, document, flat_build, nullptr);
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
