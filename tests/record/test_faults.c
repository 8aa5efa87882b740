/* Whatever fails, there is one clear message, an unharmed program, and no unreadable trace. */
#include "tests/support/recorded.h"

#include <signal.h>

static void begin(void)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the sanitizer needs its own allocator, and descriptors");
#endif
    build_scenarios();
    build_program("faults.so", "record/faults.c", "-shared -fPIC");
}

TestSuite(faults, .init = begin);

/* Says whether calrec succeeded. */
static bool assert_ends_well(const char *setting, long number, const char *cause)
{
    struct outcome outcome =
        run("echo earlier >t.clt; rm -f ready done; (%s%ld; exec calrec -q -o t.clt sh -c "
            "'./app spin 5; touch done') | cat",
            setting, number);
    if (outcome.status == 0 && !*outcome.err)
        return true;
    cr_assert(outcome.status == 125 || outcome.status == 0, "%s%ld ended with %d: %s", setting,
              number, outcome.status, outcome.err);
    assert_contains(outcome.err, cause);
    run_ok("test ! -e ready || test -e done");
    run_ok("grep -qx earlier t.clt || { calrep show t.clt && grep -qx earlier t.clt.old; }");
    cr_assert_str_eq(run_ok("find . -name '.calrec*'"), "", "%s%ld leaves a file", setting, number);
    return false;
}

Test(faults, calrec_runs_out_of_memory_at_any_point)
{
    long allocations = 0;
    while (
        !assert_ends_well("export LD_PRELOAD=./faults.so FAIL_ALLOCATION=", allocations, "memory"))
        allocations += 1 + allocations / 5;
    cr_assert_gt(allocations, 50);
}

Test(faults, calrec_runs_out_of_descriptors_at_any_point)
{
    long descriptors = 5;
    while (!assert_ends_well("ulimit -n ", descriptors, "ulimit -"))
        descriptors += 1 + descriptors / 16;
    cr_assert_gt(descriptors, 10);
    assert_between(folded_percent(recorded_stacks(), "^\\[truncated"), 0, 50);
}

Test(faults, the_program_dies_at_any_stage_of_the_start)
{
    for (int step = 0;; step += 1 + step / 8) {
        struct outcome outcome =
            run("LD_PRELOAD=./faults.so KILL_AT=%d calrec -q -o t.clt sleep 0.2", step);
        cr_assert_str_eq(run("calrep show t.clt").err, "");
        if (outcome.status == 0 && step > 4)
            break;
        cr_assert_eq(outcome.status, 128 + SIGKILL, "at step %d: %s", step, outcome.err);
    }
}

Test(faults, calrep_runs_out_of_memory_at_any_point)
{
    run_ok("calrec ./app spin 30");
    const char *const reports[] = {"scgprof --format json", "advise", "html"};
    for (size_t i = 0; i < LENGTH_OF(reports); i++) {
        const char *whole = run_ok("calrep %s -o out && cat out", reports[i]);
        for (long allocations = 0;; allocations += 1 + allocations / 4) {
            struct outcome outcome =
                run("LD_PRELOAD=./faults.so FAIL_ALLOCATION=%ld calrep %s -o out", allocations,
                    reports[i]);
            cr_assert(strcmp(run_ok("cat out"), whole) == 0, "%s is spoiled at allocation %ld",
                      reports[i], allocations);
            if (outcome.status == 0)
                break;
            /* libdw asserts that some of its own allocations succeed. */
            if (outcome.status == 128 + SIGABRT && strstr(outcome.err, "Unexpected error"))
                continue;
            cr_assert_eq(outcome.status, 2, "%s at allocation %ld: %s", reports[i], allocations,
                         outcome.err);
            assert_contains(outcome.err, "memory");
        }
    }
}
