#include "analyze/command/report.h"
#include "analyze/export/flame/svg.h"
#include "analyze/export/folded.h"
#include "analyze/export/perf_script.h"
#include "analyze/export/pprof.h"
#include "analyze/waits/parts.h"
#include "common/text/parse.h"
#include "common/text/text.h"

enum {
    KEY_COUNT = 0x100
};

struct export {
    int counts_weight;
    series_array series;
    script_sample_array samples;
    struct wall_parts wall_parts;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct export *export = state->input;
    if (key != KEY_COUNT)
        return ARGP_ERR_UNKNOWN;
    return report_option(parse_choice("--count", text,
                                      (const char *const[]){"samples", "weight", nullptr},
                                      &export->counts_weight));
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    struct export *export = state;
    wall_parts_take_batch(&export->wall_parts, analysis, batch);
    if (text_equal(analysis->options->format, "perf-script"))
        perf_script_take(&export->samples, analysis->profile, batch);
    return nullptr;
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct export *export = state;
    const char *format = analysis->options->format;
    TRY(analysis_choose_series(analysis, nullptr, &export->series));
    const struct series *first = export->series.items[0];
    if (text_equal(format, "perf-script") && !first->is_of_stream)
        return error_new(ERROR_USAGE,
                         "--event: %s has no single samples for perf-script to list; "
                         "use folded, pprof or svg",
                         first->is.name);
    if (export->series.count > 1 && !text_equal(format, "pprof"))
        warnings_add(analysis->warnings,
                     "%s holds one event, and this is %s; choose another, such "
                     "as %s, with --event",
                     format, first->is.event, export->series.items[1]->is.event);
    json_int_t lost = json_integer_value(json_object_get(document_run(document), "lost"));
    if (lost)
        warnings_add(analysis->warnings,
                     "%s samples were lost in recording; `calrep show` has more", GROUPED(lost));
    return nullptr;
}

static void init_tree(struct call_tree *tree, const struct analysis *analysis,
                      const struct export *export)
{
    call_tree_init(tree, export->series.items[0],
                   CALL_TREE_BY_NAME |
                       (analysis->options->profile.inlines ? CALL_TREE_INLINES : 0));
}

static struct error *write_folded(struct analysis *analysis, void *state, const struct document *,
                                  FILE *out)
{
    const struct export *export = state;
    AUTO(call_tree_deinit) struct call_tree tree;
    init_tree(&tree, analysis, export);
    folded_write(&tree, export->counts_weight ? tree.series->is.cost : SUM_SAMPLES, out);
    return nullptr;
}

static struct error *write_svg(struct analysis *analysis, void *state, const struct document *,
                               FILE *out)
{
    const char *program = profile_fact(analysis->profile, 0, FACT_PROGRAM);
    AUTO(call_tree_deinit) struct call_tree tree;
    init_tree(&tree, analysis, state);
    svg_write(&tree, program ? program : analysis->arguments.items[0], out);
    return nullptr;
}

static struct error *write_pprof(struct analysis *analysis, void *state,
                                 const struct document *document, FILE *out)
{
    pprof_write(&((struct export *)state)->series, document, analysis->options->profile.inlines,
                out);
    return nullptr;
}

static struct error *write_script(struct analysis *analysis, void *state, const struct document *,
                                  FILE *out)
{
    struct export *export = state;
    perf_script_write(&export->samples, export->series.items[0], analysis->options->profile.inlines,
                      out);
    return nullptr;
}

static void deinit(void *state)
{
    struct export *export = state;
    free(export->series.items);
    free(export->samples.items);
}

static const struct argp_option options[] = {
    {"count", KEY_COUNT, "WHAT", 0,
     "A folded stack's number: samples (the default), or weight: nanoseconds or events"},
    {},
};

static const struct report_format formats[] = {
    {"folded", "folded", false, write_folded, true},
    {"pprof", "pb.gz", true, write_pprof, true},
    {"perf-script", "perf", false, write_script, true},
    {"svg", "svg", false, write_svg, true},
    {},
};

static const struct report export_report = {
    .name = "export",
    .summary = "Stacks for other tools, or an SVG flame graph",
    .description = "Inlined functions are frames of their own, unless --no-inlines is given. With "
                   "--thread, pprof's samples are labelled by process and thread.",
    .examples = "  calrep export -o flame.svg run.clt\n"
                "  calrep export --format pprof -o cpu.pb.gz run.clt\n"
                "  calrep export --format perf-script -o run.perf run.clt\n"
                "  calrep export --format folded --thread 'worker*' run.clt\n",
    .flags = REPORT_OWN_FORMATS | REPORT_INLINES,
    .argp = &(const struct argp){options, parse_option},
    .state_size = sizeof(struct export),
    .formats = formats,
    .batch = take_batch,
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, export_report);
