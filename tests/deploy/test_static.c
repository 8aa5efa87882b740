/* The calrec of `make static`, on a machine that has nothing else. */
#include "tests/unwind/scenes.h"

/* A root folder with only calrec and a static program. */
static void make_empty_root()
{
    need_perf_events();
    if (run("mkdir root && cp \"$(dirname \"$(command -v calrec)\")/static/calrec\" root").status)
        cr_skip_test("this build has no static calrec");
    if (run("unshare -Ur chroot root /calrec --version || chroot root /calrec --version").status &&
        run("unshare -Ur true").status)
        cr_skip_test("it needs root or user namespaces");
    build_program("root/scenes", "unwind/scenes.c",
                  "\"$SRC/tests/programs/unwind/tour_library.c\" -static");
}

#define AS_ROOT "$([ $(id -u) = 0 ] || echo unshare -Ur) "

static void assert_names_and_stacks()
{
    run_ok("rm root/scenes");
    assert_stacks(stacks_of("root/run.clt"), ";spin$", MAIN "ends_with_call;last_spin;spin$");
}

Test(static_calrec, records_in_an_empty_chroot)
{
    make_empty_root();
    cr_assert_str_empty(run_ok("readelf -ld root/calrec | { grep -E 'INTERP|NEEDED' || true; }"));
    run_ok(AS_ROOT "chroot root /calrec -F 4000 -o /run.clt /scenes ends_with_call");
    assert_names_and_stacks();
}

Test(static_calrec, has_the_names_of_events_built_in)
{
    make_empty_root();
    struct outcome outcome =
        run(AS_ROOT "chroot root /calrec -e no_such_event -o /run.clt /scenes stubs");
    cr_assert_eq(outcome.status, 125);
    assert_contains(outcome.err, "no_such_event");
    cr_assert_null(strstr(outcome.err, "libpfm"), "%s", outcome.err);
}
