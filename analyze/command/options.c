#include "analyze/command/options.h"

#include "analyze/command/report.h"
#include "common/text/parse.h"
#include "common/text/text.h"

enum {
    KEY_FORMAT = FIRST_LONG_KEY,
    KEY_TABLE,
    KEY_COLOUR,
    KEY_WIDTH,
    KEY_NO_PAGER,
    KEY_EVENT,
    KEY_PROCESS,
    KEY_THREAD,
    KEY_TIME,
    KEY_FOCUS,
    KEY_IGNORE,
    KEY_SKIP,
    KEY_MODULE_INCLUDE,
    KEY_MODULE_EXCLUDE,
    KEY_INLINES,
    KEY_NO_INLINES,
    KEY_SORT_BY,
    KEY_PERCENT_COLUMNS,
    KEY_SUMMARY_CUTOFF,
    KEY_PERCENT_SAMPLE,
    KEY_PER_MODULE,
    KEY_GROUP_BY,
    KEY_DETAIL_CUTOFF,
    KEY_PROCESS_CUTOFF,
    KEY_CALLPATH_CUTOFF,
    KEY_GRAPH_CUTOFF,
    KEY_FRAME_DEPTH,
};

void report_options_init(struct report_options *options)
{
    *options = (struct report_options){
        .frame_depth = 12,
        .summary_cutoff = {"--summary-cutoff", 0.1, 100, 5},
        .detail_cutoff = {"--detail-cutoff", 1, 100, 0},
        .process_cutoff = {"--process-cutoff", 2, 100, 5},
        .callpath_cutoff = {"--callpath-cutoff", 1, 100, 5},
        .graph_cutoff = {"--graph-cutoff", 1, 100, 5},
    };
}

void report_options_deinit(struct report_options *options)
{
    struct filter_options *filter = &options->profile.filter;
    free(options->table_lists);
    free(filter->processes.items);
    free(filter->threads.items);
    free(filter->focus.items);
    free(filter->ignore.items);
    free(filter->skip.items);
    free(filter->module_include.items);
    free(filter->module_exclude.items);
}

bool report_options_want_table(const struct report_options *options, const char *key)
{
    if (options->tables)
        return render_wants_table(&(struct table){.key = key}, options->tables, FOR_PROGRAMS);
    return !options->format || !text_equal(options->format, "csv");
}

#define CHOICE(option, text, ...) choice(option, text, (const char *const[]){__VA_ARGS__, nullptr})

static int choice(const char *option, const char *text, const char *const *choices)
{
    int index = 0;
    report_option(parse_choice(option, text, choices, &index));
    return index;
}

/* Caliper writes `--option True`, and argp takes an optional value only after "=". */
static bool switch_value(const char *option, const char *text, struct argp_state *state)
{
    const char *next = state->next < state->argc ? state->argv[state->next] : "";
    if (!text && (strcasecmp(next, "true") == 0 || strcasecmp(next, "false") == 0))
        text = state->argv[state->next++];
    return !text || CHOICE(option, text, "False", "True");
}

/* In place. */
static char *without_spaces(char *text)
{
    for (char *space; (space = strchr(text, ' '));)
        memmove(space, space + 1, strlen(space));
    return text;
}

static error_t parse_output(int key, char *text, struct argp_state *state)
{
    struct report_options *options = state->input;
    uint64_t width = 0;
    switch (key) {
    case 'o':
        options->output = text;
        return 0;
    case KEY_FORMAT:
        options->format = text;
        return 0;
    case KEY_TABLE:
        text_append(&options->table_lists, ",", "%s", without_spaces(text));
        options->tables = options->table_lists;
        return 0;
    case KEY_COLOUR:
        options->colour = text ? CHOICE("--color", text, "auto", "always", "never") : COLOUR_ALWAYS;
        return 0;
    case KEY_WIDTH:
        report_option(parse_integer("--width", text, 40, 10000, &width));
        options->width = width;
        return 0;
    case KEY_NO_PAGER:
        options->no_pager = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp output_argp = {
    (const struct argp_option[]){
        {"output", 'o', "FILE", 0, "Write to FILE, which is replaced only on success"},
        {"format", KEY_FORMAT, "FORMAT", 0, "One of the formats named below"},
        {"table", KEY_TABLE, "KEY,...", 0,
         "Only these tables, by their JSON keys, or all. CSV gives the main table by default"},
        {"color", KEY_COLOUR, "WHEN", OPTION_ARG_OPTIONAL,
         "auto (on a terminal, unless NO_COLOR is set), always or never"},
        {"width", KEY_WIDTH, "COLUMNS", 0, "Fit text to this width (default: the terminal's)"},
        {"no-pager", KEY_NO_PAGER, nullptr, 0, "Do not pass text through $PAGER on a terminal"},
        {},
    },
    parse_output,
};

static struct error *parse_time_range(const char *text, struct filter_options *filter)
{
    if (filter->from_ns || filter->to_ns)
        return error_new(ERROR_USAGE, "--time: '%s' is a second range; give only one", text);
    AUTO_FREE char *from = text_copy(text);
    char *dots = strstr(from, ".."), *split = dots ? dots : strpbrk(from, "-,:");
    if (!split)
        return error_new(ERROR_USAGE,
                         "--time: '%s' is not a range; give FROM-TO, as in 1.5-3, "
                         "500ms- or -2",
                         text);
    const char *to = split + (dots ? 2 : 1);
    *split = '\0';
    if (*from)
        TRY(parse_duration("--time", from, &filter->from_ns));
    if (*to)
        TRY(parse_duration("--time", to, &filter->to_ns));
    if (*to && filter->to_ns <= filter->from_ns)
        return error_new(ERROR_USAGE, "--time: '%s' is empty; give FROM-TO with TO the later",
                         text);
    return nullptr;
}

static text_array *list_of(struct filter_options *filter, int key)
{
    switch (key) {
    case KEY_PROCESS:
        return &filter->processes;
    case KEY_FOCUS:
        return &filter->focus;
    case KEY_IGNORE:
        return &filter->ignore;
    case KEY_SKIP:
        return &filter->skip;
    case KEY_MODULE_INCLUDE:
        return &filter->module_include;
    case KEY_MODULE_EXCLUDE:
        return &filter->module_exclude;
    default:
        return nullptr;
    }
}

static error_t parse_filter(int key, char *text, struct argp_state *state)
{
    struct report_options *options = state->input;
    struct filter_options *filter = &options->profile.filter;
    text_array *list = list_of(filter, key);
    if (list) {
        ARRAY_PUSH(list, text);
        return 0;
    }
    switch (key) {
    case KEY_THREAD:
        options->per_thread = strcasecmp(text, "sum-all") != 0;
        if (options->per_thread && strcasecmp(text, "all") != 0)
            ARRAY_PUSH(&filter->threads, text);
        return 0;
    case KEY_TIME:
        return report_option(parse_time_range(text, filter));
    case KEY_EVENT:
        options->event = text;
        return 0;
    case KEY_INLINES:
    case KEY_NO_INLINES:
        options->profile.inlines = key == KEY_INLINES && switch_value("--inlines", text, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp filter_argp = {
    (const struct argp_option[]){
        {"event", KEY_EVENT, "NAME", 0, "Of several sampled events or measurements, only this one"},
        {"process", KEY_PROCESS, "NAME|PID,...", 0, "Only these processes; * and ? are wildcards"},
        {"thread", KEY_THREAD, "all|NAME|TID,...", 0,
         "Only these threads, and tables for each of them"},
        {"time", KEY_TIME, "FROM-TO", 0,
         "Only this part of the run, in seconds from its start; either end may be left out"},
        {"focus", KEY_FOCUS, "PATTERN", 0,
         "Only samples with a matching function on the stack: a name or a regular expression"},
        {"ignore", KEY_IGNORE, "PATTERN", 0, "No samples with a matching function on the stack"},
        {"skip-functions", KEY_SKIP, "PATTERN", 0,
         "Take matching functions off the stacks, and charge their cost to their callers"},
        {"module-include", KEY_MODULE_INCLUDE, "MODULE:...", 0,
         "List the functions of only these modules: names, paths, or folders that end in /"},
        {"module-exclude", KEY_MODULE_EXCLUDE, "MODULE:...", 0,
         "List no functions of these modules. Their samples still count in the totals"},
        {"inlines", KEY_INLINES, "BOOL", OPTION_ARG_OPTIONAL,
         "Treat inlined functions as functions of their own; needs debug information"},
        {"no-inlines", KEY_NO_INLINES, nullptr, 0, "Charge inlined code to the real function"},
        {},
    },
    parse_filter,
};

static enum percent_columns percent_columns_of(const char *text)
{
    if (strcasecmp(text, "cumulative:total") == 0)
        return PERCENT_BOTH;
    return CHOICE("--percent-columns", text, "total:cumulative", "total", "cumulative");
}

static error_t parse_tables(int key, char *text, struct argp_state *state)
{
    struct report_options *options = state->input;
    switch (key) {
    case KEY_SORT_BY:
        options->sort_by = text;
        return 0;
    case KEY_PERCENT_COLUMNS:
        options->percent_columns = percent_columns_of(text);
        return 0;
    case KEY_PERCENT_SAMPLE:
        options->percent_of_threads = CHOICE("--percent-sample", text, "process", "threads");
        return 0;
    case KEY_PER_MODULE:
        options->per_module = switch_value("--per-module-data", text, state);
        return 0;
    case KEY_GROUP_BY:
        options->group_by = CHOICE("--group-by", text, "executable", "module", "none");
        options->per_group = options->group_by != GROUP_BY_MODULE;
        return 0;
    case KEY_SUMMARY_CUTOFF:
        return report_option(cutoff_parse(&options->summary_cutoff, text));
    case KEY_DETAIL_CUTOFF:
        return report_option(cutoff_parse(&options->detail_cutoff, text));
    case KEY_PROCESS_CUTOFF:
        return report_option(cutoff_parse(&options->process_cutoff, text));
    case KEY_CALLPATH_CUTOFF:
        return report_option(cutoff_parse(&options->callpath_cutoff, text));
    case KEY_FRAME_DEPTH:
        return report_option(
            parse_integer("--frame-depth", text, 0, UINT32_MAX, &options->frame_depth));
    case KEY_GRAPH_CUTOFF:
        return report_option(cutoff_parse(&options->graph_cutoff, text));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp ranking_argp = {
    (const struct argp_option[]){
        {"sort-by", KEY_SORT_BY, "COLUMN", 0,
         "A column of numbers, which percentages and cutoffs then follow; or name, or address"},
        {"percent-columns", KEY_PERCENT_COLUMNS, "WHICH", 0,
         "total, cumulative, or total:cumulative (the default)"},
        {"summary-cutoff", KEY_SUMMARY_CUTOFF, "CUTOFF", 0,
         "Rows of the summaries, as percent[,cum_percent[,min_count]]: those above percent, up to "
         "cum_percent, but at least min_count (default 0.1,100,5)"},
        {},
    },
    parse_tables,
};

const struct argp flat_argp = {
    (const struct argp_option[]){
        {"percent-sample", KEY_PERCENT_SAMPLE, "WHOLE", 0,
         "With --thread, percentages are of the process (the default) or of the threads"},
        {"per-module-data", KEY_PER_MODULE, "BOOL", OPTION_ARG_OPTIONAL,
         "A function summary for each module"},
        {"group-by", KEY_GROUP_BY, "WHAT", 0,
         "executable: a function summary for each program; none: for each process; module: no "
         "process tables"},
        {"detail-cutoff", KEY_DETAIL_CUTOFF, "CUTOFF", 0,
         "Functions with details (default 1,100,0)"},
        {"process-cutoff", KEY_PROCESS_CUTOFF, "CUTOFF", 0,
         "Processes and threads (default 2,100,5)"},
        {},
    },
    parse_tables,
};

const struct argp graph_argp = {
    (const struct argp_option[]){
        {"callpath-cutoff", KEY_CALLPATH_CUTOFF, "CUTOFF", 0, "Hot call paths (default 1,100,5)"},
        {"frame-depth", KEY_FRAME_DEPTH, "N", 0,
         "Frames shown of a call path or a bottom-up branch; 0 for all (default 12)"},
        {"graph-cutoff", KEY_GRAPH_CUTOFF, "CUTOFF", 0,
         "Entries of the call graph and branches of the trees (default 1,100,5)"},
        {},
    },
    parse_tables,
};
