#include "analyze/command/command_line.h"

#include "analyze/command/delivery/deliver.h"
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

static char *doc_of(const struct report *report)
{
    char *doc;
    size_t size;
    FILE *out = memory_checked(open_memstream(&doc, &size));
    fprintf(out, "%s.", report->summary);
    if (report->description)
        fprintf(out, "\n\n%s", report->description);
    fputs("\v", out);
    AUTO_ARRAY text_array formats = deliver_format_names(report);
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

static bool is_taken(const struct command_line *line, const char *name)
{
    ARRAY_EACH (child, &line->children)
        for (const struct argp_option *option = child->argp->options; option && option->name;
             option++)
            if (text_equal(option->name, name))
                return true;
    return false;
}

/*
 * Caliper gave one name to unlike options. In a report of many parts, the later keeps its default.
 */
static bool would_clash(const struct command_line *line, const struct argp *argp)
{
    for (const struct argp_option *option = argp->options; option && option->name; option++)
        if (is_taken(line, option->name))
            return true;
    return false;
}

static void add_participants(struct command_line *line)
{
    ARRAY_EACH (member, &line->analysis->participants) {
        const struct argp *argp = member->report ? member->report->argp : member->section->argp;
        member->has_options = argp && !would_clash(line, argp);
        if (member->has_options)
            add_child(line, argp, member->state, nullptr, 0);
    }
}

void command_line_init(struct command_line *line, const struct report *report,
                       struct analysis *analysis, struct report_options *options)
{
    *line = (struct command_line){.analysis = analysis, .doc = doc_of(report)};
    analysis_include(analysis, report);
    options->profile.inlines = report->flags & REPORT_INLINES;
    options->profile.symbols.offline = report->flags & REPORT_OFFLINE;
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
    ARRAY_PUSH(&line->children, {});
    line->argp =
        (struct argp){nullptr, parse_words, report->arguments ? report->arguments : "[TRACE...]",
                      line->doc, line->children.items};
}

void command_line_deinit(struct command_line *line)
{
    free(line->children.items);
    free(line->inputs.items);
    free(line->doc);
}
