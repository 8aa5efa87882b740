#include "analyze/command/delivery/deliver.h"

#include "analyze/command/command_line.h"
#include "analyze/command/delivery/output.h"
#include "analyze/command/delivery/progress.h"
#include "common/text/parse.h"
#include "common/text/text.h"

#include <sys/ioctl.h>

static const struct report_format *own_format(const struct report *report, const char *name)
{
    for (const struct report_format *format = report->formats; format && format->name; format++)
        if (text_equal(format->name, name))
            return format;
    return NULL;
}

static bool is_to_terminal(const struct report_options *options)
{
    return (!options->output || text_equal(options->output, "-")) && isatty(STDOUT_FILENO);
}

static bool has_extension(const char *path, const char *extension)
{
    size_t size = extension ? strlen(extension) : 0;
    const char *dot = size && strlen(path) > size ? path + strlen(path) - size - 1 : "";
    return *dot == '.' && strcasecmp(dot + 1, extension) == 0;
}

static const char *format_of_extension(const struct report *report, const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (!dot)
        return NULL;
    for (const struct report_format *format = report->formats; format && format->name; format++)
        if (has_extension(path, format->extension) || has_extension(path, format->name))
            return format->name;
    if (report->flags & REPORT_OWN_FORMATS)
        return NULL;
    if (strcasecmp(dot, ".csv") == 0 || strcasecmp(dot, ".json") == 0)
        return dot + 1;
    return strcasecmp(dot, ".md") == 0 ? "markdown" : NULL;
}

struct error *deliver_prepare(const struct report *report, struct report_options *options)
{
    AUTO_ARRAY text_array names = command_line_formats(report);
    const char *wanted =
        options->format ? options->format : format_of_extension(report, options->output);
    int chosen = 0;
    if (wanted)
        TRY(parse_choice("--format", wanted, names.items, &chosen));
    options->format = names.items[chosen];
    const struct report_format *own = own_format(report, options->format);
    if (own && own->is_binary && is_to_terminal(options))
        return error_new(ERROR_USAGE, "%s is not for a terminal; write it to a file with -o",
                         own->name);
    return report->flags & REPORT_WRITES_TRACE ? NULL : output_spare_trace(options->output);
}

static struct render_options render_options_of(const struct report_options *options)
{
    struct render_options render = {options->tables, options->width,
                                    options->colour == COLOUR_ALWAYS};
    if (!is_to_terminal(options))
        return render;
    struct winsize size;
    if (!render.width)
        render.width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? 80 : size.ws_col;
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if (options->colour == COLOUR_AUTO)
        render.colour = !(no_colour && *no_colour) && terminal && !text_equal(terminal, "dumb");
    return render;
}

static void add_module_gaps(const struct profile *profile, struct document *document)
{
    for (uint32_t module = 1; profile && module < profile->tables.modules.count; module++) {
        const char *gap = symbolizer_module_gap(profile->symbolizer, module);
        if (gap)
            document_add_note(document, "%s", gap);
    }
}

/* For a format that has no place for them. */
static void print_notes(const struct document *document)
{
    ARRAY_EACH (note, &document->notes)
        print_message("note: %s", *note);
}

static void render(const char *format, const struct document *document,
                   const struct render_options *options, FILE *out)
{
    if (text_equal(format, "csv"))
        render_csv(document, options, out);
    else if (text_equal(format, "json"))
        render_json(document, options, out);
    else if (text_equal(format, "markdown"))
        render_markdown(document, options, out);
    else
        render_text(document, options, out);
}

struct error *deliver(const struct report *report, struct analysis *analysis,
                      struct document *document)
{
    const struct report_options *options = analysis->options;
    const struct report_format *own = own_format(report, options->format);
    struct render_options how = render_options_of(options);
    TRY(render_check_tables(document, options->tables));
    add_module_gaps(analysis->profile, document);
    print_warnings(analysis->warnings);

    AUTO(output_deinit) struct output output;
    if (is_to_terminal(options) && !options->no_pager && text_equal(options->format, "text"))
        output_open_pager(&output);
    else
        TRY(output_open(&output, options->output, 0666));
    struct ticker *ticker = output.path ? ticker_start("writing") : NULL;
    struct error *error = NULL;
    if (own)
        error = own->write(analysis, analysis_state(analysis, report), document, output.file);
    else
        render(options->format, document, &how, output.file);
    ticker_stop(ticker);
    TRY(error);
    TRY(output_commit(&output));
    if (own ? own->lacks_notes : text_equal(options->format, "csv")) {
        add_module_gaps(analysis->profile, document);
        print_notes(document);
    }
    return NULL;
}
