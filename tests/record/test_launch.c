#include "common/text/text.h"
#include "tests/support/recorded.h"

#include <signal.h>

TestSuite(launch, .init = need_perf_events);

Test(launch, the_demo_has_its_known_shares_and_whole_stacks)
{
    build_brief_sample("shares", "shares.c", "-O2 -g0");
    double stolen = seconds_stolen_in("calrec -F 4999 -o t.clt ./shares");
    const char *stacks = recorded_stacks();
    assert_between(folded_percent(stacks, "^_start;.*;main;solve"), 43, 57);
    assert_between(folded_percent(stacks, "^_start;.*;main;parse"), 24, 36);
    assert_between(folded_percent(stacks, "^_start;.*;main;render"), 15, 25);
    cr_assert_eq(recorded_figure("lost"), 0);
    /* The kernel copies no stack while the loader faults a page of it in. */
    cr_assert_leq(recorded_figure("truncated"), 3);
    cr_assert_eq(folded_percent(stacks, "truncated.*;(solve|parse|render)"), 0);
    assert_sampled_share(0.8, 1.05, stolen);
    cr_assert_gt(recorded_figure("minor_faults"), 10);
}

Test(launch, threads_forks_and_execs_are_followed)
{
    build_scenarios();
    run_ok("calrec -o t.clt ./app family 100");
    assert_between(recorded_seconds("first"), 0.09, 0.29);
    assert_between(recorded_seconds("second"), 0.042, 0.15);
    json_t *report = run_json("calrep fprof --format json t.clt");
    cr_assert(find_row(report, "process_tree", "origin", "launch"));
    cr_assert(find_row(report, "process_tree", "origin", "fork+exec") ||
              find_row(report, "process_tree", "origin", "exec"));
}

Test(launch, the_program_sees_what_it_would_without_calrec)
{
    const char *around =
        "ulimit -Sn 300; ulimit -Sl 60; trap '' CHLD HUP; exec 5</dev/null; echo in |";
    const char *probe =
        "sh -c 'cat; echo err >&2; env | grep -v ^_= | sort; cat /proc/self/limits; nice; umask;"
        " ls /proc/$$/fd; grep -E \"^(Sig[BI]|Cpus_allowed:)\" /proc/self/status' 2>&1";
    cr_assert_str_eq(run_ok("%s calrec -q %s", around, probe), run_ok("%s %s", around, probe));
    cr_assert_str_eq(run_ok("calrec -q sh -c 'test -e /proc/$$/fd/0 || echo closed' <&-"),
                     "closed\n");
}

Test(launch, a_reader_sees_the_end_when_the_program_closes_its_output)
{
    cr_assert_eq(
        run(SHELL_HELP "calrec bash -c 'exec >&-; await seen' | { cat; touch seen; }").status, 0);
}

Test(launch, the_exit_status_is_the_programs)
{
    cr_assert_eq(run("calrec sh -c 'exit 3'").status, 3);
    cr_assert_eq(run("calrec -o t.clt sh -c 'kill -9 $$'").status, 128 + SIGKILL);
    assert_contains(run_ok("calrep show t.clt"), "signal 9");
    assert_contains(run("calrec sh -c 'kill -SEGV $$'").err, "Segmentation fault");
}

static void assert_signal_arrives_once(const char *sender)
{
    build_scenarios();
    struct outcome outcome =
        run(SHELL_HELP "start setsid calrec -o t.clt ./app count-signal %d; %s; wait $app", SIGTERM,
            sender);
    cr_assert_str_eq(outcome.out, "got 1\n");
    cr_assert_eq(outcome.status, 7);
    cr_assert_str_eq(run("calrep fprof t.clt").err, "");
    cr_assert_gt(recorded_seconds("first"), 0.02);
}

Test(launch, a_signal_to_calrec_is_passed_on)
{
    assert_signal_arrives_once("kill $app");
}

Test(launch, a_signal_to_the_group_is_not_doubled)
{
    assert_signal_arrives_once("kill -- -$app");
}

Test(launch, a_signal_to_each_process_as_systemd_sends_it_is_not_doubled)
{
    /* As systemd does, the sender keeps its CPU from one signal to the next. */
    assert_signal_arrives_once("renice -n -20 $$ >&2; kill $app $(pgrep -P $app)");
}

Test(launch, a_signal_that_the_program_once_sent_its_group_hides_no_later_one)
{
    cr_assert_eq(run(SHELL_HELP "start setsid calrec sh -c 'trap : TERM; kill 0; sleep 0.3; trap "
                                "\"exit 9\" TERM; touch ready;"
                                " while :; do sleep 0.02; done'; kill $app; wait $app")
                     .status,
                 9);
}

/* It polls, since bash's `wait -f` can spin for ever on a job that has just ended. */
Test(launch, calrec_stops_and_continues_with_a_program_that_suspends_itself)
{
    cr_assert_str_eq(run_ok("set -m; calrec sh -c 'kill -TSTP $$; echo resumed' & "
                            "until grep -q 'State:.T' /proc/$!/status; do sleep 0.02; done; echo "
                            "stopped; kill -CONT $!; "
                            "while kill -0 $! 2>/dev/null; do sleep 0.02; done"),
                     "stopped\nresumed\n");
}

Test(launch, ctrl_c_on_a_terminal_arrives_once)
{
    build_scenarios();
    need_program("script");
    struct outcome outcome =
        run(SHELL_HELP "{ await ready; printf '\\3'; await done; } | "
                       "{ script -qec 'exec calrec -o t.clt ./app count-signal %d' /dev/null; echo "
                       "status $?; touch done; }",
            SIGINT);
    assert_contains(outcome.out, "got 1");
    assert_contains(outcome.out, "status 7");
    cr_assert_str_eq(run("calrep fprof t.clt").err, "");
}

Test(launch, waits_are_not_interrupted)
{
    build_scenarios();
    cr_assert_str_eq(run_ok("calrec -F 10000 ./app count-interruptions 100"), "0 interrupted\n");
}

Test(launch, the_ioctl_that_freezes_some_kernels_is_never_used)
{
    need_program("strace");
    const char *calls =
        run_ok("LSAN_OPTIONS=detect_leaks=0 strace -e ioctl calrec -q --delay 1ms sleep 0.1 2>&1");
    assert_contains(calls, "PERF_EVENT_IOC_ENABLE");
    cr_assert_null(strstr(calls, "REFRESH"));
}

Test(launch, the_rate_and_the_period_are_honoured)
{
    build_scenarios();
    run_ok("calrec -o t.clt -F 200 ./app spin 200");
    assert_between(recorded_figure("samples"), 30, 55);
    build_program("faults", "counters/faults.c", "");
    run_ok("calrec -o t.clt -s 5,0,page-faults ./faults");
    assert_between(recorded_figure("samples") * 5 / recorded_figure("minor_faults"), 0.7, 1.1);
}

Test(launch, a_trace_is_private_and_holds_no_arguments_unless_asked)
{
    run_ok("umask 0; SECRET=hunter3 calrec -o 'ré sumé.clt' --label 'release=1.2 β' true hunter2");
    cr_assert_str_eq(run_ok("stat -c %%a 'ré sumé.clt'"), "600\n");
    const char *shown = run_ok("calrep show --format json 'ré sumé.clt'");
    assert_contains(shown, "1.2 β");
    cr_assert_null(strstr(shown, "hunter"));
    assert_contains(run_ok("calrec -o t.clt --save-args true hunter2 && calrep show t.clt"),
                    "hunter2");
}

Test(launch, an_earlier_trace_becomes_old_only_once_recording_has_begun)
{
    run_ok("echo earlier >t.clt; printf '#!/bin/sh\\r\\n' >crlf; chmod +x crlf; touch plain; mkdir "
           "folder");
    assert_refused(127, "calrec -o t.clt no-such-program", "check the name and PATH");
    assert_refused(127, "calrec -o t.clt ./crlf", "CRLF");
    assert_refused(126, "calrec -o t.clt ./plain", "chmod +x");
    assert_refused(125, "calrec -o t.clt -s 1000,,no-such-event true", "no-such-event");
    assert_refused(125, "calrec -o t.clt -F fast true", "-F: 'fast'");
    assert_refused(125, "calrec -o t.clt -p 1 -a", "cannot be combined");
    assert_refused(125, "calrec -o t.clt --rotate 5m true", "minutes or megabytes");
    assert_refused(125, "calrec -o t.clt -p 2147483647", "no such process");
    assert_refused(125, "calrec -o t.clt --cgroup /no/such", "no cgroup");
    assert_refused(125, "calrec -o t.clt --cpu 8000", "not online");
    assert_refused(125, "calrec -o no/t.clt touch ran", "check the path");
    assert_refused(125, "calrec -o folder touch ran", "name a file");
    assert_refused(125, "calrec -o /dev/full touch ran", "free some space");
    assert_refused(125, "calrec", "nothing to record");
    cr_assert_str_eq(run_ok("ls -A; cat t.clt"), "crlf\nfolder\nplain\nt.clt\nearlier\n");
    cr_assert_str_eq(run_ok("calrec -o t.clt true && cat t.clt.old"), "earlier\n");
}

Test(launch, an_ordinary_user_is_told_of_the_system_time_that_was_not_sampled)
{
    const char *user = as_ordinary_user();
    if (strtol(run_ok("cat /proc/sys/kernel/perf_event_paranoid"), nullptr, 10) < 2)
        cr_skip_test("kernel.perf_event_paranoid lets everyone sample the kernel");
    run_ok("%s calrec -o t.clt dd if=/dev/urandom of=/dev/null bs=1M count=60", user);
    assert_contains(run_ok("calrep fprof t.clt"), "of system time");
    assert_refused(125, keep(text_format("%s calrec -a -d 1", user)), "kernel.perf_event_paranoid");
    assert_refused(125, keep(text_format("%s calrec -o /t.clt true", user)), "Permission denied");
    if (*user)
        assert_refused(125, keep(text_format("%s calrec -p $$; exit", user)), "CAP_SYS_PTRACE");
}

Test(launch, two_recorders_fit_in_little_locked_memory)
{
    build_scenarios();
    const char *user = as_ordinary_user();
    run_ok(SHELL_HELP "ulimit -l 64; start %s calrec -o t.clt ./app spin 60000; %s calrec -o u.clt "
                      "./app second 100 && ./app watch $(pgrep -xP $app app) && kill $app; wait "
                      "$app; test $? = 143",
           user, user);
    assert_between(folded_percent(recorded_stacks(), "^_start;.*;first"), 90, 100);
    assert_between(
        folded_percent(run_ok("calrep export --format folded u.clt"), "^_start;.*;second"), 80,
        100);
}

Test(launch, kernel_frames_stand_on_the_user_stack)
{
    need_root();
    run_ok("calrec -o t.clt dd if=/dev/urandom of=/dev/null bs=1M count=40");
    assert_between(folded_percent(recorded_stacks(), "__libc_start_main.*read.*;vfs_read;"), 70,
                   100);
}

Test(launch, check_names_what_works_and_the_cure_for_the_rest)
{
    const char *report = run_ok("%s calrec --check | tr -s ' '", as_ordinary_user());
    const char *const parts[] = {"PMU",          "paranoia level", "locked memory",
                                 "ptrace scope", "seccomp",        "\n fprof yes\n"};
    for (size_t i = 0; i < LENGTH_OF(parts); i++)
        assert_contains(report, parts[i]);
    if (strtol(run_ok("cat /proc/sys/kernel/perf_event_paranoid"), nullptr, 10) > 0)
        assert_contains(strstr(report, "whole system no: "), "kernel.perf_event_paranoid=");
}
