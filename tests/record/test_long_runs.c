#include "tests/support/recorded.h"

TestSuite(long_runs, .init = build_scenarios);

/* Page faults fill a trace quickly and at the same rate on any machine. */
#define BULKY                                                                                      \
    "-m traps -s 1 --block-on-full sh -c 'for i in $(seq 100); do ls; done >/dev/null; touch "     \
    "done'"

Test(long_runs, rotated_files_stand_alone_and_add_up)
{
    double stolen = seconds_stolen_in(
        "echo foreign >r.000007.clt; calrec -o r.clt --rotate 100ms ./app spin 350");
    cr_assert_str_eq(run_ok("cat r.000007.clt; rm r.000007.clt"), "foreign\n");
    struct outcome alone = run("mv r.000008.clt first; for file in r.*.clt; do "
                               "calrep export --format folded $file; done; mv first r.000008.clt");
    cr_assert_null(strstr(alone.err, "warning"));
    assert_between(folded_percent(alone.out, "^_start;.*;first"), 95, 100);
    run_ok("cat r.*.clt >t.clt");
    assert_between(recorded_seconds("first"), 0.18, 0.47);
    assert_between(recorded_figure("cpu_seconds"), 0.345, 0.42 + stolen);
    cr_assert_eq(recorded_figure("runs"), 1);
    cr_assert_str_eq(
        run_ok(
            SHELL_HELP
            "calrec -o k.clt --rotate 100ms --keep 2 bash -c "
            "'until ls k.00000[4-9].clt; do sleep 0.02; done' >&2; ls -A | grep -c '^k\\|calrec'"),
        "2\n");
}

Test(long_runs, files_rotate_before_their_size)
{
    run_ok("calrec -o r.clt --rotate 32K " BULKY);
    cr_assert_str_eq(run_ok("calrep show r.000002.clt >/dev/null; find . -name 'r.*' -size +32k"),
                     "");
}

Test(long_runs, max_size_stops_the_recording_but_not_the_program)
{
    struct outcome outcome = run("calrec -o t.clt --max-size 32K " BULKY " && test -e done");
    cr_assert_eq(outcome.status, 0);
    assert_contains(outcome.err, "stopped at --max-size");
    assert_between(strtod(run_ok("stat -c %%s t.clt"), nullptr), 8000, 32768);
    cr_assert_str_eq(run("calrep show t.clt").err, "");
}

static struct outcome record_on_a_small_disk(const char *filler)
{
    if (run("unshare -Urm true").status != 0)
        cr_skip_test("user namespaces are not allowed");
    run_ok("mkdir disk; cat >script <<'END'\nmount -t tmpfs -o size=1m none disk; echo earlier "
           ">disk/t.clt; %s\n"
           "calrec -o disk/t.clt " BULKY "; status=$?; cp disk/t.clt .; exit $status\nEND",
           filler);
    return run("unshare -Urm sh script");
}

Test(long_runs, recording_stops_cleanly_before_the_disk_is_full)
{
    struct outcome outcome = record_on_a_small_disk("head -c 940K /dev/zero >disk/other");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    assert_contains(outcome.err, "nearly full");
    cr_assert_str_eq(run("test -e done && calrep show t.clt").err, "");
}

Test(long_runs, a_full_disk_keeps_the_earlier_trace)
{
    struct outcome outcome = record_on_a_small_disk("cat /dev/zero >disk/other 2>/dev/null");
    cr_assert_eq(outcome.status, 125);
    assert_contains(outcome.err, "free some space");
    cr_assert_str_eq(run_ok("test ! -e done && cat t.clt"), "earlier\n");
}

Test(long_runs, a_failed_write_leaves_the_program_running_and_the_trace_readable)
{
    assert_refused(125, "ulimit -Sf 2; calrec -o t.clt " BULKY, "ulimit -f");
    assert_contains(run("test -e done && calrep show t.clt").err, "cut short");
    assert_refused(125, "rm done; calrec -o - " BULKY " | head -c 100 >/dev/null", "Broken pipe");
    run_ok("test -e done");
}

Test(long_runs, a_trace_goes_through_a_pipe)
{
    struct outcome outcome =
        run("calrec -o - sh -c 'echo hello; ./app spin 100' | calrep export --format folded -");
    assert_contains(outcome.err, "hello");
    assert_between(folded_percent(outcome.out, ";first"), 80, 100);
}

Test(long_runs, the_flight_recorder_keeps_only_the_last_moments)
{
    run_ok(SHELL_HELP "calrec -o t.clt --flight-recorder 0.4 bash -c './app spin 100; "
                      "test ! -e t.clt || exit; kill -USR2 $PPID & await t.000001.clt; sleep 1; "
                      "./app second 50'");
    assert_between(folded_percent(run_ok("calrep export --format folded t.000001.clt"), ";first"),
                   40, 100);
    cr_assert_eq(recorded_seconds("first"), 0);
    cr_assert_gt(recorded_seconds("second"), 0);
    assert_between(recorded_figure("real_seconds"), 0.39, 0.9);
}

Test(long_runs, a_delay_leaves_the_start_out)
{
    double stolen = seconds_stolen_in(
        "calrec -o t.clt --delay 0.8 sh -c './app spin 30; sleep 1.1; ./app second 100'");
    cr_assert_eq(recorded_seconds("first"), 0);
    assert_between(recorded_seconds("second"), 0.042, 0.15);
    assert_between(recorded_figure("cpu_seconds"), 0.09, 0.125 + stolen);
}

Test(long_runs, signals_pause_and_resume)
{
    run_ok(SHELL_HELP
           "start calrec -o t.clt --paused bash -c './app spin 20; touch one; await on; "
           "./app second 100; touch two; await off; ./app spin 20';"
           "await one; tell USR2 $app; touch on; await two; tell USR1 $app; touch off; wait $app");
    cr_assert_eq(recorded_seconds("first"), 0);
    assert_between(recorded_seconds("second"), 0.042, 0.15);
}

Test(long_runs, user_regions_switch_the_program_or_the_thread)
{
    build_libraries();
    run_ok("./app regions 1 && calrec -F 2000 -o t.clt --user-regions program ./app regions 50");
    cr_assert_eq(recorded_seconds("first"), 0);
    assert_between(recorded_seconds("in_a"), 0.021, 0.075);
    assert_between(recorded_seconds("second"), 0.021, 0.075);
    run_ok("calrec -F 2000 -o t.clt --user-regions rum-sum ./app regions 50");
    assert_between(folded_percent(recorded_stacks(), ";in_a"), 90, 100);
    assert_contains(run("calrec --user-regions thread true").err, "never called");
    run_ok("for compiler in 'gcc -std=c89 -x c' 'g++ -x c++'; do "
           "$compiler -Wall -Wextra -pedantic -Werror -fsyntax-only "
           "\"$SRC/record/regions/calrec_regions.h\" || exit; done");
}

/* The shell's polling could move calrec to whole-CPU events, where losses are only estimated. */
Test(long_runs, samples_lost_at_the_very_end_are_counted)
{
    double stolen = seconds_stolen_in(
        SHELL_HELP "start calrec -F 5000 --own-threads-only -o t.clt "
                   "bash -c 'touch ready; await go; exec ./app spin 300';"
                   "program=$(pgrep -xP $app bash); kill -STOP $app; await_state $app T; touch go; "
                   "await_state $program Z;"
                   "kill -CONT $app; wait $app");
    cr_assert_gt(recorded_figure("lost"), 100);
    double cpu_seconds = recorded_figure("cpu_seconds");
    assert_between((recorded_figure("samples") + recorded_figure("lost")) / 5000,
                   0.7 * (cpu_seconds - stolen), 1.1 * cpu_seconds);
}

Test(long_runs, mappings_that_were_missed_are_read_again)
{
    build_libraries();
    run_ok(SHELL_HELP "ulimit -l 64; start %s calrec -o t.clt ./app flood 1500; kill -STOP $app; "
                      "await_state $app T; "
                      "touch go; await loaded; kill -CONT $app; ./app watch $(pgrep -xP $app app); "
                      "kill $app; wait $app; test $? = 143",
           as_ordinary_user());
    cr_assert_gt(recorded_figure("lost_records"), 0);
    cr_assert_gt(recorded_seconds("in_b"), 0.05);
    cr_assert_eq(recorded_seconds("in_a"), 0);
}

/* With this before it, the recorder stands still while the file "stall" exists. */
static const char *stallable()
{
    build_program("stall.so", "record/stall.c", "-shared -fPIC");
    return "env LD_PRELOAD=./stall.so";
}

/* The ring overflows, but with samples that were not asked for. */
Test(long_runs, lost_samples_of_other_processes_do_not_count)
{
    need_root();
    run_ok("touch stall; %s calrec -a --process absent$$ -F 5000 -o t.clt "
           "sh -c './app spin 400; rm stall'",
           stallable());
    cr_assert_eq(recorded_figure("lost"), 0);
}

Test(long_runs, block_on_full_pauses_the_target_instead_of_losing_samples)
{
    run_ok(SHELL_HELP "touch stall; start %s calrec -o t.clt --block-on-full ./app spin 500; "
                      "await_state $(pgrep -xP $app app) t; sleep 0.5; rm stall; wait $app",
           stallable());
    assert_contains(run_ok("calrep fprof t.clt"), "paused the target");
    assert_between(recorded_figure("lost"), 0, 30);
    assert_between(recorded_seconds("first"), 0.28, 0.67);
}

Test(long_runs, a_paused_target_is_let_go_when_calrec_dies)
{
    run_ok(SHELL_HELP "start ./app spin 60000; touch stall; %s calrec --block-on-full -p $app & "
                      "await_state $app t; kill -9 $!; wait $!; await_state $app R",
           stallable());
}

Test(long_runs, a_stalled_reader_does_not_keep_signals_from_the_program)
{
    struct outcome outcome =
        run(SHELL_HELP "mkfifo pipe; exec 3<>pipe; timeout 0.1 cat /dev/zero >&3;"
                       "start calrec -o pipe ./app count-signal 15 >got; kill $app; until [ -s got "
                       "]; do sleep 0.02; done;"
                       "while kill $app 2>/dev/null; do sleep 0.1; done; cat got");
    cr_assert_str_eq(outcome.out, "got 1\n");
}

Test(long_runs, a_pause_does_not_rotate_the_data_away)
{
    run_ok(SHELL_HELP
           "start ./app spin 60000; calrec -o r.clt --rotate 200ms --keep 3 -p $app & "
           "await r.000001.clt; ./app watch $app; tell USR1 $!; kill -STOP $app; sleep 1; "
           "kill $!; wait $! && cat r.*.clt >t.clt");
    cr_assert_gt(recorded_seconds("first"), 0);
}

Test(long_runs, a_terminal_gets_a_status_line_and_the_next_command)
{
    need_program("script");
    run_ok("echo 'until grep -q recording, screen; do sleep 0.05; done' >watcher");
    const char *screen = run_ok("TERM=xterm script -qfec \"calrec -o \\\"it's.clt\\\" sh watcher "
                                ">/dev/null\" screen");
    assert_contains(screen, "\rcalrec: recording, ");
    assert_contains(screen, "next: calrep fprof 'it'\\''s.clt'");
    cr_assert_null(strchr(run("calrec sleep 0.6").err, '\r'));
}
