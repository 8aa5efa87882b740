#include "tests/compare/sides.h"

#define STEADY "main;a 1000,main;b 1000,main;c 1000,main;d 1000"

Test(compare, a_trace_equals_itself)
{
    save_samples("run.clt", STEADY);
    json_t *report = diff_of("--fail-above 0 run.clt run.clt");
    cr_assert_eq(significant_rows(report), 0);
    assert_near(number_at(function_row(report, "a"), "base"), 1);
    assert_near(number_at(first_row(report, "totals"), "change"), 0);
    assert_contains(run_ok("calrep diff run.clt run.clt"), "With one trace a side");
}

Test(compare, one_slower_function_leaves_the_others_alone)
{
    json_t *report =
        diff_of_samples("main;hot 4500,main;other 500", "main;hot 6165,main;other 500");
    json_t *first = first_row(report, "functions");
    assert_text(text_at(first, "function"), "hot");
    assert_text(text_at(first, "verdict"), "grew");
    assert_near(number_at(first, "change_percent"), 37);
    assert_between(1.665, number_at(first, "change_low"), number_at(first, "change_high"));
    assert_near(number_at(function_row(report, "other"), "change"), 0);
    assert_text(verdict_of(report, "other"), "noise");
    assert_text(text_at(first_row(report, "totals"), "verdict"), "grew");
}

Test(compare, real_changes_come_first_and_largest_first)
{
    json_t *report =
        diff_of_samples("main;big 9000,main;a 900,main;b 900,main;up 20,main;down 700",
                        "main;big 9350,main;a 910,main;b 900,main;up 320,main;down 100");
    const char *expected[][2] = {{"down", "shrank"}, {"up", "grew"}, {"big", "noise"}};
    for (size_t i = 0; i < LENGTH_OF(expected); i++) {
        json_t *row = json_array_get(rows_of(report, "functions"), i);
        assert_text(text_at(row, "function"), expected[i][0]);
        assert_text(text_at(row, "verdict"), expected[i][1]);
    }
    const char *text = run_ok("calrep diff base.clt new.clt");
    assert_contains(text, "[3 other functions]");
    cr_assert_null(strstr(text, " big\n"));
    assert_contains(run_ok("calrep diff --all base.clt new.clt"), " big\n");
}

Test(compare, a_slower_machine_is_no_regression_and_hides_none)
{
    json_t *report = diff_of_samples(STEADY, "main;a 1150,main;b 1150,main;c 1150,main;d 1150");
    cr_assert_eq(significant_rows(report), 0);
    assert_between(number_at(first_row(report, "totals"), "machine_factor"), 1.12, 1.15);
    report = diff_of_samples(STEADY, "main;a 900,main;b 900,main;c 900,main;d 1300");
    assert_text(verdict_of(report, "d"), "grew");
    assert_text(verdict_of(report, "a"), "noise");
}

Test(compare, a_slowdown_of_everything_is_real_once_no_machine_explains_it)
{
    json_t *report = diff_of_samples(STEADY, "main;a 1500,main;b 1500,main;c 1500,main;d 1500");
    assert_text(text_at(first_row(report, "totals"), "verdict"), "grew");
    report = diff_of_samples("main;only 2000", "main;only 2740");
    assert_text(verdict_of(report, "only"), "grew");
    cr_assert_eq(significant_rows(diff_of_samples("main;only 2000", "main;only 2250")), 0);
    cr_assert_eq(run("calrep diff --machine-noise 1 --fail-above 10 base.clt new.clt").status, 1);
}

static void save_preempted(const char *name, const char *stacks, uint64_t preemptions)
{
    struct synthetic *trace = with_samples(trace_named(name), stacks);
    synthetic_total(trace, TOTAL_CPU_NS, trace->now_ns);
    synthetic_total(trace, TOTAL_INVOLUNTARY_SWITCHES, preemptions);
    synthetic_save(trace, name);
}

Test(compare, a_crowded_machine_excuses_only_an_even_slowdown_of_the_side_that_suffered_it)
{
    const char *slower = "main;a 1400,main;b 1400,main;c 1400,main;d 1400";
    save_preempted("idle.clt", STEADY, 20);
    save_preempted("crowded.clt", STEADY, 3000);
    save_preempted("idle-slower.clt", slower, 30);
    save_preempted("crowded-slower.clt", slower, 4000);
    save_preempted("crowded-d.clt", "main;a 1400,main;b 1400,main;c 1400,main;d 2400", 4000);
    cr_assert_eq(significant_rows(diff_of("idle.clt crowded-slower.clt")), 0);
    cr_assert_eq(significant_rows(diff_of("crowded-slower.clt idle.clt")), 0);
    assert_contains(run_ok("calrep diff idle.clt crowded-slower.clt"), "New was preempted");
    assert_contains(run_ok("calrep trend --by trace idle.clt crowded-slower.clt"), "0 steps");
    const char *real[] = {"idle.clt idle-slower.clt", "crowded.clt idle-slower.clt",
                          "crowded.clt crowded-slower.clt"};
    for (size_t i = 0; i < LENGTH_OF(real); i++)
        assert_text(text_at(first_row(diff_of(real[i]), "totals"), "verdict"), "grew");
    json_t *report = diff_of("idle.clt crowded-d.clt");
    assert_text(verdict_of(report, "d"), "grew");
    assert_text(verdict_of(report, "a"), "noise");
}

Test(compare, inclusive_cost_counts_recursion_once)
{
    json_t *report =
        diff_of_samples(STEADY ",main;r;s;r;s;r;leaf 100", STEADY ",main;r;s;r;s;r;leaf 900");
    json_t *row = find_row(report, "inclusive_functions", "function", "r");
    assert_near(number_at(row, "base"), 0.1);
    assert_near(number_at(row, "new"), 0.9);
    assert_text(text_at(row, "verdict"), "grew");
    assert_near(number_at(function_row(report, "leaf"), "inclusive_change"), 0.8);
}

Test(compare, modules_threads_and_paths)
{
    for (int side = 0; side < 2; side++) {
        const char *name = side ? "new.clt" : "base.clt";
        struct synthetic *trace =
            with_samples(trace_named(name), STEADY ",main;a;libc.so.6`memcpy 300");
        synthetic_thread(trace, "app", 100, side ? "worker-7" : "worker-12", 101 + side);
        synthetic_samples(trace, "work;libc.so.6`memcpy", side ? 900 : 200);
        synthetic_save(trace, name);
    }
    json_t *report = diff_of("base.clt new.clt");
    const char *tables[][3] = {{"modules", "module", "libc.so.6"},
                               {"threads", "thread", "worker-#"}};
    for (size_t i = 0; i < LENGTH_OF(tables); i++) {
        json_t *row = first_row(report, tables[i][0]);
        assert_text(text_at(row, tables[i][1]), tables[i][2]);
        assert_text(text_at(row, "verdict"), "grew");
        assert_near(number_at(row, "change"), 0.7);
    }
    json_t *path = first_row(report, "call_paths");
    assert_text(keep(json_dumps(json_object_get(path, "path"), 0)), "[\"memcpy\", \"work\"]");
    assert_near(number_at(path, "base"), 0.2);
    report = diff_of("--skip-functions memcpy base.clt new.clt");
    assert_near(number_at(function_row(report, "work"), "change"), 0.7);
    cr_assert_eq(json_array_size(rows_of(report, "modules")), 1);
    report = diff_of("--thread 'worker*' base.clt new.clt");
    assert_near(number_at(first_row(report, "totals"), "new"), 0.9);
}

Test(compare, the_gate)
{
    save_samples("base.clt", STEADY);
    save_samples("slower.clt", STEADY ",main;d 600");
    save_samples("offset.clt", "main;a 1000,main;b 1000,main;c 400,main;d 1600");
    cr_assert_eq(run("calrep diff base.clt slower.clt").status, 0);
    struct outcome failed = run("calrep diff --fail-above 10%% base.clt slower.clt");
    cr_assert_eq(failed.status, 1);
    assert_contains(failed.out, "FAILED: d grew");
    cr_assert_eq(run("calrep diff --fail-above 16 base.clt slower.clt").status, 0);
    cr_assert_eq(run("calrep diff --fail-above 0 slower.clt base.clt").status, 0);
    cr_assert_eq(run("calrep diff --fail-above 10 base.clt offset.clt").status, 1);
    cr_assert_eq(run("calrep diff --fail-above 10 -o out.md base.clt slower.clt").status, 1);
    assert_contains(run_ok("cat out.md"), "| `grew` | `app` | `d` |");
    assert_refused("calrep diff --fail-above much base.clt slower.clt", "--fail-above");
}

/* Runs with these many samples in `varied`, which begin in turns with the other side's or not. */
static void save_side(const char *folder, const int *varied, size_t count, int first_start,
                      int step)
{
    run_ok("mkdir -p '%s'", folder);
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = text_format("%s/%zu.clt", folder, i);
        AUTO_FREE char *start = text_format("%d000000000", first_start + step * (int)i);
        struct synthetic *trace = with_samples(trace_named(name), STEADY);
        synthetic_fact(trace, FACT_START, start);
        synthetic_samples(trace, "main;varied", varied[i]);
        synthetic_save(trace, name);
    }
}

Test(compare, several_runs_find_less_and_distrust_what_varies)
{
    save_side("base", (int[]){400, 405, 395, 410, 390}, 5, 100, 2);
    save_side("new é", (int[]){520, 510, 515, 525, 505}, 5, 101, 2);
    assert_text(verdict_of(diff_of("base/0.clt 'new é/0.clt'"), "varied"), "noise");
    json_t *report = diff_of("base 'new é/'");
    assert_text(verdict_of(report, "varied"), "grew");
    assert_near(number_at(function_row(report, "varied"), "base"), 0.4);
    assert_near(number_at(json_object_get(json_object_get(report, "run"), "new"), "runs"), 5);
    const char *others[] = {"base/*.clt vs new*/*.clt", "'base/*.clt' 'new*'",
                            "base/0.clt,'base/[1-4].clt' new*"};
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        cr_assert(
            json_equal(rows_of(diff_of(others[i]), "functions"), rows_of(report, "functions")));
    run_ok("cat base/*.clt > merged.clt");
    cr_assert(
        json_equal(rows_of(diff_of("merged.clt new*"), "functions"), rows_of(report, "functions")));

    save_side("wild", (int[]){100, 1500, 200, 1300, 900}, 5, 101, 2);
    assert_text(verdict_of(diff_of("base/0.clt wild/1.clt"), "varied"), "grew");
    assert_text(verdict_of(diff_of("base wild"), "varied"), "noise");
}

Test(compare, sides_recorded_in_turns_show_a_smaller_change_of_the_whole)
{
    save_side("base", (int[]){0, 10, 5, 20, 0}, 5, 100, 2);
    for (int is_later = 0; is_later < 2; is_later++) {
        for (int i = 0; i < 5; i++) {
            AUTO_FREE char *name = text_format("new%d.clt", i);
            AUTO_FREE char *start = text_format("%d000000000", 101 + 2 * i + 100 * is_later);
            struct synthetic *trace =
                with_samples(trace_named(name), "main;a 1080,main;b 1080,main;c 1080,main;d 1080");
            synthetic_fact(trace, FACT_START, start);
            synthetic_save(trace, name);
        }
        assert_text(text_at(first_row(diff_of("base vs new?.clt"), "totals"), "verdict"),
                    is_later ? "noise" : "grew");
    }
}

Test(compare, a_copy_of_a_run_is_no_further_evidence)
{
    save_side("base", (int[]){400}, 1, 100, 2);
    save_side("new", (int[]){520}, 1, 101, 2);
    run_ok("for i in 1 2 3 4 5; do cp base/0.clt base/$i.clt; cp new/0.clt new/$i.clt; done");
    cr_assert_eq(significant_rows(diff_of("base new")), 0);
    assert_contains(run("calrep diff base new").err, "is a copy");
}

Test(compare, the_flame_graph_colours_real_changes)
{
    save_samples("base.clt", STEADY ",main;a;old 600");
    save_samples("new.clt", STEADY ",main;b;y;<script> 900");
    need_program("python3");
    run_ok("calrep diff -o out.svg base.clt new.clt; python3 -c \"import xml.dom.minidom as m; "
           "m.parse('out.svg')\"");
    const char *fills = run_ok("tr -d '\\n' < out.svg | sed 's/<title>/\\n/g' | "
                               "sed -nE 's/^([a-z]+).*fill=\"(#[0-9a-f]{6})\".*/\\1 \\2/p'");
    assert_contains(fills, "\nc #dddddd");
    assert_contains(fills, "old #64a0ff");
    assert_contains(fills, "y #ff6464");
}

Test(compare, bad_arguments)
{
    save_samples("run.clt", STEADY);
    run_ok("mkdir empty; echo text > notes.txt");
    assert_refused("calrep diff run.clt", "two sides");
    assert_refused("calrep diff run.clt run.clt run.clt", "BASE... vs NEW...");
    assert_refused("calrep diff run.clt empty", "holds no *.clt");
    assert_refused("calrep diff run.clt absent.clt", "absent.clt");
    assert_refused("calrep diff notes.txt run.clt", "notes.txt");
    assert_refused("calrep diff --confidence 0.95 run.clt run.clt", "50 to");
}
