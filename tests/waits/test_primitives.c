#include "record/waits/naming/unix_peers.h"
#include "tests/waits/checks.h"

#include "common/text/text.h"
#include "tests/support/vm.h"

#include <fnmatch.h>
#include <sys/socket.h>

TestSuite(waits_primitives, .init = need_perf_events);

#define WHOLE_REPORT "calrep cstack --format json --prim-cutoff 0,100,100"

/* On aarch64, a function that blocks with its return address in a register hides its callers. */
static json_t *waiter_with_no_path(json_t *report, const char *name)
{
    json_t *rows = rows_of(report, "primitive_paths");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (path_has(row, "[truncated]") && fnmatch(name, text_at(row, "name"), 0) == 0)
            return row;
    }
    return nullptr;
}

static void check_every_kind(json_t *report, const char *printed, bool has_every_path)
{
    char heap_lock[32], port[8];
    cr_assert_eq(sscanf(printed, "%31s %7s", heap_lock, port), 2);
    const char *socket = keep(text_format("tcp to 127.0.0.1:%s", port));
    const char *const expected[][3] = {
        {"on_mutex", "mutex", "table_lock"},
        {"on_heap_mutex", "mutex", heap_lock},
        {"on_robust_mutex", "mutex", "robust_lock"},
        {"on_inheriting_mutex", "mutex", "inheriting_lock"},
        {"on_condition", "cond-var", "queue_filled"},
        {"on_read_lock", "rwlock", "index_lock"},
        {"on_write_lock", "rwlock", "index_lock"},
        {"on_semaphore", "semaphore", "free_slots"},
        {"on_barrier", "barrier", "start_line"},
        {"on_join", "join", "thread *"},
        {"on_futex", "bare futex", "flag_word"},
        {"on_pipe", "pipe", "pipe:*"},
        {"on_socket", "socket", socket},
        {"on_file", "file", "*/spool.lock"},
        {"on_poll", "poll set", keep(text_format("%s, pipe:*", socket))},
        {"on_epoll", "poll set", "epoll fd *"},
    };
    for (size_t i = 0; i < LENGTH_OF(expected); i++) {
        json_t *waiter = party_with(report, "waiter", expected[i][0]);
        if (!waiter && !has_every_path)
            waiter = waiter_with_no_path(report, expected[i][2]);
        cr_assert_not_null(waiter, "%s waits on nothing", expected[i][0]);
        cr_assert_str_eq(text_at(waiter, "kind"), expected[i][1], "%s waits on a %s",
                         expected[i][0], text_at(waiter, "kind"));
        cr_assert_eq(fnmatch(expected[i][2], text_at(waiter, "name"), 0), 0, "%s waits on %s",
                     expected[i][0], text_at(waiter, "name"));
        cr_assert_geq(number_at(waiter, "wait_seconds"), 0.15);
    }
    cr_assert_null(party_with(report, "waiter", "asleep"));
    cr_assert_null(party_with(report, "waiter", "asleep_in_poll"));
    cr_assert_geq(inclusive(report, "asleep_in_poll", "inclusive_blocked_seconds"), 0.15);

    double main_tid = number_at(json_array_get(rows_of(report, "threads"), 0), "pid");
    const char *const held[] = {"table_lock", heap_lock, "robust_lock", "inheriting_lock",
                                "index_lock"};
    for (size_t i = 0; i < LENGTH_OF(held); i++)
        cr_assert_eq(number_at(find_row(report, "primitives", "name", held[i]), "holder_tid"),
                     main_tid);
    cr_assert_not_null(party_with(report, "holder", "hold_everything"));
    cr_assert_str_eq(text_at(party_with(report, "holder", "asleep"), "kind"), "join");
    cr_assert_eq(json_array_size(rows_of(report, "deadlocks")), 0);
}

static void record_every_kind(const char *flags, const char *user)
{
    build_program("app", "waits/primitives.c", flags);
    const char *printed = run_ok("%s calrec -m cstack ./app 400", user);
    check_every_kind(run_json(WHOLE_REPORT), printed, true);
}

Test(waits_primitives, each_kind_is_named_with_its_waiters_and_holder)
{
    record_every_kind("", "");
    assert_contains(run_ok("calrep cstack --callpath-cutoff 0,100,100"), "{ mutex@table_lock }");
}

Test(waits_primitives, an_ordinary_user_sees_the_same)
{
    record_every_kind("", as_ordinary_user());
}

Test(waits_primitives, a_static_program_has_the_same)
{
    record_every_kind("-static", "");
}

Test(waits_primitives, frame_pointers_do_not_cut_stacks_short)
{
    record_every_kind("-O0 -fno-omit-frame-pointer", as_ordinary_user());
    const char *folded = run_ok("calrep export --format folded --event blocked");
    cr_assert_eq(folded_percent(folded, "truncated"), 0);
    cr_assert_gt(folded_percent(folded, "^_start;.*;main;hold_everything;"), 3);
}

Test(waits_primitives, a_frame_of_varying_size_is_marked_and_not_guessed)
{
    build_program("app", "waits/varying_frame.c", "");
    run_ok("calrec -m cstack ./app");
    const char *folded = run_ok("calrep export --format folded --event blocked");
    cr_assert_gt(folded_percent(folded, "^(_start;.*;main|.truncated.);with_alloca;"), 90);
}

Test(vm_waits, each_kind_is_named_on_aarch64)
{
    vm_build_program("app", "waits/primitives.c", "");
    const char *printed = vm_run_ok("ip link set lo up; chmod 777 .\n"
                                    "echo 2 >/proc/sys/kernel/perf_event_paranoid\n"
                                    "su user -c 'calrec -m cstack ./app 400'");
    check_every_kind(run_json(WHOLE_REPORT), printed, false);
}

Test(waits_primitives, the_cutoff_limits_the_list)
{
    build_program("app", "waits/primitives.c", "");
    run_ok("calrec -m cstack ./app 300");
    cr_assert_eq(json_array_size(rows_of(
                     run_json("calrep cstack --format json --prim-cutoff 50,,3"), "primitives")),
                 3);
    json_t *rows =
        rows_of(run_json("calrep cstack --format json --prim-cutoff 8,,0"), "primitives");
    cr_assert_eq(json_array_size(rows), 1);
    cr_assert_str_eq(text_at(json_array_get(rows, 0), "name"), "index_lock");
    assert_contains(run("calrep cstack --prim-cutoff x").err, "--prim-cutoff");
}

Test(waits_primitives, a_running_holder_is_shown_inside_the_lock)
{
    build_program("app", "waits/locks.c", "");
    run_ok("%s calrec -m cstack ./app busy 500", as_ordinary_user());
    json_t *report = run_json(WHOLE_REPORT);
    json_t *lock = find_row(report, "primitives", "name", "cache+0x40");
    json_t *inside = party_with(report, "holder", "inside_lock");
    json_t *outside = party_with(report, "holder", "outside_lock");
    cr_assert(lock && inside);
    cr_assert_str_eq(text_at(inside, "main_thread"), "hog");
    cr_assert_str_eq(text_at(inside, "state"), "running");
    cr_assert_gt(number_at(inside, "wait_seconds"), 0.6 * number_at(lock, "wait_seconds"));
    cr_assert(!outside ||
              number_at(outside, "wait_seconds") < 0.1 * number_at(lock, "wait_seconds"));
}

Test(waits_primitives, a_woken_waiter_waits_for_the_mutex_and_not_the_condition)
{
    build_program("app", "waits/locks.c", "");
    run_ok("calrec -m cstack ./app retake 200");
    json_t *row = party_with(run_json(WHOLE_REPORT), "waiter", "woken");
    cr_assert_str_eq(text_at(row, "kind"), "mutex");
    cr_assert_str_eq(text_at(row, "name"), "first_lock");
}

static void check_deadlock()
{
    json_t *rows = rows_of(run_json(WHOLE_REPORT), "deadlocks");
    cr_assert_eq(json_array_size(rows), 2);
    for (size_t i = 0; i < 2; i++) {
        json_t *row = json_array_get(rows, i), *other = json_array_get(rows, 1 - i);
        cr_assert_eq(number_at(row, "holder_tid"), number_at(other, "tid"));
        cr_assert_str_eq(text_at(row, "name"),
                         path_has(row, "forwards") ? "second_lock" : "first_lock");
    }
    assert_contains(run_ok("calrep cstack"), "Deadlock");
}

Test(waits_primitives, a_cycle_is_a_deadlock_unless_it_will_time_out)
{
    build_program("app", "waits/locks.c", "");
    run_ok("calrec -m cstack ./app deadlock 400");
    check_deadlock();
    run_ok("calrec -m cstack ./app timed 300");
    cr_assert_null(strstr(run_ok("calrep cstack"), "Deadlock"));
}

Test(waits_primitives, a_holder_is_found_in_another_pid_namespace)
{
    need_root();
    if (run("unshare -pf true").status)
        cr_skip_test("no pid namespace can be made here");
    build_program("app", "waits/locks.c", "");
    run_ok("calrec -m cstack unshare -pf ./app deadlock 400");
    check_deadlock();
}

#define OWN_FUNCTIONS "grep -owE 'take_both|forwards|backwards|bystander|main' | sort"

Test(waits_primitives, a_snapshot_shows_every_thread_as_gdb_does)
{
    need_program("gdb");
    build_program("app", "waits/locks.c", "");
    const char *judged = run_ok(IN_BACKGROUND(
        "./app deadlock 60000") "calrec -m cstack -p $pid -d 0; "
                                "gdb -nx -batch -iex 'set debuginfod enabled "
                                "off' -p $pid -ex 'thread apply all bt' | " OWN_FUNCTIONS);
    cr_assert_str_eq(run_ok("calrep cstack --table stacks | " OWN_FUNCTIONS), judged);
    cr_assert_str_eq(run_ok("calrep cstack | grep -c '^Thread '"), "4\n");
    assert_contains(run_ok("calrep cstack"), "blocked in futex on mutex@first_lock, held by");
    check_deadlock();
}

Test(waits_primitives, a_snapshot_has_the_stack_of_a_running_thread)
{
    build_program("app", "waits/locks.c", "");
    run_ok(IN_BACKGROUND("./app busy 60000") "until grep -qx hog /proc/$pid/task/*/comm; do sleep "
                                             "0.01; done; calrec -m cstack -p $pid -d 0");
    json_t *row = find_row(run_json(WHOLE_REPORT), "stacks", "function", "hog");
    cr_assert_not_null(row);
    cr_assert_str_eq(text_at(row, "state"), "running");
}

Test(waits_primitives, connections_to_one_unix_service_add_up)
{
    AUTO_ARRAY unix_pair_array pairs = {};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, (int[2]){}) != 0 || !(pairs = unix_peers_list()).count)
        cr_skip_test("the kernel has no sock_diag for Unix sockets");
    need_perf_events();
    build_program("clients", "waits/local_clients.c", "");
    run_ok("calrec -m cstack ./clients");
    json_t *row = find_row(run_json("calrep cstack --format json"), "primitives", "name",
                           "unix to service.socket");
    cr_assert_not_null(row);
    cr_assert_gt(number_at(row, "wait_seconds"), 0.5);
}

Test(waits_primitives, a_path_through_an_excluded_module_keeps_its_primitive)
{
    run_ok("calrec -m cstack sh -c 'sleep 0.5 | cat'");
    assert_contains(run_ok("calrep cstack --table call_paths --module-exclude libc"), "{ pipe");
}
