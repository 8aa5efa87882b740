#include "analyze/table/fit.h"
#include "common/text/text.h"
#include "tests/reports/fixtures.h"

#include <signal.h>

static void save_hostile_trace()
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_thread(trace, "@cmd", 7, "\033[2J\n#", 7);
    synthetic_fact(trace, FACT_LABEL_PREFIX "\xff", "\033]0;x\a");
    synthetic_samples(trace, "main;=SUM(1,\"2\")", 3);
    synthetic_samples(trace, "main;</text><script>&|\xff\033", 2);
    synthetic_save(trace, "calrec.clt");
}

/* The command's output on a terminal of 60 columns. */
static const char *on_terminal(const char *command)
{
    need_program("script");
    return run_ok(
        "env -u NO_COLOR TERM=xterm PAGER= script -qec \"stty cols 60; %s\" /dev/null </dev/null",
        command);
}

Test(report_output, names_stay_text)
{
    need_program("python3");
    save_hostile_trace();
    static const char *const commands[] = {
        "scgprof --thread all",        "fprof --format csv --table all",
        "fprof --format markdown",     "scgprof --thread all --format json",
        "export --format folded",      "export --format svg",
        "export --format perf-script", "show --table all",
    };
    for (size_t i = 0; i < LENGTH_OF(commands); i++)
        cr_assert_null(strpbrk(run_ok("calrep %s", commands[i]), "\033\a\xff"), "%s", commands[i]);
    assert_contains(run_ok("calrep fprof --format csv"), ",\"'=SUM(1,\"\"2\"\")\"\n");
    assert_contains(run_ok("calrep fprof --format markdown"), "`</text><script>&\\|\\xff\\x1b`");
    assert_near(function_number(run_json("calrep fprof --format json"), "=SUM(1,\"2\")", "samples"),
                3);
    cr_assert_str_eq(
        run_ok("calrep export --format svg | python3 -c 'import sys, xml.dom.minidom as x;"
               "print(len(x.parse(sys.stdin).getElementsByTagName(\"script\")))'"),
        "1\n");
}

Test(report_output, csv_is_one_rectangle)
{
    need_program("python3");
    save_service_trace();
    assert_golden("fprof.csv", run_ok("calrep fprof --format csv"));
    assert_contains(run_ok("calrep fprof --thread all --format csv"),
                    "server,100,worker,101,43.75,");
    cr_assert_str_eq(run_ok("calrep scgprof --thread all --format csv --table all | python3 -c '"
                            "import csv, sys; rows = list(csv.reader(sys.stdin));"
                            "print(rows[0][0], len(set(map(len, rows))))'"),
                     "table 1\n");
}

Test(report_output, long_names_give_up_their_least_useful_part)
{
    static const struct {
        size_t width;
        const char *fitted;
    } cases[] = {
        {45, "Table<Key, Value>::insert(Key const&, Value)"},
        {30, "Table<Key, Value>::insert(..)"},
        {22, "Table<..>::insert(..)"},
        {14, "Tabl..sert(..)"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        AUTO_FREE char *name = text_copy(cases[0].fitted);
        fit_name(name, cases[i].width);
        cr_assert_str_eq(name, cases[i].fitted);
    }
    char accents[] = "éééééééé";
    fit_end(accents, 5);
    cr_assert_str_eq(accents, "ééé..");
}

Test(report_output, a_terminal_gets_width_colour_and_a_pager)
{
    struct synthetic *trace = synthetic_create(1);
    const char *name = keep(text_format("long_%0200d", 0));
    synthetic_samples(trace, name, 1);
    synthetic_save(trace, "calrec.clt");
    assert_contains(run_ok("calrep scgprof"), name);
    cr_assert_null(strchr(run_ok("PAGER=false calrep scgprof"), '\033'));
    assert_contains(on_terminal("calrep fprof"), "\033[1mFunction Summary");
    assert_contains(on_terminal("PAGER='sed s/^/paged:/' calrep fprof"), "paged:");
    char *plain = keep(text_copy(on_terminal("NO_COLOR=1 calrep scgprof")));
    cr_assert_null(strchr(plain, '\033'));
    for (char *line; (line = strsep(&plain, "\r\n"));)
        cr_assert_leq(strlen(line), 60, "%s", line);
    assert_contains(on_terminal("calrep export --format pprof; true"), "not for a terminal");
}

Test(report_output, a_file_is_replaced_whole_or_not_at_all)
{
    save_service_trace();
    run_ok(
        "echo precious >out.txt; cp calrec.clt other.clt; chmod 640 out.txt; ln -s out.txt link");
    assert_report_refused("calrep fprof -o out.txt absent.clt", "absent.clt", "check the path");
    assert_report_refused("(ulimit -f 1; calrep scgprof -o out.txt)", "cannot write out.txt",
                          "ulimit");
    assert_report_refused("calrep fprof -o calrec.clt calrec.clt", "is a trace",
                          "name another file");
    assert_report_refused("calrep fprof -o other.clt", "is a trace", "name another file");
    assert_report_refused("calrep fprof -o absent/out.txt", "absent/out.txt", "check the path");
    assert_report_refused("calrep fprof >/dev/full", "No space left", "-o");
    cr_assert_str_eq(run_ok("cmp calrec.clt other.clt && cat out.txt*"), "precious\n");
    run_ok("calrep fprof -o link && calrep fprof | cmp - out.txt && test -L link");
    cr_assert_str_eq(run_ok("stat -c %%a out.txt"), "640\n");
    run_json("calrep fprof -o out.json && cat out.json");
}

Test(report_output, an_interrupted_report_leaves_no_file)
{
    need_program("strace");
    save_service_trace();
    run_ok("mkdir out && echo precious >out/report.txt");
    const char *strace = "LSAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e inject";
    struct outcome ended = run("%s=write:signal=TERM calrep scgprof -o out/report.txt", strace);
    cr_assert_eq(ended.status, 128 + SIGTERM);
    cr_assert_str_eq(run_ok("ls -A out && cat out/*"), "report.txt\nprecious\n");
    /* As on a file system without links. */
    run_ok("%s=linkat:error=EPERM calrep scgprof -o out/report.txt", strace);
    cr_assert_str_eq(run_ok("calrep scgprof | cmp - out/report.txt && ls -A out"), "report.txt\n");
}

Test(report_output, bad_input_gets_one_line_with_the_cure)
{
    save_service_trace();
    run_ok("echo text >notes.txt");
    static const char *const cases[][3] = {
        {"calrep fporf", "no report 'fporf'", "'fprof'"},
        {"calrep sgprof", "no report", "prof'"},
        {"calrep calrec.clt", "name a report", "calrep fprof calrec.clt"},
        {"calrep fprof notes.txt", "notes.txt is not a trace", "calrec"},
        {"calrep fprof --format xml", "'xml'", "csv"},
        {"calrep export --format text", "'text'", "perf-script"},
        {"calrep fprof --sort-by size", "'size'", "samples"},
        {"calrep fprof --group-by host", "'host'", "executable"},
        {"calrep fprof --percent-sample=all", "'all'", "threads"},
        {"calrep fprof --table funcs", "'funcs'", "functions"},
        {"calrep fprof --summary-cutoff 1,2,3,4", "--summary-cutoff", "min_count"},
        {"calrep fprof --process-cutoff 101", "--process-cutoff", "100"},
        {"calrep fprof --time 3-1", "--time", "FROM-TO"},
        {"calrep fprof --focus 'a('", "--focus", "regular expression"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        assert_report_refused(cases[i][0], cases[i][1], cases[i][2]);
    cr_assert_eq(run("calrep fprof --no-such-option").status, 2);
}

Test(report_output, a_cut_trace_gives_what_is_whole)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main;early", 10);
    assert_no_error(trace_writer_flush(trace->writer));
    synthetic_samples(trace, "main;late", 10);
    synthetic_save(trace, "whole.clt");
    run_ok("head -c -5 whole.clt >calrec.clt");
    struct outcome outcome = run("calrep export");
    cr_assert_str_eq(outcome.out, "main;early 10\n");
    assert_contains(outcome.err, "cut short");
    json_t *report = run_json("calrep show --format json");
    cr_assert(json_is_false(json_object_get(json_object_get(report, "run"), "whole")));
    cr_assert_str_eq(column_of(report, "files", "state"), "cut short");
}

Test(report_output, every_report_has_help_with_examples)
{
    run_ok("names=$(calrep --help | awk '/^  [a-z]/ {print $1}'); grep -q scgprof <<<$names && "
           "for name in $names; do calrep $name --help | grep -c \"calrep $name\" || exit; done");
    assert_contains(run_ok("calrep help FPROF"), "Examples:");
}

Test(report_output, a_file_holds_what_its_name_promises)
{
    save_hostile_trace();
    cr_assert_eq(run("calrep fprof -o x.html").status, 2);
    assert_contains(run("calrep export -o x.JSON").err, "export writes no json");
    run_ok("! test -e x.html && calrep fprof --format text -o x.html && calrep export -o x.txt");
    run_ok("calrep fprof --table 'modules, functions' -o x.CSV && grep -q ^modules, x.CSV");
}

Test(report_output, a_long_table_has_each_row_once_and_in_order)
{
    struct synthetic *trace = synthetic_create(1);
    for (int i = 10000; i < 15000; i++)
        synthetic_samples(trace, keep(text_format("step%d", i)), 1);
    synthetic_save(trace, "calrec.clt");
    run_ok("for format in text markdown csv json; do"
           "  calrep fprof --summary-cutoff 0 --table functions --format $format |"
           "      grep -o 'step[0-9]*' | cmp - <(seq -f step%%.0f 10000 14999) || exit; done");
    json_t *tables = json_object_get(run_json("calrep fprof --format json"), "tables");
    cr_assert_eq(json_array_size(json_object_get(tables, "functions")), 5000);
}
