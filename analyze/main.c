/* calrep REPORT [OPTION...] [TRACE...] */
#include "analyze/command/command_line.h"
#include "analyze/command/delivery/deliver.h"
#include "analyze/command/delivery/progress.h"
#include "common/text/text.h"

#include <locale.h>
#include <signal.h>

const char *argp_program_version = "calrep " VERSION;

[[noreturn]] void out_of_memory()
{
    fputs("calrep: out of memory; report fewer traces, or a part of one with --time\n", stderr);
    _exit(CALREP_FAILED);
}

/* Jansson would drop a value in silence. */
static void *allocate_for_json(size_t size)
{
    return memory_resize(nullptr, size, 1);
}

static void print_reports(FILE *out)
{
    fputs("Usage: calrep REPORT [OPTION...] [TRACE...]\n"
          "Reports on traces that calrec recorded. Several traces are merged; with none,\n"
          "it reads calrec.clt.\n\nReports:\n",
          out);
    AUTO_ARRAY report_array reports = report_list();
    ARRAY_EACH (report, &reports)
        fprintf(out, "  %-9s  %s\n", (*report)->name, (*report)->summary);
    fputs("\n`calrep REPORT --help` gives a report's options and examples.\n"
          "The exit status is 0, 1 when a diff gate trips, or 2 on error.\n",
          out);
}

static struct error *run(const struct report *report, struct analysis *analysis,
                         struct report_options *options)
{
    TRY(deliver_prepare(report, options));
    text_array *traces = &analysis->arguments;
    if (!traces->count && !report->arguments)
        ARRAY_PUSH(traces, "calrec.clt");
    if (!(report->flags & REPORT_LOADS_ITSELF))
        TRY(analysis_load(analysis, traces->items, traces->count));
    AUTO(document_deinit) struct document document = {};
    /* A report that loads traces itself shows its own progress. */
    struct ticker *ticker = analysis->profile ? ticker_start("building the report") : nullptr;
    struct error *error = analysis_build(analysis, report, &document);
    ticker_stop(ticker);
    TRY(error);
    return report->flags & REPORT_WRITES_TRACE ? nullptr : deliver(report, analysis, &document);
}

/* argv[0] is the report's name. */
static int parse_and_run(const struct report *report, int argc, char **argv)
{
    AUTO(warnings_deinit) struct warnings warnings = {};
    AUTO(report_options_deinit) struct report_options options;
    AUTO(analysis_deinit) struct analysis analysis;
    AUTO(command_line_deinit) struct command_line line;
    report_options_init(&options);
    analysis_init(&analysis, &options, &warnings);
    command_line_init(&line, report, &analysis, &options);
    AUTO_FREE char *name = text_format("calrep %s", report->name);
    argv[0] = name;
    argp_err_exit_status = CALREP_FAILED;
    if (argp_parse(&line.argp, argc, argv, 0, nullptr, &line))
        out_of_memory(); /* on any other fault it exits */

    struct error *error = run(report, &analysis, &options);
    print_warnings(&warnings);
    if (error)
        print_message("%s", error->message);
    error_free(error);
    return error ? CALREP_FAILED : analysis.exit_status;
}

static bool is_either(const char *word, const char *one, const char *other)
{
    return text_equal(word, one) || text_equal(word, other);
}

int main(int argc, char **argv)
{
    /* For the widths of characters. Numbers and order must not follow the locale. */
    setlocale(LC_CTYPE, "");
    /* A file that outgrows `ulimit -f` is then an error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    json_set_alloc_funcs(allocate_for_json, free);
    if (argc < 2) {
        print_reports(stderr);
        return CALREP_FAILED;
    }
    if (is_either(argv[1], "--version", "-V")) {
        puts(argp_program_version);
        return 0;
    }
    bool asks_help = is_either(argv[1], "--help", "-h") || is_either(argv[1], "help", "-?");
    if (asks_help && argc == 2) {
        print_reports(stdout);
        return 0;
    }
    const struct report *report;
    report_option(report_choose(argv[1 + asks_help], &report));
    if (asks_help)
        return parse_and_run(report, 2, (char *[]){nullptr, (char[]){"--help"}, nullptr});
    return parse_and_run(report, argc - 1, argv + 1);
}
