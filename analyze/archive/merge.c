#include "analyze/archive/trace_copy.h"
#include "analyze/command/delivery/progress.h"
#include "analyze/command/report.h"

static struct error *add_all(struct trace_copy *copy, const text_array *paths)
{
    AUTO(progress_end) struct progress progress = progress_start("merging", paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        TRY(trace_copy_add(copy, paths->items[i]));
        progress_show(&progress, i + 1);
    }
    return nullptr;
}

static struct error *build(struct analysis *analysis, void *, struct document *)
{
    if (!analysis->options->output || !analysis->arguments.count)
        return error_new(ERROR_USAGE, "merge needs traces, and a file for the result; write "
                                      "`calrep merge -o all.clt TRACE...`");
    AUTO(trace_tables_deinit) struct trace_tables tables;
    trace_tables_init(&tables);
    AUTO(trace_copy_deinit) struct trace_copy copy;
    TRY(trace_copy_open(&copy, analysis->options->output, &tables, analysis->warnings));
    TRY(add_all(&copy, &analysis->arguments));
    return trace_copy_commit(&copy);
}

static const struct report merge_report = {
    .name = "merge",
    .summary = "Writes one trace that holds all of several",
    .description = "Every run, sample and record is kept, and what the traces share is stored "
                   "once. The output may be one of the inputs; it is replaced only once the new "
                   "trace is whole.",
    .examples = "  calrep merge -o fleet.clt hosts/*.clt\n",
    .arguments = "-o OUTPUT TRACE...",
    .flags = REPORT_NO_TRACES | REPORT_WRITES_TRACE,
    .build = build,
};
REGISTER(reports, merge_report);
