/* `calrep info`: its options, and the descriptions of counters. */
#include "analyze/counters/info.h"

#include "common/catalogue/events/listing.h"
#include "common/text/parse.h"
#include "common/text/text.h"

enum {
    KEY_PMU = 0x7f00,
    TEXT_WIDTH = 76,
    USUAL_FIELDS = 0x1f,
    BRIEF_FIELDS = 0x07,
};

static const struct column fields[] = {
    {"name", "Name"},         {"abbreviation", "Abbreviation"},
    {"title", "Title"},       {"definition", "Definition"},
    {"umask", "Umask Descr"}, {"encoding", "Encoding"},
    {"source", "Source"},
};

struct info {
    bool describes_reports;
    unsigned chosen_fields; /* a bit for each; 0 if not given */
    const char *model;
};

static struct error *parse_fields(struct info *info, const char *text)
{
    const char *choices[LENGTH_OF(fields) + 2] = {[LENGTH_OF(fields)] = "all"};
    for (size_t i = 0; i < LENGTH_OF(fields); i++)
        choices[i] = fields[i].key;
    TRY(parse_choices("--details", text, choices, &info->chosen_fields));
    info->chosen_fields |= 1; /* the name */
    return nullptr;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct info *info = state->input;
    if (key == 'r')
        info->describes_reports = true;
    else if (key == KEY_PMU)
        info->model = text;
    else
        return key == 'd' ? report_option(parse_fields(info, text)) : ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp info_argp = {
    (const struct argp_option[]){
        {"report", 'r', 0, 0, "Describe reports and event sets, with their metrics and formulas"},
        {"details", 'd', "FIELD,...", 0,
         "Of name, abbreviation, title, definition, umask, encoding and source, or all"},
        {"pmu", KEY_PMU, "MODEL", 0, "For another CPU, such as icx, zen4 or neoverse_v2"},
        {}},
    parse_option,
};

bool info_matches(const text_array *words, const char *name)
{
    ARRAY_EACH (word, words)
        if (name && (strcasecmp(*word, "all") == 0 || strcasestr(name, *word)))
            return true;
    return false;
}

struct table *info_add_entry(struct document *document, const char *key, const char *title)
{
    struct table *table = document_add_table(document, key, "%s", title);
    TABLE_COLUMNS(table, {"field", "", .flags = COLUMN_DISPLAY_ONLY},
                  {"text", "", .flags = COLUMN_DISPLAY_ONLY | COLUMN_CODE});
    return table;
}

void info_add_field(struct table *table, const char *label, const char *text)
{
    for (; text && *text; label = "") {
        size_t size = strlen(text);
        const char *space = size > TEXT_WIDTH ? memrchr(text, ' ', TEXT_WIDTH) : nullptr;
        if (size > TEXT_WIDTH)
            size = space ? (size_t)(space - text) : strcspn(text, " ");
        TABLE_ROW(table, text_value(label),
                  text_value(document_text(table->document, "%.*s", (int)size, text)))
            ->flags = ROW_DISPLAY_ONLY;
        text += size + strspn(text + size, " ");
    }
}

static bool is_asked_for(const text_array *words, const struct event_description *event)
{
    ARRAY_EACH (word, words)
        if (strcasecmp(*word, event->abbreviation) == 0 || event_names_equal(*word, event->name))
            return true;
    return info_matches(words, event->name);
}

static struct error *describe_counters(const struct info *info, const text_array *words,
                                       const struct event_listing *listing,
                                       struct document *document)
{
    bool is_list = !info->chosen_fields && info_matches(words, "");
    unsigned chosen = info->chosen_fields ? info->chosen_fields : USUAL_FIELDS;
    struct table *table = document_add_table(document, "counters", "Counters");
    table->data_only = !is_list;
    for (size_t i = 0; i < LENGTH_OF(fields); i++)
        if (chosen >> i & 1)
            table_add_column(table, (struct column){fields[i].key, fields[i].title, COLUMN_TEXT,
                                                    BRIEF_FIELDS >> i & 1 ? 0 : COLUMN_DATA_ONLY});
    ARRAY_EACH (event, &listing->events) {
        if (!is_asked_for(words, event))
            continue;
        const char *texts[] = {event->name,  event->abbreviation, event->title, event->definition,
                               event->umask, event->encoding,     event->source};
        struct table *entry = is_list ? nullptr : info_add_entry(document, "counters", event->name);
        table_add_row(table, nullptr, 0);
        for (size_t i = 0, column = 0; i < LENGTH_OF(fields); i++) {
            if (!(chosen >> i & 1))
                continue;
            table_set(table, table->rows.count - 1, column++, text_value(texts[i]));
            if (entry)
                info_add_field(entry, fields[i].title, texts[i]);
        }
    }
    if (table->rows.count)
        return nullptr;
    return error_new(ERROR_MISSING,
                     "no counter's name contains '%s'; `calrep info all` lists them, -r describes "
                     "reports, and --pmu chooses another CPU",
                     words->items[0]);
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    const struct info *info = state;
    const text_array *words = &analysis->arguments;
    if (!words->count)
        return error_new(ERROR_USAGE, "info needs a part of a name; try `calrep info cycles`, "
                                      "`calrep info all` or `calrep info -r dtlb`");
    AUTO(machine_deinit) struct machine machine;
    machine_init(&machine, "", nullptr);
    AUTO(event_listing_deinit) struct event_listing listing = {};
    TRY(info->model ? event_listing_of_model(&listing, info->model)
                    : event_listing_of_machine(&listing, &machine));
    const struct family *family = info->model           ? family_named(info->model)
                                  : machine.cores.count ? machine.cores.items[0].family
                                                        : &family_generic;
    document_add_heading(document, "CPU", "%s (%s)", family->title, family->name);
    json_object_set_new(document_run(document), "family", json_string(family->name));
    if (!info->model && !machine.cores.count)
        document_add_heading(document, "",
                             "this machine shows no PMU, so only the kernel's own events work "
                             "here; --pmu MODEL shows another CPU's");
    document->main_table = info->describes_reports ? "metrics" : "counters";
    return info->describes_reports ? info_describe_reports(words, family, document)
                                   : describe_counters(info, words, &listing, document);
}

static const struct report info_report = {
    .name = "info",
    .summary = "Describe counters, or reports and their metrics",
    .description = "Every counter whose name contains a NAME is described; `all` lists them all.",
    .examples = "  calrep info cycle\n"
                "  calrep info --pmu icx --details title,encoding dtlb\n"
                "  calrep info -r --pmu zen4 fprof\n",
    .arguments = "NAME...",
    .flags = REPORT_NO_TRACES,
    .argp = &info_argp,
    .state_size = sizeof(struct info),
    .build = build,
};
REGISTER(reports, info_report);
