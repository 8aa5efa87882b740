/* Attaching, detaching, and whole-system runs, of which only our own processes are kept. */
#include "tests/support/recorded.h"

TestSuite(targets, .init = build_scenarios);

Test(targets, a_launched_program_runs_on_after_the_duration)
{
    run_ok(SHELL_HELP "calrec -o t.clt -d 0.2 bash -c 'await left; touch done'"
                      " && touch left && await done");
    assert_between(recorded_figure("real_seconds"), 0.19, 1);
    assert_contains(run_ok("calrep show t.clt"), "detached");
}

Test(targets, a_termination_signal_only_detaches)
{
    const char *const signals[] = {"INT", "TERM", "HUP"};
    for (size_t i = 0; i < LENGTH_OF(signals); i++) {
        run_ok(SHELL_HELP
               "rm -f ready t.clt; start ./app spin 60000; calrec -o t.clt -p $app & await t.clt;"
               "kill -%s $!; wait $! && kill -0 $app",
               signals[i]);
        cr_assert_str_eq(run("calrep fprof t.clt").err, "");
    }
}

Test(targets, attaching_ends_with_the_target)
{
    run_ok(SHELL_HELP "start ./app spin 60000; calrec -o t.clt -p $app,$app & await t.clt; "
                      "./app watch $app; kill $app; wait $!");
    assert_contains(run_ok("calrep show t.clt"), "the target ended");
    assert_between(recorded_seconds("first"), 0.042, 1.1 * recorded_figure("cpu_seconds"));
}

Test(targets, a_killed_recorder_leaves_the_program_and_a_readable_trace)
{
    run_ok(SHELL_HELP "start calrec -o t.clt bash -c './app spin 50; await killed; touch done'; "
                      "until calrep export --no-inlines t.clt | grep first; do sleep 0.2; done; "
                      "kill -9 $app; wait $app; touch killed; await done");
    assert_contains(run("calrep fprof t.clt").err, "cut short");
    cr_assert_gt(recorded_figure("real_seconds"), 0.04);
    cr_assert_gt(recorded_seconds("first"), 0);
}

Test(targets, threads_that_come_and_go_are_covered_once)
{
    for (int round = 0; round < 3; round++) {
        double stolen = seconds_stolen_in(
            SHELL_HELP "rm -f ready; start ./app churn 1; calrec -o t.clt --own-threads-only -F "
                       "10000 " FOR_A_WHILE);
        /* One thread runs at a time, so a second cover would give more CPU time than real time. */
        assert_between(recorded_figure("sampled_seconds") / recorded_figure("real_seconds"), 0,
                       1.15);
        assert_sampled_share(0.4, 1.1, stolen);
    }
}

static void assert_only_the_busy_thread_is_seen(const char *limits, const char *user)
{
    double stolen = seconds_stolen_in(
        SHELL_HELP "start %s ./app idle-threads 2000; %s; %s calrec -o t.clt " FOR_A_WHILE, user,
        limits, user);
    assert_between(folded_percent(recorded_stacks(), "^_start;.*;first"), 95, 100);
    assert_sampled_share(0.6, 1.5, stolen);
    cr_assert_str_eq(run_ok("calrep show t.clt | grep -c 'libc\\.so'"), "1\n");
}

Test(targets, two_thousand_threads_fit_under_a_low_soft_limit)
{
    if (run("[ $(ulimit -Hn) -gt $((2400 * (2 * $(nproc --all) + 2))) ]").status != 0)
        cr_skip_test("the hard limit on open files is too low");
    assert_only_the_busy_thread_is_seen("ulimit -Sn 1024", as_ordinary_user());
}

Test(targets, root_covers_more_threads_than_it_has_descriptors_for)
{
    need_root();
    assert_only_the_busy_thread_is_seen("ulimit -n 1024", "");
}

Test(targets, too_few_descriptors_are_explained_and_harm_nothing)
{
    const char *user = as_ordinary_user();
    struct outcome outcome = run(SHELL_HELP "start %s ./app idle-threads 200; (ulimit -n 100; %s "
                                            "calrec -p $app); echo $?; kill -0 $app",
                                 user, user);
    cr_assert_str_eq(outcome.out, "125\n");
    cr_assert_eq(outcome.status, 0);
    assert_contains(outcome.err, "ulimit -Hn");
}

Test(targets, short_threads_get_their_share)
{
    need_root();
    run_ok("calrec -F 1999 -o t.clt ./app short-threads 1500");
    const char *stacks = recorded_stacks();
    /* They run for 0.3 s, of which timers of their own would see almost nothing. */
    double sampled = recorded_figure("sampled_seconds");
    assert_between(folded_percent(stacks, ";brief") / 100 * sampled, 0.18, sampled - 0.12);
    cr_assert_leq(sampled, 1.1 * recorded_figure("cpu_seconds"));
    cr_assert_eq(
        json_array_size(json_object_get(
            json_object_get(run_json("calrep fprof --format json t.clt"), "tables"), "processes")),
        1);
}

Test(targets, faults_of_short_threads_are_sampled_or_accounted_for)
{
    run_ok("calrec -m traps -o t.clt --own-threads-only ./app faulting-threads 500");
    assert_between(recorded_figure("uncovered_faults"), 5000, 17000);
    need_root();
    run_ok("calrec -m traps -o t.clt ./app faulting-threads 1500");
    json_t *row = find_row(run_json("calrep traps --format json t.clt"), "functions", "function",
                           "touch_few_pages");
    assert_between(number_at(row, "traps"), 15000, 58000);
}

Test(targets, short_threads_that_cannot_be_sampled_are_accounted_for)
{
    run_ok("calrec -o t.clt --own-threads-only ./app short-threads 500");
    double seconds = recorded_figure("uncovered_seconds") + recorded_figure("sampled_seconds");
    /* An ordinary user's system time is told apart. */
    json_t *totals = json_object_get(run_json("calrep fprof --format json t.clt"), "run");
    double hidden = json_number_value(json_object_get(totals, "unsampled_system_seconds"));
    assert_between(seconds, 0.19 - hidden, 1.1 * recorded_figure("cpu_seconds"));
}

Test(targets, processes_are_chosen_by_name)
{
    double stolen = seconds_stolen_in(
        "cp app other; calrec -o t.clt --process 'OTH*' sh -c './app spin 100; ./other second "
        "100'");
    assert_between(folded_percent(recorded_stacks(), ";second"), 90, 100);
    assert_between(recorded_figure("uncovered_seconds"), 0, 0.05 + stolen);
}

Test(targets, the_whole_system_includes_old_and_new_processes)
{
    need_root();
    run_ok(SHELL_HELP "cp app own$$; start ./own$$ spin 60000; calrec -o t.clt -a --process own$$ "
                      "sh -c \"./own$$ second 100 & ./app watch $app; wait\"");
    assert_between(recorded_seconds("second"), 0.039, 0.155);
    assert_between(folded_percent(recorded_stacks(), "^_start;.*;(first|second)"), 90, 100);
    cr_assert_gt(recorded_seconds("first"), 0.02);
}

Test(targets, chosen_cpus_leave_the_others_out)
{
    need_root();
    if (run("taskset -c 0 true && taskset -c 1 true").status != 0)
        cr_skip_test("it needs CPUs 0 and 1");
    run_ok(SHELL_HELP "cp app own$$; start taskset -c 0 ./own$$ spin 60000;"
                      "calrec -o t.clt --cpu 1 --process own$$ taskset -c 1 ./own$$ second 100");
    assert_between(recorded_seconds("second"), 0.039, 0.155);
    cr_assert_eq(recorded_seconds("first"), 0);
}

Test(targets, a_cgroup_leaves_the_rest_out)
{
    need_root();
    const char *name = "name=${PWD##*/}; group=$(findmnt -nt cgroup2 -o TARGET | head -1)/$name;";
    if (run("%s ! grep -q perf_event /proc/self/cgroup && mkdir $group && rmdir $group", name)
            .status != 0)
        cr_skip_test("there is no cgroup2 tree with perf_event to make a group in");
    double stolen = seconds_stolen_in(
        SHELL_HELP "%s mkdir $group; start ./app spin 60000;"
                   "calrec -o t.clt --cgroup /$name sh -c \"echo \\$\\$ >$group/cgroup.procs; "
                   "exec ./app second 100\";"
                   "status=$?; rmdir $group; exit $status",
        name);
    assert_between(recorded_seconds("second"), 0.039, 0.155);
    assert_between(recorded_figure("cpu_seconds"), 0.075, 0.15 + stolen);
    cr_assert_eq(recorded_seconds("first"), 0);
}

Test(targets, attaching_covers_the_children_that_are_already_there)
{
    double stolen = seconds_stolen_in(
        SHELL_HELP "start sh -c './app spin 60000; true'; child=$(pgrep -P $app); "
                   "calrec -o t.clt -p $app ./app watch $child; kill $child");
    assert_between(folded_percent(recorded_stacks(), "^_start;.*;first"), 90, 100);
    cr_assert_gt(recorded_figure("user_seconds"), (recorded_figure("cpu_seconds") - stolen) / 3);
}

Test(targets, a_containers_first_process_outlives_the_duration)
{
    if (run("unshare -Urpf --mount-proc true").status != 0)
        cr_skip_test("user namespaces are not allowed");
    struct outcome outcome =
        run("unshare -Urpf --mount-proc calrec -d 0.1 sh -c 'sleep 0.4; echo survived; exit 3'");
    cr_assert_str_eq(outcome.out, "survived\n");
    cr_assert_eq(outcome.status, 3);
}

Test(targets, a_run_without_samples_says_why)
{
    assert_contains(run("calrec --process nobody ./app spin 20").err, "no process named nobody");
    assert_contains(run("calrec --delay 60 ./app spin 20").err, "before measuring began");
}
