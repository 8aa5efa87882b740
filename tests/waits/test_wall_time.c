#include "tests/waits/checks.h"

TestSuite(waits_time, .init = need_perf_events);

#define REPORT "calrep cstack --format json"

static json_t *thread_named(json_t *report, const char *name)
{
    json_t *row = find_row(report, "threads", "thread", name);
    cr_assert_not_null(row, "there is no thread %s", name);
    return row;
}

/* A thread's own clocks are the judge. It starts them only once it has got a CPU. */
static void check_phases(const char *user, const char *argument)
{
    build_program("app", "waits/phases.c", "");
    json_t *truth = run_json("%s calrec -m cstack ./app %s", user, argument);
    json_t *report = run_json(REPORT);
    static const char *const names[] = {"napper", "fidget", "spinner"};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        json_t *row = thread_named(report, names[i]), *own = json_object_get(truth, names[i]);
        double life = number_at(own, "life"), ready = number_at(row, "ready_seconds");
        assert_between(number_at(row, "seconds"), 0.99 * life, 1.02 * life + MIN(ready, 0.2));
        assert_between(number_at(row, "running_seconds") - number_at(own, "run"), -0.05, 0.1);
        assert_between(number_at(row, "running_seconds") + ready +
                           number_at(row, "blocked_seconds") - number_at(row, "seconds"),
                       -1e-5, 1e-5);
    }
    assert_between(number_at(thread_named(report, "spinner"), "blocked_seconds"), 0, 0.05);
    /* Where a busy machine holds the recorder up, one wait gets some of its neighbour's time. */
    assert_between(inclusive(report, "long_nap", "inclusive_blocked_seconds"), 0.15, 0.45);
    assert_between(inclusive(report, "short_nap", "inclusive_blocked_seconds"), 0.01, 0.28);
    assert_between(inclusive(report, "doze", "inclusive_blocked_seconds"), 0.05, 0.5);
    assert_between(inclusive(report, "compute", "inclusive_running_seconds"), 0.25, 0.56);
    if (*argument)
        cr_assert_gt(inclusive(report, "compute", "inclusive_ready_seconds"), 0.2);
}

Test(waits_time, states_add_up_to_each_threads_life)
{
    check_phases("", "");
}

Test(waits_time, an_ordinary_user_sees_threads_wait_for_a_cpu)
{
    check_phases(as_ordinary_user(), "crowded");
}

Test(waits_time, options_choose_the_order_the_part_and_the_whole)
{
    build_program("app", "waits/phases.c", "");
    run_ok("calrec -m overview ./app");
    json_t *first = json_array_get(rows_of(run_json(REPORT " --sort-by running"), "functions"), 0);
    cr_assert_str_eq(text_at(first, "function"), "compute");
    first = json_array_get(rows_of(run_json(REPORT " --sort-by samples-blocked"), "functions"), 0);
    cr_assert_gt(number_at(first, "blocked_seconds"), 0.3);

    static const char own[] = REPORT " --thread spinner --percent-sample=%s";
    assert_between(
        number_at(find_row(run_json(own, "threads"), "thread_functions", "function", "compute"),
                  "inclusive_percent"),
        80, 100.01);
    assert_between(
        number_at(find_row(run_json(own, "process"), "thread_functions", "function", "compute"),
                  "inclusive_percent"),
        5, 45);

    const char *blocked = run_ok("calrep export --format folded --event blocked --thread napper");
    assert_between(folded_percent(blocked, "long_nap"), 40, 100);
    cr_assert_lt(folded_percent(blocked, "compute"), 3);
    assert_contains(run_ok("calrep export --event off-cpu -o off.svg && cat off.svg"), "long_nap");
    cr_assert_null(strstr(run_ok("calrep export --format folded --event on-cpu | grep -v usleep"),
                          "long_nap"));

    json_t *overview = run_json("calrep overview --format json");
    cr_assert_str_eq(text_at(json_array_get(rows_of(overview, "functions"), 0), "function"),
                     "compute");
    cr_assert_not_null(find_row(overview, "cstack_functions", "function", "long_nap"));
    cr_assert_not_null(find_row(overview, "primitives", "kind", "join"));
}

static void check_idle_threads(json_t *report, size_t count)
{
    json_t *threads = rows_of(report, "threads");
    double real = number_at(json_object_get(report, "run"), "real_seconds");
    cr_assert_eq(json_array_size(threads), count + 1);
    for (size_t i = 0; i <= count; i++)
        assert_between(number_at(json_array_get(threads, i), "blocked_seconds"),
                       0.98 * real - 0.002, 1.02 * real + 0.002);
    assert_between(inclusive(report, "idle", "inclusive_seconds") / real, 0.98 * count,
                   1.02 * count);
}

#define CROWD(count) IN_BACKGROUND("./app " #count " 60000") "await_state $pid S; "

Test(waits_time, threads_blocked_from_before_attach_to_the_end_count_in_full)
{
    build_program("app", "waits/crowd.c", "");
    run_ok(CROWD(300) "calrec -m cstack -p $pid -d 1.2");
    check_idle_threads(run_json(REPORT), 300);
    cr_assert_eq(folded_percent(run_ok("calrep export --format folded"), "truncated"), 0);
    cr_assert_str_eq(run_ok("calrep export --format folded | grep -o descend | wc -l"), "3002\n");
}

Test(waits_time, each_rotated_file_stands_alone_and_they_add_up)
{
    build_program("app", "waits/crowd.c", "");
    run_ok(CROWD(3) "calrec -m cstack -p $pid -d 2.3 --rotate 1s -o part.clt");
    cr_assert_geq(atoi(run_ok("ls part*.clt | wc -l")), 2);
    check_idle_threads(run_json(REPORT " part*.clt"), 3);
    cr_assert_gt(
        inclusive(run_json(REPORT " $(ls part*.clt | tail -1)"), "idle", "inclusive_seconds"), 0);
}

Test(waits_time, a_pause_is_left_out)
{
    build_program("app", "waits/crowd.c", "");
    const char *whole_ns = run_ok(
        CROWD(3) "start=$(date +%%s%%N); calrec -m cstack -p $pid & await calrec.clt; sleep 0.3; "
                 "tell USR1 $!; sleep 0.5; tell USR2 $!; sleep 0.3; kill $!; wait $!; "
                 "echo $(($(date +%%s%%N) - start))");
    json_t *report = run_json(REPORT);
    assert_between(number_at(json_object_get(report, "run"), "real_seconds"), 0.6,
                   atof(whole_ns) / 1e9 - 0.5);
    check_idle_threads(report, 3);
}

Test(waits_time, the_whole_system_can_be_recorded)
{
    need_root();
    build_program("app", "waits/crowd.c", "");
    const char *pid = run_ok("mv app own$$; " IN_BACKGROUND(
        "./own$$ 3 60000") "calrec -m cstack -a --process own$$ -d 0.8; printf $pid");
    check_idle_threads(run_json(REPORT " --process %s", pid), 3);
    assert_contains(run("calrec -m cstack -a --cpu 0 -d 0.1").err,
                    "cannot keep to --cgroup or --cpu");
}

Test(waits_time, children_and_execs_are_followed)
{
    run_ok("calrec -m cstack sh -c 'sleep 0.2; exec sleep 0.3'");
    json_t *report = run_json(REPORT);
    assert_between(number_at(find_row(report, "processes", "process", "sleep"), "blocked_seconds"),
                   0.47, number_at(json_object_get(report, "run"), "real_seconds"));
    /* The child's sleep may begin while the shell still waits for a CPU. */
    cr_assert_gt(number_at(find_row(report, "blocking_calls", "call", "wait4"), "blocked_seconds"),
                 0.17 - number_at(find_row(report, "processes", "process", "sh"), "ready_seconds"));
}

Test(waits_time, no_call_is_interrupted_or_woken)
{
    build_program("app", "waits/undisturbed.c", "");
    run_ok("calrec -m cstack -s 1ms ./app");
    cr_assert_gt(number_at(find_row(run_json(REPORT), "blocking_calls", "call", "rt_sigtimedwait"),
                           "blocked_seconds"),
                 0.07);
}

Test(waits_time, a_stack_that_may_not_be_read_is_said_to_be_missing)
{
    need_program("python3");
    struct outcome outcome = run("%s calrec -m cstack /usr/bin/python3 -c 'import ctypes, time; "
                                 "ctypes.CDLL(None).prctl(4, 0); time.sleep(0.3)'",
                                 as_ordinary_user()); /* not dumpable */
    assert_contains(outcome.err, "CAP_SYS_PTRACE");
    cr_assert_gt(
        inclusive(run_json(REPORT), "[blocked, not permitted to see where]", "blocked_seconds"),
        0.25);
}

Test(waits_time, other_traces_are_refused_with_the_command)
{
    run_ok("calrec true");
    assert_contains(run("calrep cstack").err, "calrec -m cstack");
    assert_contains(run("calrep overview").err, "calrec -m overview");
    assert_contains(run("calrep usage").err, "--system-usage");
    run_ok("calrec -m cstack true && calrep cstack");
}

Test(waits_time, frequent_switches_move_sampling_to_the_cpus_and_keep_to_the_target)
{
    need_root();
    need_program("perf");
    run_ok("calrec -m cstack taskset -c 0 perf bench sched pipe -l 60000");
    if (!strstr(run_ok("calrep cstack"), "whole-CPU"))
        cr_skip_test("the machine has too many CPUs, or is too busy, for this rate to be high");
    json_t *report = run_json(REPORT);
    cr_assert_leq(json_array_size(rows_of(report, "processes")), 2);
    cr_assert_gt(inclusive(report, "write", "inclusive_running_seconds"), 0.01);
}

Test(waits_time, a_window_inside_a_long_wait_has_its_own_length)
{
    run_ok("calrec -m cstack sleep 1.5");
    json_t *states = find_row(run_json(REPORT " --time 1.2-1.4"), "states", "state", "blocked");
    assert_between(number_at(states, "seconds"), 0.19, 0.21);
    const char *folded = run_ok("calrep export --format folded --event blocked --time 1.2-1.4");
    assert_between(strtod(strrchr(folded, ' '), nullptr), 18, 22);
    cr_assert_null(strstr(run_ok("calrep cstack --time 1.2-1.4 2>&1"), "leave none"));
    json_t *totals = rows_of(
        run_json("calrep diff --format json --time 1.2-1.4 calrec.clt calrec.clt"), "totals");
    assert_between(number_at(json_array_get(totals, 0), "base"), 0.19, 0.21);
}

Test(waits_time, looks_and_cpu_samples_have_a_rate_each)
{
    run_ok("calrec -m cstack -s 2ms -F 3000 sleep 0.05");
    assert_contains(run_ok("calrep cstack"), "wall-clock at 500 Hz");
    assert_contains(run("calrec -m fprof,cstack -s 2ms -F 500 true").err, "both set the rate");
}
