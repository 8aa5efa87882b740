#include "tests/reports/fixtures.h"

Test(export, folded_and_perf_script_are_as_expected)
{
    save_service_trace();
    assert_golden("stacks.folded", run_ok("calrep export --format folded"));
    assert_golden("samples.perf", run_ok("calrep export --format perf-script --time 0.899-0.901"));
    cr_assert_str_eq(run_ok("calrep export --process 201 --count weight"),
                     "main;report 50000000\n");
    cr_assert_str_eq(run_ok("calrep export --format perf-script | grep -c cpu-clock:"), "1000\n");
}

Test(export, perf_script_is_in_order_of_time)
{
    struct synthetic *trace = synthetic_create(1);
    trace->now_ns = 5 * NS_PER_SECOND;
    synthetic_samples(trace, "late", 1);
    trace->now_ns = NS_PER_SECOND;
    synthetic_samples(trace, "_ZN12_GLOBAL__N_15earlyEv", 1);
    synthetic_save(trace, "calrec.clt");
    cr_assert_str_eq(
        run_ok("calrep export --format perf-script | sed -En 's/^\\t *\\w+ (.*)\\+0x.*/\\1/p'"),
        "{anonymous namespace}::early()\nlate\n");
}

Test(export, flame_graph_has_the_shares)
{
    save_service_trace();
    const char *svg = run_ok("calrep export -o flame.svg && cat flame.svg");
    assert_contains(svg,
                    "<svg x=\"5.0000%\" y=\"17\" width=\"55.0000%\" height=\"16\"><title>main\n");
    assert_contains(svg,
                    "<svg x=\"30.0000%\" y=\"51\" width=\"30.0000%\" height=\"16\"><title>parse\n");
}

Test(export, go_pprof_reads_the_same_figures)
{
    need_program("go");
    save_service_trace();
    run_ok("calrep export --thread all -o cpu.pb.gz");
    const char *pprof = "HOME=$PWD go tool pprof -symbolize=none";
    const char *top = run_ok("%s -top cpu.pb.gz | tr -s ' '", pprof);
    assert_contains(top, "Type: cpu");
    assert_contains(top, "350ms 35.00% 35.00% 400ms 40.00% solve");
    assert_contains(top, "550ms 55.00% main");
    assert_contains(
        run_ok("%s -top -sample_index=samples -tagfocus=thread=worker cpu.pb.gz", pprof),
        "accounting for 400, 40.00% of 1000 total");
}

Test(export, inlined_frames_and_lines_reach_every_format)
{
    need_perf_events();
    need_program("go");
    build_brief_sample("shares", "shares.c", "-O2");
    run_ok("calrec -F 4999 ./shares");
    assert_between(folded_percent(run_ok("calrep export"), "main;solve;churn"), 40, 60);
    assert_between(folded_percent(run_ok("calrep export --no-inlines"), "churn"), 0, 0);
    assert_between(
        function_number(run_json("calrep scgprof --inlines --format json"), "churn", "percent"), 85,
        100);
    assert_contains(run_ok("calrep export --format perf-script"), " churn+0x");
    const char *top =
        run_ok("calrep export -o p.pprof && HOME=$PWD go tool pprof -top -lines p.pprof");
    assert_contains(top, "File: shares");
    assert_contains(top, "samples/shares.c:13 (inline)");
}
