/* What is not samples reaches diff through the marked columns of its own report. */
#include "format/streams/exact.h"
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

#define CALLS_FOR_A_WHILE "sh -c './base; sleep 1.3; ./base; ./base'"

Test(compare, the_rotated_files_of_a_program_are_one_run)
{
    record_both("-m fcount");
    run_ok("mkdir parts; calrec -m cgprof --module-include base --rotate 1s -o "
           "parts/r.clt " CALLS_FOR_A_WHILE " &"
           "calrec -m cgprof --module-include base -o whole.clt " CALLS_FOR_A_WHILE
           "; wait $!; test -e parts/r.000002.clt");
    json_t *report = diff_of("parts whole.clt");
    json_t *row = find_row(report, "functions_by_calls", "function", "touch");
    cr_assert(number_at(row, "base") == 3000 && number_at(row, "new") == 3000);
    json_t *base = json_object_get(json_object_get(report, "run"), "base");
    cr_assert_eq(number_at(base, "runs"), 1);
    json_t *summed = json_object_get(run_json("calrep fprof --format json parts/*"), "run");
    cr_assert_eq(number_at(base, "samples"), number_at(summed, "samples"));
}

Test(compare, calls_that_stop_early_are_no_measure)
{
    record_both("-m cgprof");
    run_ok("calrec -m cgprof -o whole.clt " CALLS_FOR_A_WHILE " && head -c -20 whole.clt >cut.clt");
    struct outcome outcome = run("calrep diff --format json cut.clt whole.clt");
    assert_contains(outcome.err, "cut.clt is not whole, so its calls stop early");
    cr_assert_null(strstr(outcome.out, "functions_by_calls"));
    assert_contains(run_ok("calrep merge -o copy.clt cut.clt; calrep cgprof copy.clt"),
                    "no cost per call");
}

static void save_calls(const char *name, const char *ending, uint64_t calls)
{
    struct synthetic *trace = trace_named(name);
    synthetic_fact(trace, FACT_MEASUREMENTS, "fcount");
    synthetic_fact(trace, FACT_ENDING, ending);
    uint32_t stack = synthetic_stack(trace, "step");
    trace_writer_add(trace->writer,
                     trace_add_records(&trace->tables, trace->run, TRACE_EXACT_CALLS),
                     (uint64_t[]){trace->tables.stacks.items[stack].frame, 0, 0, calls});
    synthetic_save(trace, name);
}

Test(compare, calls_in_a_window_follow_the_machines_speed)
{
    save_calls("base.clt", "exit status 0", 100000);
    save_calls("new.clt", "exit status 0", 110000);
    cr_assert_eq(run("calrep diff --fail-above 5 base.clt new.clt").status, 1);
    save_calls("base.clt", "detached", 100000);
    save_calls("new.clt", "detached", 110000);
    json_t *row = first_row(diff_of("--fail-above 5 base.clt new.clt"), "functions_by_calls");
    assert_text(text_at(row, "verdict"), "noise");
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
