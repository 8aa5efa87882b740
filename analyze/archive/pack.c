#include "analyze/archive/packer.h"
#include "analyze/archive/trace_copy.h"
#include "analyze/command/report.h"
#include "common/text/text.h"

struct pack_options {
    bool with_source, is_strict;
};

static struct error *take_batch(void *packer, const struct trace_batch *batch)
{
    packer_take_batch(packer, batch);
    return nullptr;
}

static struct error *read_ahead(struct packer *packer, const char *path)
{
    struct stat status;
    if (text_equal(path, "-") || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return error_new(ERROR_USAGE,
                         "pack reads a trace twice, so %s cannot be a pipe; save it to a file",
                         path);
    return trace_read(path, packer->tables, &(struct trace_visitor){take_batch, .context = packer},
                      packer->warnings, &(struct trace_health){});
}

/* Warns of the gaps, and counts those of programs and libraries. */
static size_t count_gaps(const struct packer *packer)
{
    AUTO(name_array_free) name_array notes = symbolizer_gaps(packer->symbolizer);
    ARRAY_EACH (note, &notes)
        warnings_add(packer->warnings, "%s", *note);
    size_t gaps = 0;
    for (uint32_t module = 1; module < packer->tables->modules.count; module++) {
        AUTO_FREE char *gap = symbolizer_module_gap(packer->symbolizer, module);
        gaps += gap && packer->tables->modules.items[module].kind <= TRACE_MODULE_UNREAD;
    }
    if (packer->missing_source)
        warnings_add(packer->warnings,
                     "the text of some source files is not at hand, such as %s; give their folder "
                     "with --source-path-map",
                     trace_string(packer->tables, packer->missing_source));
    return gaps + (packer->missing_source != 0);
}

static void destroy_symbolizer(struct symbolizer **symbolizer)
{
    symbolizer_destroy(*symbolizer);
}

/* The new rows go first, so that filters find them while the samples are being read. */
static struct error *pack(const struct analysis *analysis, const struct pack_options *options,
                          const char *const *inputs, size_t count, const char *output)
{
    AUTO(trace_tables_deinit) struct trace_tables tables;
    trace_tables_init(&tables);
    AUTO(destroy_symbolizer)
    struct symbolizer *symbolizer =
        symbolizer_create(&tables, &analysis->options->profile.symbols, analysis->warnings);
    AUTO(packer_deinit)
    struct packer packer = {&tables, symbolizer, analysis->warnings, options->with_source};
    for (size_t i = 0; i < count; i++)
        TRY(read_ahead(&packer, inputs[i]));
    AUTO(trace_copy_deinit) struct trace_copy copy;
    TRY(trace_copy_open(&copy, output, &tables, analysis->warnings));
    packer_write(&packer, copy.writer);
    if (count_gaps(&packer) && options->is_strict)
        return error_new(ERROR_MISSING,
                         "--strict: %s was not written, since files are missing; supply those "
                         "named above, or leave out --strict",
                         output);
    TRY(trace_writer_flush(copy.writer));
    for (size_t i = 0; i < count; i++)
        TRY(trace_copy_add(&copy, inputs[i]));
    return trace_copy_commit(&copy);
}

static struct error *build(struct analysis *analysis, void *state, struct document *)
{
    const text_array *traces = &analysis->arguments;
    if (analysis->options->output)
        return pack(analysis, state, traces->items, traces->count, analysis->options->output);
    ARRAY_EACH (trace, traces)
        TRY(pack(analysis, state, trace, 1, *trace));
    return nullptr;
}

enum {
    KEY_SOURCE = FIRST_LONG_KEY,
    KEY_STRICT,
};

static const struct argp_option option_list[] = {
    {"source", KEY_SOURCE, nullptr, 0,
     "Also add the source files and the instructions of the functions that have samples"},
    {"strict", KEY_STRICT, nullptr, 0,
     "Fail, and change nothing, if a program or library lacks a file"},
    {},
};

static error_t parse_option(int key, [[maybe_unused]] char *argument, struct argp_state *state)
{
    struct pack_options *options = state->input;
    if (key != KEY_SOURCE && key != KEY_STRICT)
        return ARGP_ERR_UNKNOWN;
    *(key == KEY_SOURCE ? &options->with_source : &options->is_strict) = true;
    return 0;
}

static const struct report pack_report = {
    .name = "pack",
    .summary = "Adds lines and inlined frames to a trace, so that it outlives the debug files",
    .description = "Each trace is replaced, once its new form is whole. With -o the traces stay as "
                   "they are, and are packed into one.",
    .examples = "  calrep pack --strict --module-search-path build/debug release.clt\n"
                "  calrep pack --source -o for-review.clt run.clt\n",
    .flags = REPORT_LOADS_ITSELF | REPORT_UNFILTERED | REPORT_WRITES_TRACE,
    .argp = &(const struct argp){option_list, parse_option},
    .state_size = sizeof(struct pack_options),
    .build = build,
};
REGISTER(reports, pack_report);
