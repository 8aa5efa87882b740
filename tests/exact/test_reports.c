/* fcount, fcover and cgprof as users read them. */
#include "tests/exact/counted.h"

static bool is_reached(json_t *report, const char *function)
{
    json_t *reached =
        json_object_get(find_row(report, "functions", "function", function), "reached");
    cr_assert(json_is_boolean(reached), "%s has no verdict", function);
    return json_is_true(reached);
}

static void record_two_lives(const char *measurement)
{
    need_perf_events();
    build_program("lives", "exact/lives.c", "");
    run_ok("for way in seven jumps; do calrec -m %s -o $way.clt ./lives $way; done", measurement);
}

Test(exact_reports, fcount_adds_traces_up_and_needs_no_binary)
{
    record_two_lives("func_count");
    json_t *row = find_row(run_json("calrep fcount --format json seven.clt"), "functions",
                           "function", "counted");
    assert_contains(json_string_value(json_object_get(row, "file")), "exact/lives.c");
    run_ok("rm lives");
    json_t *report = run_json("calrep fcount --format json seven.clt jumps.clt");
    assert_calls(report, "counted", 1007);
    assert_calls(report, "main", 2);
    assert_calls(report, "never_called", 0);
    const char *text = run_ok("calrep fcount --focus '^(main|dive)$' jumps.clt");
    assert_contains(text, "1,000  lives   dive");
    cr_assert_null(strstr(text, "counted\n"), "%s", text);
    struct outcome split =
        run("calrep fcount --thread 1 seven.clt; calrep fcount --time 0-1 seven.clt");
    cr_assert_eq(split.status, 2);
    assert_contains(split.err, "sums over the whole run");
}

Test(exact_reports, fcover_merges_and_sums_by_module_directory_and_file)
{
    record_two_lives("fcover");
    json_t *one = run_json("calrep fcover --format json seven.clt");
    json_t *both = run_json("calrep fcover --format json seven.clt jumps.clt");
    cr_assert(is_reached(one, "repeat") && !is_reached(one, "dive"));
    cr_assert(is_reached(both, "repeat") && is_reached(both, "dive"));
    cr_assert_not(is_reached(both, "never_called"));
    /* main, seven, repeat and counted; then jumps and dive */
    const char *file =
        json_string_value(json_object_get(find_row(one, "functions", "function", "main"), "file"));
    const char *folder = keep(strndup(file, strrchr(file, '/') - file));
    cr_assert_eq(number_at(find_row(one, "files", "file", file), "reached"), 4);
    cr_assert_eq(number_at(find_row(both, "files", "file", file), "reached"), 6);
    cr_assert_eq(number_at(find_row(both, "directories", "directory", folder), "reached"), 6);
    cr_assert_gt(number_at(find_row(both, "modules", "module", "lives"), "unreached"), 10);

    const char *text = run_ok("calrep fcover -r File seven.clt");
    assert_contains(text, "Source File Summary");
    cr_assert(!strstr(text, "never_called") && !strstr(text, "[unknown]"), "%s", text);
}

Test(exact_reports, genhtml_accepts_the_lcov_file)
{
    need_program("genhtml");
    record_two_lives("fcover");
    const char *info = run_ok("calrep fcover --format lcov seven.clt jumps.clt | tee lives.info");
    assert_contains(info, "FNDA:1,dive\n");
    assert_contains(info, "FNDA:0,never_called\n");
    struct outcome page = run("genhtml -o pages lives.info");
    cr_assert(page.status == 0 && !*page.err, "%s", page.err);
    assert_contains(page.out, "(6 of ");

    run_ok("strip lives; calrec -m fcover ./lives seven; echo old >kept.info");
    assert_contains(run("calrep fcover --format lcov -o kept.info").err, "build with -g");
    cr_assert_str_eq(run_ok("cat kept.info"), "old\n");
}

Test(exact_reports, cgprof_measures_what_call_counts_get_wrong)
{
    build_once("calls", "gcc -O2 -g -o calls \"$SRC/samples/calls.c\"");
    json_t *report = count_unchanged("cgprof", "./calls");
    cr_assert_eq(calls_between(report, "often", "work"), 990);
    cr_assert_eq(calls_between(report, "seldom", "work"), 10);
    json_t *work = find_row(report, "functions", "function", "work");
    cr_assert_eq(number_at(work, "calls"), 1000);
    cr_assert_gt(number_at(work, "self_per_call"), 1000);
    json_t *seldom = find_row(report, "misleading_counts", "caller", "seldom");
    cr_assert(seldom);
    assert_between(number_at(seldom, "measured_percent"), 70, 98);
    assert_between(number_at(seldom, "by_calls_percent"), 0.5, 1.01);
    assert_contains(run_ok("calrep cgprof --sort-by call-count run.clt"), "as gprof does");

    const char *filtered = run_ok("calrep cgprof --focus seldom run.clt");
    assert_contains(filtered, "Calls are left out");
    cr_assert_null(strstr(filtered, "per Call"));
}

Test(exact_reports, stacks_are_whole_and_show_no_stub)
{
    need_perf_events();
    build_program("lives", "exact/lives.c", "");
    run_ok("calrec -m cgprof -F 20000 sh -c 'for i in 1 2 3 4 5; do ./lives threads; done'");
    const char *folded = run_ok("calrep export --format folded --focus '^(repeat|counted)$'");
    assert_between(folded_percent(folded, ";thread_main;repeat(;counted)?( |$|;)"), 99, 100);
    cr_assert_null(strstr(run_ok("calrep show"), "memfd"));
}
