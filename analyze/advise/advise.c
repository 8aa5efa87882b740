#include "analyze/advise/engine.h"

#include "common/files/paths.h"
#include "common/text/parse.h"

enum {
    KEY_CLASSES = FIRST_LONG_KEY,
    KEY_DETAILS,
    KEY_CUTOFF,
    KEY_RULE_FILES
};

enum {
    DEFAULT_CUTOFF = 10,
    LINE_BYTES = 62, /* with the index and the class, 80 columns */
};

struct advise {
    unsigned classes, details; /* a bit for each name */
    uint64_t cutoff;
    name_array files;
};

static const struct argp_option options[] = {
    {"advice-classes", KEY_CLASSES, "CLASS,...", 0,
     "general, cpu, memory, io, system, or all (the default)"},
    {"advice-details", KEY_DETAILS, "PART,...", 0,
     "description, evidence, improvement, measurement, explanation, or all (default: all but "
     "explanation)"},
    {"advice-cutoff", KEY_CUTOFF, "INDEX", 0,
     "Leave out advice with a lower index, from 0 to 100 (default 10)"},
    {"rule-files", KEY_RULE_FILES, "FILE,...", 0,
     "Also run the Lua rules in these files; with `none` in the list, only those"},
    {},
};

/* `names` ends in nullptr, and "all" is a further choice. */
static struct error *parse_set(const char *option, const char *text, const char *const *names,
                               unsigned *set)
{
    AUTO_ARRAY text_array choices = {};
    while (*names)
        ARRAY_PUSH(&choices, *names++);
    ARRAY_PUSH(&choices, "all");
    ARRAY_PUSH(&choices, nullptr);
    return parse_choices(option, text, choices.items, set);
}

static error_t parse_option(int key, char *value, struct argp_state *parser)
{
    struct advise *advise = parser->input;
    switch (key) {
    case ARGP_KEY_INIT:
        *advise = (struct advise){~0U, ~(1U << ADVICE_EXPLANATION), DEFAULT_CUTOFF};
        return 0;
    case KEY_CLASSES:
        return report_option(
            parse_set("--advice-classes", value, advice_class_names, &advise->classes));
    case KEY_DETAILS:
        return report_option(
            parse_set("--advice-details", value, advice_part_names, &advise->details));
    case KEY_CUTOFF:
        return report_option(parse_integer("--advice-cutoff", value, 0, 100, &advise->cutoff));
    case KEY_RULE_FILES:
        paths_add_from_option(&advise->files, value, ",:");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Breaks at spaces. A longer word, such as a C++ name, gets a line to itself. */
static void wrap(struct document *document, const char *text, text_array *lines)
{
    for (const char *indent = ""; *text; indent = "  ") {
        size_t room = LINE_BYTES - strlen(indent), size = strlen(text);
        if (size > room) {
            const char *space = memrchr(text, ' ', room + 1);
            size = (space ? space : strchrnul(text, ' ')) - text;
        }
        ARRAY_PUSH(lines, document_text(document, "%s%.*s", indent, (int)size, text));
        text += size + strspn(text + size, " ");
    }
}

static struct value prose_of(struct table *table, const struct advice *advice)
{
    static const char *const leads[ADVICE_PARTS] = {"", "Evidence: ", "Try: ", "Next: ", "Why: "};
    AUTO_ARRAY text_array lines = {};
    for (int part = 0; part < ADVICE_PARTS; part++) {
        if (!advice->parts[part])
            continue;
        const char *text = document_text(table->document, "%s%s", leads[part], advice->parts[part]);
        if (part == ADVICE_MEASUREMENT) /* a command stays whole, to be copied */
            ARRAY_PUSH(&lines, text);
        else
            wrap(table->document, text, &lines);
    }
    return table_list_value(table, lines.items, lines.count);
}

static int compare_advice(const void *first, const void *second)
{
    const struct advice *a = first, *b = second;
    return a->index != b->index ? COMPARE(b->index, a->index) : strcmp(a->rule, b->rule);
}

static void add_row(struct table *table, struct advice *advice, unsigned details)
{
    size_t row = table->rows.count;
    for (int part = 0; part < ADVICE_PARTS; part++)
        advice->parts[part] = details >> part & 1 ? advice->parts[part] : nullptr;
    TABLE_ROW(table, integer_value(advice->index), text_value(advice_class_names[advice->class]),
              text_value(advice->rule), prose_of(table, advice))
        ->flags = row ? ROW_STARTS_GROUP : 0;
    for (int part = 0; part < ADVICE_PARTS; part++)
        table_set(table, row, table_find_column(table, advice_part_names[part]),
                  text_value(advice->parts[part]));
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    const struct advise *advise = state;
    AUTO_ARRAY advice_array all = {};
    TRY(advice_gather(analysis, document, &advise->files, &all));
    ARRAY_SORT(&all, compare_advice);

    struct table *table = document_add_table(document, "advice", "Advice");
    document->main_table = "advice";
    TABLE_COLUMNS(table, {"index", "Index", COLUMN_INTEGER},
                  {"class", "Class", .flags = COLUMN_WHOLE},
                  {"rule", "Rule", .flags = COLUMN_DATA_ONLY},
                  {"text", "Advice", COLUMN_LIST, COLUMN_DISPLAY_ONLY | COLUMN_WHOLE});
    for (int part = 0; part < ADVICE_PARTS; part++)
        table_add_column(table, (struct column){advice_part_names[part], advice_part_names[part],
                                                .flags = COLUMN_DATA_ONLY});
    ARRAY_EACH (advice, &all)
        if (advise->classes >> advice->class & 1 && (uint64_t)advice->index >= advise->cutoff)
            add_row(table, advice, advise->details);
    if (all.count > table->rows.count)
        table_add_note(table, "[%zu more left out by --advice-cutoff %d or --advice-classes]",
                       all.count - table->rows.count, (int)advise->cutoff);
    else if (!all.count)
        table_add_note(table, "No rule has anything to say about this profile.");
    return nullptr;
}

static void deinit(void *state)
{
    name_array_free(&((struct advise *)state)->files);
}

static const struct report advise_report = {
    .name = "advise",
    .summary = "What to do about a profile: ranked advice, with its evidence",
    .description = "The index, from 0 to 100, ranks the advice by the time at stake and by how "
                   "sure the rule is. It is not a predicted gain.",
    .examples = "  calrec -m overview -o run.clt ./app && calrep advise run.clt\n"
                "  calrep advise --advice-classes memory --advice-details all run.clt\n"
                "  calrep advise --rule-files team.lua run.clt\n",
    .argp = &(const struct argp){options, parse_option},
    .state_size = sizeof(struct advise),
    .parts = (const char *const[]){"fprof", "*", nullptr},
    .build = build,
    .deinit = deinit,
};
REGISTER(reports, advise_report);
