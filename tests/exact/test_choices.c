/* What is counted, what is refused, and that every gap is told. */
#include "tests/exact/counted.h"

static void assert_refused(const char *arguments, const char *reason)
{
    struct outcome outcome = run("calrec %s", arguments);
    cr_assert_eq(outcome.status, 125, "%s", outcome.err);
    assert_contains(outcome.err, reason);
    cr_assert_eq(strchr(outcome.err, '\n')[1], 0, "%s", outcome.err);
    run_ok("test ! -e calrec.clt");
}

Test(exact_choices, attaching_and_static_programs_are_refused)
{
    need_perf_events();
    build_program("static", "exact/tails.c", "-static");
    run_ok("echo '#!./static' >script; chmod +x script");
    assert_refused("-m fcount -p $$ -d 1", "cannot be used with -p or -a");
    assert_refused("-m fcount -p $$ true", "cannot be used with -p or -a");
    assert_refused("-m fcount --process sh true", "cannot keep to --process");
    assert_refused("-m cgprof ./static", "./static is statically linked");
    assert_refused("-m fcover ./script", "interpreter");
    assert_refused("--module-include libc true", "give them to calrep");
}

Test(exact_choices, a_program_that_gains_privilege_is_refused)
{
    need_root();
    build_program("tails", "exact/tails.c", "");
    run_ok("chown 65534 tails; chmod u+s tails");
    if (run("findmnt -no OPTIONS -T . | grep -q nosuid").status == 0)
        cr_skip_test("the scratch folder is mounted nosuid");
    assert_refused("-m fcount ./tails", "set-user-ID");
}

Test(exact_choices, a_static_child_runs_untouched_and_is_named)
{
    build_program("static", "exact/lives.c", "-static -w 2>/dev/null");
    count_unchanged("fcount", "env -i ./static surroundings");
    assert_contains(run_ok("calrep fcount run.clt"), "./static is statically linked");
}

Test(exact_choices, a_child_that_cannot_reach_calrec_is_named)
{
    if (run("unshare -Un true").status != 0)
        cr_skip_test("network namespaces are not allowed");
    build_program("tails", "exact/tails.c", "");
    count_unchanged("fcount", "unshare -Un ./tails");
    assert_contains(run_ok("calrep fcount run.clt"), "not counted, first ./tails");
}

Test(exact_choices, an_exec_that_bypasses_the_c_library_is_told)
{
    build_program("lives", "exact/lives.c", "");
    count_unchanged("fcount", "./lives raw_exec");
    assert_contains(run_ok("calrep fcount run.clt"), "are not counted: 1 of them");
    count_unchanged("fcount", "./lives execs");
    cr_assert_null(strstr(run_ok("calrep fcount run.clt"), "not counted"));
}

static bool has_module(json_t *report, const char *module)
{
    return find_row(report, "modules", "module", module);
}

Test(exact_choices, modules_are_chosen_by_name)
{
    build_program("lives", "exact/lives.c", "");
    build_program("a.so", "exact/plugin.c", "-shared -fPIC");
    run_ok("cp a.so b.so");
    json_t *report = count_unchanged("fcount", "./lives plugins");
    cr_assert(has_module(report, "lives") && has_module(report, "a.so"));
    cr_assert_not(has_module(report, "libc.so.6"));

    run_ok("calrec -m fcount --module-exclude a:lives ./lives plugins");
    report = run_json("calrep fcount --format json");
    cr_assert(has_module(report, "b.so") && !has_module(report, "a.so") &&
              !has_module(report, "lives"));

    run_ok("calrec -m fcount --module-include libc,'ld-linux*' ./lives plugins");
    report = run_json("calrep fcount --format json");
    assert_calls(report, "dlclose", 40);
    cr_assert_not(has_module(report, "lives"));

    assert_contains(run("calrec -m fcount --module-include libnone true").err, "matches no module");
}

Test(exact_choices, a_module_with_text_relocations_is_listed_with_the_reason)
{
    build_program("lives", "exact/lives.c", "");
    run_ok("printf '.text\\n.quad plugin_entry\\n.section .note.GNU-stack\\n' >pointer.s");
    build_program("a.so", "exact/plugin.c", "-shared -fPIC pointer.s -Wl,-z,notext");
    run_ok("cp a.so b.so");
    json_t *row = find_row(count_unchanged("fcount", "./lives plugins"), "not_counted", "function",
                           "plugin_entry");
    cr_assert(row);
    assert_contains(json_string_value(json_object_get(row, "reason")), "text relocations");
}

Test(exact_choices, calls_before_a_delay_are_left_out)
{
    need_perf_events();
    build_program("lives", "exact/lives.c", "");
    assert_contains(run("calrec -m fcount --delay 100 ./lives seven").err,
                    "before measuring began");
    assert_calls(run_json("calrep fcount --format json"), "counted", 0);
}

static void build_container()
{
    build_program("container", "exact/without_events.c", "");
    if (run("./container true").status != 0)
        cr_skip_test("seccomp filters are not available");
}

Test(exact_choices, counts_need_no_perf_events)
{
    build_container();
    build_program("lives", "exact/lives.c", "");
    run_ok("./container calrec -m fcount sh -c './lives seven; ./lives seven'");
    assert_calls(run_json("calrep fcount --format json"), "counted", 14);
    run_ok("./container calrec -m fcover ./lives seven");
    json_t *row =
        find_row(run_json("calrep fcover --format json"), "functions", "function", "counted");
    cr_assert(json_is_true(json_object_get(row, "reached")));
    cr_assert_eq(run("./container calrec -m fcount sh -c 'exit 3'").status, 3);
}

Test(exact_choices, what_needs_perf_events_says_that_they_are_refused)
{
    build_container();
    const char *const needy[] = {"cgprof", "cstack", "ecount", "cpu", "fcount --memory-usage"};
    for (size_t i = 0; i < LENGTH_OF(needy); i++) {
        struct outcome outcome = run("./container calrec -m %s true", needy[i]);
        cr_assert_eq(outcome.status, 125, "%s", needy[i]);
        assert_contains(outcome.err, "cannot open event");
    }
    const char *verdicts = run("./container calrec --check | tr -s ' '").out;
    assert_contains(verdicts, "\n fcount yes\n");
    assert_contains(verdicts, "\n cstack no: ");
}

Test(exact_choices, memory_is_read_beside_coverage)
{
    need_perf_events();
    run_ok("calrec -m fcover --memory-usage sleep 0.3");
    cr_assert(find_row(run_json("calrep usage --format json"), "memory", "process", "sleep"));
}

Test(exact_choices, nothing_is_said_of_sampling)
{
    struct outcome outcome =
        run("calrec -m fcount -F 1000000 sh -c 'for i in $(seq 99); do (:); done'");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert_null(strstr(outcome.err, "sampling"), "%s", outcome.err);
    cr_assert_null(strstr(run_ok("calrep fcount"), "samples"));
}

Test(exact_choices, a_richer_trace_gives_the_plainer_reports)
{
    need_perf_events();
    build_program("lives", "exact/lives.c", "");
    run_ok("calrec -m cgprof ./lives seven");
    assert_calls(run_json("calrep fcount --format json"), "counted", 7);
    json_t *report = run_json("calrep fcover --format json");
    cr_assert(json_is_true(
        json_object_get(find_row(report, "functions", "function", "counted"), "reached")));
    cr_assert(json_is_false(
        json_object_get(find_row(report, "functions", "function", "never_called"), "reached")));
    assert_contains(run("calrec -m fcover ./lives seven && calrep fcount").err, "-m fcount");
}

Test(exact_choices, calls_outside_user_regions_are_left_out)
{
    need_perf_events();
    build_program("regions", "exact/regions.c", "");
    run_ok("calrec -m fcount --user-regions program ./regions");
    assert_calls(run_json("calrep fcount --format json"), "counted", 3);
}
