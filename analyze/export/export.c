#include "analyze/command/report.h"
#include "analyze/export/folded.h"

static struct error *write_folded(struct analysis *analysis, UNUSED void *state,
                                  UNUSED const struct document *document, FILE *out)
{
    AUTO_ARRAY series_array series = {0};
    TRY(analysis_choose_series(analysis, NULL, &series));
    AUTO(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, series.items[0],
                   CALL_TREE_BY_NAME |
                       (analysis->options->profile.inlines ? CALL_TREE_INLINES : 0));
    folded_write(&tree, SUM_SAMPLES, out);
    return NULL;
}

static const struct report export_report = {
    .name = "export",
    .summary = "Stacks for other tools",
    .flags = REPORT_OWN_FORMATS | REPORT_INLINES,
    .formats = (const struct report_format[]){{"folded", "folded", false, write_folded}, {0}},
};
REGISTER(reports, export_report);
