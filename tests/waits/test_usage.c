#include "tests/waits/checks.h"

TestSuite(waits_usage, .init = need_perf_events);

#define REPORT "calrep usage --format json"

Test(waits_usage, run_status_and_io_need_no_privilege)
{
    build_program("app", "waits/grow.c", "");
    run_ok("%s calrec --system-usage ./app", as_ordinary_user());
    json_t *report = run_json("calrep fprof --format json");
    json_t *status = find_row(report, "run_status", "process", "app");
    json_t *io = find_row(report, "io", "process", "app");
    assert_between(number_at(status, "blocked_seconds"), 0.55,
                   number_at(json_object_get(report, "run"), "real_seconds") -
                       number_at(status, "running_seconds") + 0.01);
    assert_between(number_at(status, "running_seconds"), 0.001, 0.3);
    /* These writes come after the last reading. */
    assert_between(number_at(io, "written_bytes"), 1000000, 1000100);
    assert_between(number_at(io, "writes"), 100, 103);
}

static double mib_read(const char *traces)
{
    json_t *rows = rows_of(run_json(REPORT " %s", traces), "io");
    double bytes = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        bytes += number_at(json_array_get(rows, i), "read_bytes");
    return bytes / MIB;
}

#define READS_10_MIB "dd if=/dev/zero of=/dev/null bs=1M count=10 status=none; "

Test(waits_usage, the_io_of_short_children_counts_when_it_happens)
{
    run_ok("calrec --system-usage=io --flight-recorder 1s -o last.clt bash -c "
           "'" READS_10_MIB READS_10_MIB "sleep 2.5; " READS_10_MIB "true'");
    assert_between(mib_read("last.clt"), 5, 11);
    run_ok("calrec --system-usage=io --delay 1 -o late.clt bash -c '" READS_10_MIB
           "sleep 2; " READS_10_MIB "true'");
    assert_between(mib_read("late.clt"), 10, 20.5);
    assert_contains(run_ok("calrep usage --time 0-0.1 late.clt"), "cannot follow --time");
}

Test(waits_usage, io_is_the_targets_own_and_outlasts_an_orphan)
{
    run_ok("calrec --system-usage=io -m fcount -o counted.clt sh -c '" READS_10_MIB "true'");
    assert_between(mib_read("counted.clt"), 10, 10.5);
    run_ok("mkfifo done; calrec --system-usage=io -o orphan.clt bash -c '( (" READS_10_MIB
           "sleep 1) >done & ); cat done; sleep 0.3; " READS_10_MIB "true'");
    assert_between(mib_read("orphan.clt"), 19.5, 21);
}

Test(waits_usage, a_child_that_ended_earlier_brings_no_io)
{
    need_program("python3");
    run_ok(
        SHELL_HELP
        "start python3 -c 'import os, time\n"
        "if not os.fork(): os.read(os.open(\"/dev/zero\", 0), 50 << 20); os._exit(0)\n"
        "os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT); open(\"ready\", \"w\")\n"
        "while not os.path.exists(\"t.clt\"): time.sleep(0.01)\n"
        "time.sleep(0.5); os.wait(); time.sleep(0.3)'; calrec --system-usage=io -o t.clt -p $app");
    assert_between(mib_read("t.clt"), 0, 5);
}

Test(waits_usage, system_calls_are_counted_and_timed)
{
    need_root();
    build_program("app", "waits/grow.c", "");
    if (strstr(run("calrec --system-usage=syscalls ./app").err, "tracepoints"))
        cr_skip_test("the raw_syscalls tracepoints cannot be opened");
    json_t *report = run_json(REPORT);
    json_t *sleeps = find_row(report, "syscalls", "call", "clock_nanosleep");
    cr_assert_eq(number_at(find_row(report, "syscalls", "call", "getppid"), "calls"), 3000);
    cr_assert_eq(number_at(find_row(report, "syscalls", "call", "fchdir"), "errors"), 7);
    cr_assert_eq(number_at(sleeps, "calls"), 3);
    assert_between(number_at(sleeps, "min_us"), 150000, number_at(sleeps, "max_us") - 1);
    assert_between(number_at(sleeps, "max_us"), 300000,
                   1e6 * number_at(json_object_get(report, "run"), "real_seconds") - 300000);
    cr_assert_null(find_row(report, "io", "process", "app"));
}

Test(waits_usage, memory_is_followed_as_it_grows)
{
    build_program("app", "waits/grow.c", "");
    run_ok("%s calrec -m cstack --memory-usage=all:50ms ./app", as_ordinary_user());
    json_t *report = run_json(REPORT), *end = find_row(report, "memory", "moment", "end");
    assert_between(number_at(find_row(report, "memory", "moment", "begin"), "resident_kib"), 1,
                   30000);
    assert_between(number_at(end, "private_kib"), 40960, 46000);
    cr_assert_eq(number_at(end, "resident_kib"),
                 number_at(end, "private_kib") + number_at(end, "shared_kib"));
    assert_between(number_at(end, "weighted_kib"), number_at(end, "private_kib"),
                   number_at(end, "resident_kib"));
    cr_assert_not_null(find_row(report, "memory", "moment", "timed"));
    cr_assert_gt(number_at(json_array_get(rows_of(report, "memory_nodes"), 0), "total_kib"), 0);

    run_ok("calrec --memory-usage=EXIT sleep 1");
    cr_assert_eq(json_array_size(rows_of(run_json(REPORT), "memory")), 1);
}

Test(waits_usage, bad_values_are_refused)
{
    assert_contains(run("calrec --memory-usage=sometimes true").err, "--memory-usage");
    assert_contains(run("calrec --memory-usage=1ms true").err, "too short");
    assert_contains(run("calrec --system-usage=io:disks true").err, "--system-usage");
}

Test(waits_usage, each_rotated_file_has_the_machines_memory_and_a_merge_has_it_once)
{
    need_perf_events();
    run_ok("calrec --memory-usage --rotate 100ms -o m.clt sh -c 'until [ -e m.000004.clt ]; do "
           "sleep 0.05; done'");
    size_t nodes = json_array_size(
        rows_of(run_json("calrep usage --format json m.000002.clt"), "memory_nodes"));
    cr_assert_geq(nodes, 1);
    cr_assert_eq(
        json_array_size(rows_of(run_json("calrep usage --format json m.0*.clt"), "memory_nodes")),
        nodes);
}

Test(waits_usage, overview_does_not_call_usage_cpu_time)
{
    const char *report = run_ok("calrec -m overview --memory-usage sleep 0.2 && calrep overview");
    assert_contains(report, "\nProcess Memory");
    cr_assert_null(strstr(report, ": Process Memory"));
}
