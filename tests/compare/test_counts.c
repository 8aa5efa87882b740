/* What is not samples reaches diff through the marked columns of its own report. */
#include "tests/compare/sides.h"

static void record_both(const char *options)
{
    need_perf_events();
    build_program("base", "compare/counted.c", "-DCALLS=1000");
    build_program("new", "compare/counted.c", "-DCALLS=1100");
    run_ok("for side in base new; do calrec %s -o $side.clt ./$side; done", options);
}

Test(compare, calls_are_exact_and_gate)
{
    record_both("-m fcount");
    json_t *report = diff_of("base.clt new.clt"), *first = first_row(report, "functions");
    assert_text(text_at(first, "function"), "touch");
    assert_near(number_at(first, "change_low"), 100);
    assert_near(number_at(first, "change_high"), 100);
    assert_text(verdict_of(report, "wait_longer"), "new");
    assert_text(verdict_of(report, "main"), "noise");
    cr_assert_eq(run("calrep diff --fail-above 9 base.clt new.clt").status, 1);
    cr_assert_eq(run("calrep diff --fail-above 11 base.clt new.clt").status, 0);
    report = run_json("calrep trend --format json base.clt new.clt");
    assert_near(number_at(function_row(report, "touch"), "step"), 100);
    assert_refused("calrep diff -o out.svg base.clt new.clt", "needs samples");
    assert_refused("calrep diff base.clt \"$SRC\"/tests/frozen/fprof.clt", "unlike events");
}

Test(compare, calls_in_a_merged_trace_are_the_mean_of_the_runs_that_counted_them)
{
    record_both("-m fcount");
    run_ok("calrec -m fcount -o again.clt ./base && calrep merge -o both.clt base.clt again.clt && "
           "calrep merge -o mixed.clt \"$SRC\"/tests/frozen/fprof.clt base.clt");
    static const char *const sides[] = {"mixed.clt", "base.clt,both.clt"};
    for (size_t i = 0; i < LENGTH_OF(sides); i++) {
        json_t *report = run_json("calrep diff --format json %s new.clt", sides[i]);
        assert_near(number_at(function_row(report, "touch"), "change"), 100);
    }
}

Test(compare, coverage_shows_what_is_newly_reached_but_is_no_cost)
{
    record_both("-m fcover");
    assert_text(verdict_of(diff_of("--fail-above 0 base.clt new.clt"), "wait_longer"), "new");
}

Test(compare, calls_stand_beside_samples)
{
    record_both("-m cgprof");
    json_t *first = first_row(diff_of("base.clt new.clt"), "functions_by_calls");
    assert_near(number_at(first, "change"), 100);
}

Test(compare, event_counts)
{
    record_both("-m ecount -e page-faults");
    json_t *row = find_row(diff_of("base.clt new.clt"), "counts", "event", "page-faults");
    assert_between(number_at(row, "change"), 900, 1100);
    assert_text(text_at(row, "verdict"), "grew");
}

Test(compare, wall_time)
{
    record_both("-m cstack");
    json_t *row =
        find_row(diff_of("base.clt new.clt"), "inclusive_functions", "function", "wait_longer");
    assert_between(number_at(row, "new"), 0.9, 2);
    assert_text(text_at(row, "verdict"), "new");
}
