/* The kernel's own events, which every machine has, and hardware events where there is a PMU. */
#include "tests/counters/support.h"

static void begin()
{
    need_perf_events();
    build_program("faults", "counters/faults.c", "-fno-ipa-cp");
}

TestSuite(counters_live, .init = begin);

Test(counters_live, traps_finds_each_fault_by_code_and_by_data)
{
    run_ok("calrec -m traps -s 1 ./faults");
    json_t *report = run_json("calrep traps --format json");
    if (number_at(json_object_get(report, "run"), "lost") > 0)
        cr_skip_test("a ring overflowed, as the small ones of an ordinary user do");
    static const struct {
        const char *function, *data;
        double pages;
    } cases[] = {{"touch_table", "table", 400},
                 {"touch_mapping", "[anonymous]", 300},
                 {"touch_heap", "[heap]", 200},
                 {"touch_stack", "[stack]", 100}};
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        assert_between(cell_of(report, "functions", "function", cases[i].function, "minor_faults"),
                       cases[i].pages - 2, cases[i].pages + 2);
        assert_between(cell_of(report, "data", "data", cases[i].data, "traps"), cases[i].pages,
                       cases[i].pages + 20);
    }
    cr_assert_eq(cell_of(report, "counts", "event", "minor-faults", "count"),
                 number_at(json_array_get(table_of(report, "processes"), 0), "minor_faults"));
}

Test(counters_live, traps_estimates_faults_from_its_usual_period_and_sees_major_ones)
{
    run_ok("dd if=faults of=cold conv=fsync 2>&1; dd if=cold iflag=nocache count=0 2>&1; chmod +x "
           "cold; calrec -m traps ./cold");
    json_t *report = run_json("calrep traps --format json --traps-reported minor,MAJOR");
    assert_between(cell_of(report, "functions", "function", "touch_table", "minor_faults"),
                   400 - 3 * 47, 400 + 3 * 47);
    cr_assert_eq(number_at(json_array_get(table_of(report, "processes"), 0), "major_faults"),
                 cell_of(report, "counts", "event", "major-faults", "count"));
    assert_contains(run("calrep traps --traps-reported x1").err, "choose from");
}

Test(counters_live, traps_charges_an_exception_to_its_instruction)
{
    need_root();
    if (run("unshare -m mount -t tracefs none /sys/kernel/tracing").status != 0)
        cr_skip_test("tracefs cannot be mounted");
    run_ok("calrec -m traps ./faults");
    json_t *report = run_json("calrep traps --format json");
    cr_assert_eq(cell_of(report, "functions", "function", "touch_forbidden", "invalid_access"), 7);
    cr_assert_eq(cell_of(report, "modules", "module", "faults", "invalid_access"), 7);
    cr_assert_eq(number_at(json_array_get(table_of(report, "processes"), 0), "invalid_access"), 7);
}

Test(counters_live, ecount_counts_children_as_perf_stat_does)
{
    need_program("perf");
    const char *program = "sh -c './faults; ./faults'";
    json_t *report =
        run_json("calrec -m ecount -e PF:u,task-clock %s; calrep ecount --format json", program);
    double expected = atof(run_ok("perf stat -x, -e page-faults:u %s 2>&1", program));
    assert_between(cell_of(report, "counts", "event", "page-faults", "count"), expected - 40,
                   expected + 40);
    assert_between(cell_of(report, "metrics", "metric", "cpus_used", "value"), 0.001, 1.5);
}

Test(counters_live, cpu_gives_a_series_whose_intervals_add_up)
{
    run_ok("calrec -m cpu:kernel -s 20ms sh -c 'sleep 0.1; ./faults; sleep 0.1'");
    json_t *report = run_json("calrep cpu --format json");
    json_t *rate = find_row(report, "statistics", "metric", "minor_fault_rate");
    cr_assert_geq(number_at(rate, "intervals"), 3);
    cr_assert_eq(json_array_size(table_of(report, "kernel_samples")), number_at(rate, "intervals"));
    cr_assert(number_at(rate, "minimum") < number_at(rate, "mean") &&
              number_at(rate, "mean") < number_at(rate, "maximum"));
    assert_between(cell_of(report, "counts", "event", "minor-faults", "count"), 1000, 2000);
}

Test(counters_live, samples_any_event_and_pmu_trace_lists_counts)
{
    const char *said =
        run_ok("calrec -m pmu_trace -s 50,,page-faults -e minor-faults taskset -c 0 ./faults 2>&1");
    json_t *samples = table_of(run_json("calrep pmu_trace --format json"), "samples");
    assert_between(json_array_size(samples), 18, 30);
    if (strstr(said, "before Linux 6.12"))
        cr_skip_test("this kernel gives no counts in samples");
    for (size_t i = 0; i < json_array_size(samples); i++) {
        json_t *row = json_array_get(samples, i);
        cr_assert_eq(number_at(row, "page-faults"), 50);
        assert_between(number_at(row, "minor-faults"), 40, 51);
    }
}

Test(counters_live, an_ordinary_user_is_told_the_sysctl)
{
    if (atoi(run_ok("cat /proc/sys/kernel/perf_event_paranoid")) != 2)
        cr_skip_test("kernel.perf_event_paranoid is not 2");
    struct outcome refused = run("%s calrec -e context-switches touch ran", as_ordinary_user());
    cr_assert_eq(refused.status, 125);
    assert_contains(refused.err,
                    "run `sudo sysctl kernel.perf_event_paranoid=1`, or give calrec CAP_PERFMON");
    run_ok("test ! -e ran");
}

/* Skips where this machine cannot make the measurement. */
static json_t *measure_misses(const char *measurement)
{
    need_perf_events();
    struct outcome trial = run("calrec -m %s true", measurement);
    if (trial.status != 0)
        cr_skip_test("%.*s", (int)strcspn(trial.err, ";\n"), trial.err);
    build_program("misses", "counters/misses.c", "");
    return run_json("calrec -m %s ./misses && calrep %s --format json", measurement, measurement);
}

Test(counters_hardware, cycles_has_a_breakdown)
{
    json_t *report = measure_misses("cycles");
    assert_between(cell_of(report, "metrics", "metric", "ipc", "value"), 0.05, 8);
    assert_between(cell_of(report, "functions", "function", "chase", "percent"), 5, 95);
}

Test(counters_hardware, dcache_blames_the_pointer_chase)
{
    assert_between(cell_of(measure_misses("dcache"), "functions", "function", "chase", "percent"),
                   25, 100);
}

Test(counters_hardware, dtlb_blames_the_pointer_chase)
{
    assert_between(cell_of(measure_misses("dtlb"), "functions", "function", "chase", "percent"), 50,
                   100);
}

Test(counters_hardware, branch_blames_the_random_branch)
{
    assert_between(cell_of(measure_misses("branch"), "functions", "function", "guess", "percent"),
                   50, 100);
}

Test(counters_hardware, icache_itlb_and_alat_record_and_report)
{
    static const char *const names[] = {"icache", "itlb", "alat"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        cr_assert_gt(cell_of(measure_misses(names[i]), "counts", "event", "instructions", "count"),
                     1e8);
}
