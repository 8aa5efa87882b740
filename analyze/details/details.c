/* The section of fprof, and of reports like it, that follows the Function Summary. */
#include "analyze/details/body.h"

#include "common/text/parse.h"
#include "common/text/text.h"

static void add_body(const struct view *view, const struct body *body,
                     struct detail_options options)
{
    size_t first = view->document->tables.count;
    if (options.level & DETAILS_STATEMENT)
        body_add_statements(view, body, options);
    if (options.level & DETAILS_INSTRUCTION)
        body_add_instructions(view, body, options);
    for (size_t i = first; i < view->document->tables.count; i++)
        ARRAY_EACH (row, &view->document->tables.items[i]->rows)
            row->id = body->function;
}

static const char *const table_keys[] = {"lines", "statements", "instructions", "optimization"};

static bool is_wanted(const struct view *view)
{
    for (size_t i = 0; i < LENGTH_OF(table_keys); i++)
        if (report_options_want_table(view->options, table_keys[i]))
            return true;
    return false;
}

/* Tables that will not be written, for the message that lists what --table can name. */
static void add_empty_tables(const struct view *view)
{
    for (size_t i = 0; i < LENGTH_OF(table_keys); i++)
        document_add_table(view->document, table_keys[i], "Function Details")->data_only = true;
}

/* Only the functions that pass the cutoff are looked up, so that cold modules cost no DWARF. */
static struct error *build(const struct view *view, void *state)
{
    const struct detail_options *options = state;
    const struct cutoff *cutoff = &view->options->detail_cutoff;
    if (options->level == DETAILS_NONE)
        return nullptr;
    if (!is_wanted(view)) {
        add_empty_tables(view);
        return nullptr;
    }
    AUTO_ARRAY function_ranking ranking = bodies_rank_functions(view);
    size_t kept = 0;
    double kept_percent = 0, left_percent = 0;
    for (size_t i = 0; i < ranking.count; i++) {
        double percent = ranking.items[i].percent;
        bool is_kept = kept == i && cutoff_keeps(cutoff, i, percent, kept_percent);
        kept += is_kept;
        *(is_kept ? &kept_percent : &left_percent) += percent;
    }
    AUTO(bodies_free) body_array bodies = bodies_of(view, ranking.items, kept);
    bodies_add_hot_lines(view, bodies.items, bodies.count);
    ARRAY_EACH (body, &bodies)
        add_body(view, body, *options);
    if (kept < ranking.count)
        table_add_note(ARRAY_LAST(&view->document->tables), "[%s]",
                       cutoff_note(cutoff, view->document, ranking.count - kept, left_percent));
    if (view->options->tables || text_equal(view->options->format, "json"))
        bodies_add_optimization(view, bodies.items, bodies.count);
    return nullptr;
}

enum {
    KEY_CONTEXT_LINES = FIRST_LONG_KEY,
    DEFAULT_CONTEXT = 2,
};

static const struct argp_option detail_option_list[] = {
    {"report-details", 'r', "LEVEL", 0,
     "What Function Details show: statement (default), instruction, all or none"},
    {"context-lines", KEY_CONTEXT_LINES, "N|all", 0,
     "Lines or instructions shown on each side of those with samples (default 2)"},
    {},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    static const char *const levels[] = {"none", "statement", "instruction", "all", nullptr};
    struct detail_options *options = state->input;
    int level = 0;
    uint64_t context = CONTEXT_WHOLE_FUNCTION;
    switch (key) {
    case ARGP_KEY_INIT:
        *options = (struct detail_options){DETAILS_STATEMENT, DEFAULT_CONTEXT};
        return 0;
    case 'r':
        report_option(parse_choice("--report-details", argument, levels, &level));
        options->level = level;
        return 0;
    case KEY_CONTEXT_LINES:
        if (strcasecmp(argument, "all") != 0)
            report_option(parse_integer("--context-lines (all, or a number)", argument, 0, 1000000,
                                        &context));
        options->context = context;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct section details_section = {
    .place = SECTION_DETAILS,
    .order = 100,
    .argp = &(const struct argp){detail_option_list, parse_option},
    .state_size = sizeof(struct detail_options),
    .build = build,
};
REGISTER(sections, details_section);
