#include "analyze/exact/lcov.h"
#include "common/text/parse.h"

enum detail {
    DETAIL_MODULE,
    DETAIL_DIRECTORY,
    DETAIL_FILE,
    DETAIL_FUNCTION,
    DETAIL_UNKNOWN, /* functions whose source is not known */
};

enum verdict {
    REACHED,
    UNREACHED,
    NOT_COUNTED,
    VERDICTS,
};

struct fcover {
    struct exact_counts counts;
    unsigned shown; /* a bit for each enum detail */
};

static error_t parse_option(int key, char *value, struct argp_state *parser)
{
    static const char *const names[] = {"module",  "directory", "file", "function",
                                        "unknown", "all",       "none", nullptr};
    struct fcover *fcover = parser->input;
    if (key == 'r')
        return report_option(parse_choices("--report-details", value, names, &fcover->shown));
    if (key == ARGP_KEY_INIT)
        fcover->shown = ~0U;
    return ARGP_ERR_UNKNOWN;
}

static const struct argp fcover_argp = {
    (const struct argp_option[]){
        {"report-details", 'r', "LIST", 0,
         "Tables to show: module:directory:file:function, with :unknown for functions without a "
         "source file; all (the default) or none"},
        {},
    },
    parse_option,
};

static enum verdict verdict_of(struct function_count count)
{
    return count.is_reached ? REACHED : count.obstacle ? NOT_COUNTED : UNREACHED;
}

static bool shows(const struct fcover *fcover, enum detail detail)
{
    return fcover->shown >> detail & 1;
}

/* A string in the profile's tables; 0 where it is not known. */
static uint32_t group_of(struct profile *profile, uint32_t function, enum detail detail)
{
    if (detail == DETAIL_MODULE)
        return trace_add_string(&profile->tables, profile_function_module(profile, function)->path);
    uint32_t file = exact_function_source(profile, function).file;
    if (detail == DETAIL_FILE || !file)
        return file;
    const char *path = profile_text(profile, file), *slash = strrchr(path, '/');
    return slash ? trace_add_bytes(&profile->tables, path, MAX(slash - path, 1))
                 : trace_add_string(&profile->tables, ".");
}

static void add_summary(const struct fcover *fcover, struct profile *profile, enum detail detail,
                        struct document *document)
{
    static const struct {
        const char *key, *title;
        struct column name;
    } kinds[] = {
        [DETAIL_MODULE] = {"modules", "Load Module Summary", {"module", "Module"}},
        [DETAIL_DIRECTORY] = {"directories",
                              "Source Directory Summary",
                              {"directory", "Directory"}},
        [DETAIL_FILE] = {"files", "Source File Summary", {"file", "File"}},
    };
    AUTO(sums_deinit) struct sums groups = {VERDICTS};
    ARRAY_EACH (function, &fcover->counts.listed) {
        uint32_t group = group_of(profile, *function, detail);
        uint64_t sums[VERDICTS] = {};
        sums[verdict_of(exact_count_of(&fcover->counts, *function))] = 1;
        if (group || shows(fcover, DETAIL_UNKNOWN))
            sums_add(&groups, group, sums);
    }
    struct table *table =
        document_add_table(document, kinds[detail].key, "%s", kinds[detail].title);
    TABLE_COLUMNS(table, {"reached", "Reached", COLUMN_INTEGER},
                  {"unreached", "Unreached", COLUMN_INTEGER},
                  {"unreached_percent", "% Unreached", COLUMN_PERCENT},
                  {"not_counted", "Not\nCounted", COLUMN_INTEGER}, kinds[detail].name);
    if (detail == DETAIL_MODULE)
        TABLE_COLUMNS(table, {"path", "Path", .flags = COLUMN_DATA_ONLY});
    table->data_only = true;
    for (size_t i = 0; i < sums_count(&groups); i++) {
        const int64_t *sums = (const int64_t *)sums_at(&groups, i);
        const char *name =
            groups.keys.items[i] ? profile_text(profile, groups.keys.items[i]) : nullptr;
        const struct value values[] = {
            integer_value(sums[REACHED]),
            integer_value(sums[UNREACHED]),
            percent_value((double)sums[UNREACHED], (double)(sums[REACHED] + sums[UNREACHED])),
            integer_value(sums[NOT_COUNTED]),
            text_value(!name                     ? "[unknown]"
                       : detail == DETAIL_MODULE ? basename(name)
                                                 : name),
            text_value(name),
        };
        table_add_row(table, values, table->columns.count)->cost = (double)sums[UNREACHED];
        table->data_only &= !name;
    }
    table_sort(table, nullptr);
}

static void add_functions(const struct fcover *fcover, struct analysis *analysis,
                          struct document *document)
{
    struct profile *profile = analysis->profile;
    struct table *table = document_add_table(document, "functions", "Functions, Unreached First");
    TABLE_COLUMNS(table, {"reached", "Reached", COLUMN_BOOLEAN, COLUMN_COMPARED | COLUMN_EXACT},
                  {"not_counted", "Not Counted", .flags = COLUMN_DATA_ONLY});
    exact_add_name_columns(table, nullptr);
    ARRAY_EACH (function, &fcover->counts.listed) {
        struct function_count count = exact_count_of(&fcover->counts, *function);
        enum verdict verdict = verdict_of(count);
        if (!shows(fcover, DETAIL_UNKNOWN) && !exact_function_source(profile, *function).file)
            continue;
        TABLE_ROW(table,
                  verdict == NOT_COUNTED ? UNAVAILABLE_VALUE : integer_value(verdict == REACHED),
                  text_value(count.obstacle))
            ->cost = verdict == UNREACHED ? 1
                     : verdict == REACHED ? 0
                                          : -1;
        exact_set_names(table, profile, *function);
    }
    table_sort(table, nullptr);
    exact_add_sources(table, analysis);
    table_add_note(table, "[A function whose calls were all inlined is unreached, or not listed]");
}

static void add_total(const struct exact_counts *counts, struct document *document)
{
    size_t totals[VERDICTS] = {};
    ARRAY_EACH (function, &counts->listed)
        totals[verdict_of(exact_count_of(counts, *function))]++;
    size_t known = totals[REACHED] + totals[UNREACHED];
    document_add_heading(document, "Reached", "%s of %s functions (%.2f%%)",
                         GROUPED(totals[REACHED]), GROUPED(known),
                         known ? 100.0 * (double)totals[REACHED] / (double)known : 0);
    json_object_set_new(document_run(document), "functions_reached",
                        json_integer((json_int_t)totals[REACHED]));
}

static struct error *build(struct analysis *analysis, void *state, struct document *document)
{
    struct fcover *fcover = state;
    TRY(exact_counts_prepare(&fcover->counts, analysis));
    add_total(&fcover->counts, document);
    for (enum detail detail = DETAIL_MODULE; detail <= DETAIL_FILE; detail++)
        if (shows(fcover, detail))
            add_summary(fcover, analysis->profile, detail, document);
    if (shows(fcover, DETAIL_FUNCTION))
        add_functions(fcover, analysis, document);
    exact_add_gaps(&fcover->counts, analysis->profile, document);
    return nullptr;
}

static const struct report fcover_report = {
    .name = "fcover",
    .summary = "Which functions ran and which did not, by module, directory and file",
    .description = "A function is reached if it ran in any of the traces. --format lcov writes a "
                   "tracefile for genhtml.",
    .examples = "  calrec -m fcover -o run.clt ./app\n"
                "  calrep fcover -r module:file test-*.clt\n"
                "  calrep fcover --format lcov -o app.info run.clt && genhtml app.info\n",
    .measurement = "fcover",
    .served_by = (const char *const[]){"fcount", "cgprof", nullptr},
    .argp = &fcover_argp,
    .state_size = sizeof(struct fcover),
    .formats = (const struct report_format[]){{"lcov", .write = lcov_write}, {}},
    .batch = exact_counts_take,
    .build = build,
    .deinit = exact_counts_deinit,
};
REGISTER(reports, fcover_report);
