#include "tests/counters/support.h"
#include "tests/support/vm.h"

Test(vm_counters, count_sample_share_and_vary_on_a_live_pmu)
{
    vm_build_program("steps", "counters/steps.c", "");
    const char *said =
        vm_run_ok("calrec -o exact.clt -m ecount -e cycles:u,instructions:u ./steps\n"
                  /* Eleven events that need one of six counters each. */
                  "calrec -o shared.clt -m ecount -e "
                  "instructions:u,r8:u,r08:u,r008:u,r0008:u,r00008:u,r000008:u,r0000008:u,"
                  "r00000008:u,r000000008:u,r0000000008:u sh -c './steps; ./steps; ./steps'\n"
                  "calrec -o fprof.clt -F 5000 ./steps\n"
                  "calrec -o varied.clt -s 100000,20%% ./steps\n"
                  "calrec -o cpu.clt -m cpu:cpi -s 5ms ./steps\n"
                  "calrec -o list.clt -m pmu_trace -s 1000000 -e instructions ./steps\n"
                  "calrec -m dtlb ./steps 2>&1 || true");
    assert_contains(
        said,
        "cannot measure dtlb: it needs an event for data TLB misses, and this machine has none");

    json_t *report = run_json("calrep ecount --format json exact.clt");
    assert_between(cell_of(report, "counts", "event", "instructions", "count"), 40e6, 40.5e6);
    assert_between(cell_of(report, "metrics", "metric", "cpi", "value"), 0.99, 1.01);

    json_t *counts = table_of(run_json("calrep ecount --format json shared.clt"), "counts");
    cr_assert_eq(json_array_size(counts), 11);
    for (size_t i = 0; i < json_array_size(counts); i++) {
        json_t *row = json_array_get(counts, i);
        assert_between(number_at(row, "counted_percent"), 30, 80);
        assert_between(number_at(row, "count"), 108e6, 132e6);
    }

    report = run_json("calrep fprof --format json fprof.clt");
    assert_between(cell_of(report, "functions", "function", "heavy", "events"), 27e6, 33e6);
    assert_between(cell_of(report, "counts", "event", "cycles", "count"), 40e6, 60e6);
    cr_assert(
        json_is_null(json_object_get(find_row(report, "metrics", "metric", "flush"), "value")));

    report = run_json("calrep fprof --format json varied.clt");
    assert_between(cell_of(report, "functions", "function", "light", "events"), 9.5e6, 10.5e6);
    cr_assert_neq(cell_of(report, "functions", "function", "light", "events"),
                  100000 * cell_of(report, "functions", "function", "light", "samples"));

    report = run_json("calrep cpu --format json cpu.clt");
    assert_between(cell_of(report, "statistics", "metric", "ipc", "mean"), 0.98, 1.02);
    assert_between(cell_of(report, "statistics", "metric", "mhz", "mean"), 900, 1100);

    report = run_json("calrep pmu_trace --format json list.clt");
    assert_between(json_array_size(table_of(report, "samples")), 38, 60);
    assert_between(cell_of(report, "counts", "event", "instructions", "count"), 40e6, 60e6);
}
