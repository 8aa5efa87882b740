#include "analyze/command/command_line.h"

#include "common/text/text.h"

enum {
    GROUP_TABLES = 2,
    GROUP_FILTERS,
    GROUP_SYMBOLS,
    GROUP_OUTPUT,
};

static error_t parse_words(int key, char *text, struct argp_state *state)
{
    struct command_line *line = state->input;
    if (key == ARGP_KEY_INIT)
        memcpy(state->child_inputs, line->inputs.items, line->inputs.count * sizeof(void *));
    else if (key == ARGP_KEY_ARG)
        ARRAY_PUSH(&line->analysis->arguments, text);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void add_child(struct command_line *line, const struct argp *argp, void *input,
                      const char *header, int group)
{
    ARRAY_PUSH(&line->children, {argp, 0, header, group});
    ARRAY_PUSH(&line->inputs, input);
}

text_array command_line_formats(const struct report *report)
{
    static const char *const usual[] = {"text", "csv", "json", "markdown"};
    text_array names = {0};
    if (!(report->flags & REPORT_OWN_FORMATS))
        ARRAY_APPEND(&names, usual, LENGTH_OF(usual));
    for (const struct report_format *format = report->formats; format && format->name; format++)
        ARRAY_PUSH(&names, format->name);
    ARRAY_PUSH(&names, NULL);
    return names;
}

static char *doc_of(const struct report *report)
{
    char *doc;
    size_t size;
    FILE *out = memory_checked(open_memstream(&doc, &size));
    fprintf(out, "%s.", report->summary);
    if (report->description)
        fprintf(out, "\n\n%s", report->description);
    fputs("\v", out);
    AUTO_ARRAY text_array formats = command_line_formats(report);
    for (size_t i = 0; formats.items[i] && !(report->flags & REPORT_WRITES_TRACE); i++)
        fprintf(out, "%s%s%s%s", i ? ", " : "Formats: ", formats.items[i],
                i ? "" : " (the default)", formats.items[i + 1] ? "" : ".\n");
    AUTO_FREE char *command = report_record_command(report);
    if (report->measurement)
        fprintf(out, "Record with: %s\n", command);
    if (report->examples)
        fprintf(out, "\nExamples:\n%s", report->examples);
    fclose(out);
    return memory_checked(doc);
}

static void add_participants(struct command_line *line)
{
    ARRAY_EACH (member, &line->analysis->participants) {
        const struct argp *argp = member->report ? member->report->argp : member->section->argp;
        if (argp)
            add_child(line, argp, member->state, NULL, 0);
        member->has_options = true;
    }
}

void command_line_init(struct command_line *line, const struct report *report,
                       struct analysis *analysis, struct report_options *options)
{
    *line = (struct command_line){.analysis = analysis, .doc = doc_of(report)};
    analysis_include(analysis, report);
    options->profile.inlines = report->flags & REPORT_INLINES;
    add_participants(line);
    if (analysis->flags & REPORT_RANKED)
        add_child(line, &ranking_argp, options, "Order:", GROUP_TABLES);
    if ((analysis->flags & REPORT_FLAT) == REPORT_FLAT)
        add_child(line, &flat_argp, options, "Summaries:", GROUP_TABLES);
    if ((analysis->flags & REPORT_GRAPH) == REPORT_GRAPH)
        add_child(line, &graph_argp, options, "Call graph:", GROUP_TABLES);
    if (!(report->flags & REPORT_UNFILTERED))
        add_child(line, &filter_argp, options, "Filters:", GROUP_FILTERS);
    if ((report->flags & REPORT_NO_TRACES) != REPORT_NO_TRACES)
        add_child(line, &symbol_argp, &options->profile.symbols, "Symbols:", GROUP_SYMBOLS);
    add_child(line, &output_argp, options, "Output:", GROUP_OUTPUT);
    ARRAY_PUSH(&line->children, {0});
    line->argp =
        (struct argp){NULL, parse_words, report->arguments ? report->arguments : "[TRACE...]",
                      line->doc, line->children.items};
}

void command_line_deinit(struct command_line *line)
{
    free(line->children.items);
    free(line->inputs.items);
    free(line->doc);
}
