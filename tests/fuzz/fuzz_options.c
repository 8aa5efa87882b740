/*
 * The first line is "calrec" or a report's name, and each further one an option without its dashes.
 * calrec then plans its events, and opens none; the report runs on the trace named after it, or
 * else on fprof.clt. The linker sends argp_parse and report_option here, so a bad value ends
 * nothing.
 */
#include "analyze/command/report.h"
#include "record/options.h"
#include "tests/fuzz/fuzz.h"

typedef error_t parser(const struct argp *argp, int argc, char **argv, unsigned flags, int *index,
                       void *input);
extern parser __real_argp_parse, __wrap_argp_parse;
extern error_t __wrap_report_option(struct error *error);

/* For the tool's first call of argp_parse with words. */
static struct {
    ARRAY(char *) words;
    bool is_refused;
} pending;

error_t __wrap_report_option(struct error *error)
{
    error_free(error);
    return error ? EINVAL : 0;
}

/* Options that name files are left out: nothing on this machine is to be touched. */
static bool may_use(const struct argp *argp, const char *word)
{
    size_t size = strcspn(word, "=");
    for (const struct argp_option *option = argp->options;
         option && (option->name || option->key || option->doc); option++)
        if (option->name && strlen(option->name) == size && strncmp(option->name, word, size) == 0)
            return option->key != 'V' &&
                   (!option->arg || !(strstr(option->arg, "FILE") || strstr(option->arg, "DIR")));
    for (const struct argp_child *child = argp->children; child && child->argp; child++)
        if (may_use(child->argp, word))
            return true;
    return false;
}

error_t __wrap_argp_parse(const struct argp *argp, int argc, char **argv, unsigned flags,
                          int *index, void *input)
{
    if (argc == 1)
        return __real_argp_parse(argp, argc, argv, flags, index, input);
    static ARRAY(char *) words; /* calrec keeps the program's */
    words.count = 0;
    ARRAY_PUSH(&words, argv[0]);
    ARRAY_EACH (word, &pending.words)
        if (may_use(argp, *word + 2))
            ARRAY_PUSH(&words, *word);
    ARRAY_APPEND(&words, argv + 1, argc);
    pending.is_refused = __real_argp_parse(argp, (int)words.count - 1, words.items,
                                           flags | ARGP_SILENT, index, input);
    return 0; /* a report then has no trace, and says so */
}

static int accept_event(const struct perf_event_attr *)
{
    return 0;
}

static void try_calrec()
{
    char *argv[] = {program_invocation_name, (char[]){"--quiet"}, (char[]){"program"}, nullptr};
    AUTO(record_options_deinit) struct record_options options;
    AUTO(warnings_deinit) struct warnings warnings = {};
    AUTO(plan_deinit) struct plan plan = {};
    if (warnings_take(&warnings, record_options_parse(&options, 3, argv)) || pending.is_refused)
        return;
    options.plan.default_frequency = DEFAULT_FREQUENCY;
    options.plan.try_open = accept_event;
    error_free(plan_init(&plan, &options.plan, &warnings));
}

static void try_report(const struct report *report)
{
    AUTO_FREE char *own = text_format("%s.clt", report->name);
    const char *traces = access(own, F_OK) == 0 ? own : "fprof.clt";
    if ((report->flags & REPORT_NO_TRACES) == REPORT_NO_TRACES)
        fuzz_calrep("%s --no-pager fprof", report->name);
    else if (!(report->flags & REPORT_WRITES_TRACE))
        fuzz_calrep("%s %s %s", report->name, traces,
                    report->flags & REPORT_LOADS_ITSELF ? "scgprof.clt" : "");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor in = cursor_over(data, size);
    AUTO_FREE char *tool = fuzz_text(fuzz_take(&in, "\n"));
    while (cursor_left(&in)) {
        AUTO_FREE char *option = fuzz_text(fuzz_take(&in, "\n"));
        ARRAY_PUSH(&pending.words, text_format("--%s", option));
    }
    if (report_find(tool))
        try_report(report_find(tool));
    else
        try_calrec();
    ARRAY_EACH (word, &pending.words)
        free(*word);
    pending.words.count = 0;
    return 0;
}
