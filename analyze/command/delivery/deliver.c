#include "analyze/command/delivery/deliver.h"

#include "analyze/command/delivery/output.h"
#include "analyze/command/delivery/progress.h"
#include "common/text/parse.h"
#include "common/text/text.h"

#include <sys/ioctl.h>

/* Those of every report without REPORT_OWN_FORMATS. */
static const struct usual_format {
    const char *name, *extension;
    void (*render)(const struct document *, const struct render_options *, FILE *);
    bool lacks_notes;
} usual_formats[] = {
    {"text", "txt", render_text},
    {"csv", "csv", render_csv, true},
    {"json", "json", render_json},
    {"markdown", "md", render_markdown},
};

/* nullptr for a report's own. */
static const struct usual_format *usual_format(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(usual_formats); i++)
        if (text_equal(usual_formats[i].name, name))
            return &usual_formats[i];
    return nullptr;
}

static size_t usual_count(const struct report *report)
{
    return report->flags & REPORT_OWN_FORMATS ? 0 : LENGTH_OF(usual_formats);
}

text_array deliver_format_names(const struct report *report)
{
    text_array names = {};
    for (size_t i = 0; i < usual_count(report); i++)
        ARRAY_PUSH(&names, usual_formats[i].name);
    for (const struct report_format *format = report->formats; format && format->name; format++)
        ARRAY_PUSH(&names, format->name);
    ARRAY_PUSH(&names, nullptr);
    return names;
}

static const struct report_format *own_format(const struct report *report, const char *name)
{
    for (const struct report_format *format = report->formats; format && format->name; format++)
        if (text_equal(format->name, name))
            return format;
    return nullptr;
}

static bool is_to_terminal(const struct report_options *options)
{
    return (!options->output || text_equal(options->output, "-")) && isatty(STDOUT_FILENO);
}

static bool has_extension(const char *path, const char *extension)
{
    size_t size = path && extension ? strlen(extension) : 0;
    const char *dot = size && strlen(path) > size ? path + strlen(path) - size - 1 : "";
    return *dot == '.' && strcasecmp(dot + 1, extension) == 0;
}

static const char *format_of_extension(const struct report *report, const char *path)
{
    for (const struct report_format *format = report->formats; format && format->name; format++)
        if (has_extension(path, format->extension) || has_extension(path, format->name))
            return format->name;
    for (size_t i = 0; i < usual_count(report); i++)
        if (has_extension(path, usual_formats[i].extension))
            return usual_formats[i].name;
    return nullptr;
}

/* Those whose files other programs open by their extension. */
static struct error *refuse_misleading_name(const struct report *report, const char *path)
{
    static const char *const extensions[] = {"csv", "json", "html", "svg"};
    for (size_t i = 0; i < LENGTH_OF(extensions); i++)
        if (has_extension(path, extensions[i]) && !(report->flags & REPORT_WRITES_TRACE))
            return error_new(ERROR_USAGE,
                             "-o %s: %s writes no %s; name another file, or choose with --format",
                             path, report->name, extensions[i]);
    return nullptr;
}

struct error *deliver_prepare(const struct report *report, struct report_options *options)
{
    AUTO_ARRAY text_array names = deliver_format_names(report);
    const char *wanted =
        options->format ? options->format : format_of_extension(report, options->output);
    int chosen = 0;
    TRY(wanted ? parse_choice("--format", wanted, names.items, &chosen)
               : refuse_misleading_name(report, options->output));
    options->format = names.items[chosen];
    const struct report_format *own = own_format(report, options->format);
    if (own && own->is_binary && is_to_terminal(options))
        return error_new(ERROR_USAGE, "%s is not for a terminal; write it to a file with -o",
                         own->name);
    return report->flags & REPORT_WRITES_TRACE ? nullptr : output_spare_trace(options->output);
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
    if (!profile)
        return;
    AUTO(name_array_free) name_array gaps = symbolizer_gaps(profile->symbolizer);
    ARRAY_EACH (gap, &gaps)
        document_add_note(document, "%s", *gap);
}

/* For a format that has no place for them. */
static void print_notes(const struct document *document)
{
    ARRAY_EACH (note, &document->notes)
        print_message("note: %s", *note);
}

struct error *deliver(const struct report *report, struct analysis *analysis,
                      struct document *document)
{
    const struct report_options *options = analysis->options;
    const struct report_format *own = own_format(report, options->format);
    const struct usual_format *usual = usual_format(options->format);
    bool lacks_notes = own ? own->lacks_notes : usual->lacks_notes;
    struct render_options how = render_options_of(options);
    TRY(render_check_tables(document, options->tables));
    if (!lacks_notes)
        add_module_gaps(analysis->profile, document);
    print_warnings(analysis->warnings);

    AUTO(output_deinit) struct output output;
    if (is_to_terminal(options) && !options->no_pager && text_equal(options->format, "text"))
        output_open_pager(&output);
    else
        TRY(output_open(&output, options->output, 0666));
    struct ticker *ticker = output.path ? ticker_start("writing") : nullptr;
    struct error *error = nullptr;
    if (own)
        error = own->write(analysis, analysis_state(analysis, report), document, output.file);
    else
        usual->render(document, &how, output.file);
    ticker_stop(ticker);
    TRY(error);
    TRY(output_commit(&output));
    /* Only now, since an export names its frames as it writes them. */
    if (lacks_notes) {
        add_module_gaps(analysis->profile, document);
        print_notes(document);
    }
    return nullptr;
}
