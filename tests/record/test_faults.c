/* Whatever fails, there is one clear message, an unharmed program, and no unreadable trace. */
#include "common/text/text.h"
#include "tests/support/recorded.h"

#include <signal.h>

/* A sweep tries points that lie 1/STRIDE apart. Raise it for a closer look. */
#define STRIDE 2L

static void begin()
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the sanitizer needs its own allocator, and descriptors");
#endif
    build_scenarios();
    build_libraries();
    build_program("faults.so", "record/faults.c", "-shared -fPIC");
}

TestSuite(faults, .init = begin);

/* Between them, these have each collector and both kinds of user. */
struct way {
    const char *options;
    bool attaches, is_privileged;
};

static const struct way LAUNCH = {"-m fprof", .is_privileged = true};
static const struct way COUNT = {"-m fcount,cstack --system-usage=runstatus:io --memory-usage"};
static const struct way ATTACH = {"-m fprof,cstack", .attaches = true};

#define TEST_EACH_WAY(name)                                                                        \
    Test(faults, name##_at_launch)                                                                 \
    {                                                                                              \
        name(LAUNCH);                                                                              \
    }                                                                                              \
    Test(faults, name##_in_counting)                                                               \
    {                                                                                              \
        name(COUNT);                                                                               \
    }                                                                                              \
    Test(faults, name##_in_attaching)                                                              \
    {                                                                                              \
        name(ATTACH);                                                                              \
    }

struct trial {
    const char *setting;   /* shell words that run the rest of the line */
    const char *meanwhile; /* commands, with calrec as $calrec; without them the run is brief */
    const char *output;    /* if not t.clt */
};

/* Records `app serve` over an earlier trace, and gives calrec's outcome. */
static struct outcome record(struct way way, struct trial trial)
{
    static const char *user;
    user = user ? user : way.is_privileged ? "" : as_ordinary_user();
    const char *before = trial.meanwhile ? "" : ": >stop", *target = "./app serve 3";
    if (way.attaches) {
        before =
            keep(text_format("%s ./app serve 0 & export VICTIM=$!; disown; await ready", user));
        target = trial.meanwhile ? "-p $VICTIM" : "-p $VICTIM -d 0.01";
    }
    /* The pipe ends when the program does. */
    return run(SHELL_HELP "rm -f t.clt* ready stop done injected; echo earlier >t.clt; {\n%s\n"
                          "%s %s calrec -q -o %s %s %s & calrec=$!\n%s\n"
                          "wait $calrec; status=$?; : >stop; exit $status; } | cat",
               before, user, trial.setting ? trial.setting : "",
               trial.output ? trial.output : "t.clt", way.options, target,
               trial.meanwhile ? trial.meanwhile : "");
}

static const char *preloaded(const char *variable, long number)
{
    return keep(text_format("env LD_PRELOAD=./faults.so %s=%ld", variable, number));
}

static void assert_no_trace_is_spoiled()
{
    run_ok("test -z \"$(find . -name '.calrec*')\" && { grep -qx earlier t.clt || "
           "{ calrep show t.clt && grep -qx earlier t.clt.old; } }");
}

/* Says whether calrec succeeded without a word. */
static bool assert_ends_well(struct way way, const char *setting, const char *cause)
{
    struct outcome outcome = record(way, (struct trial){setting});
    cr_assert(outcome.status == 125 || outcome.status == 0, "%s ended with %d: %s", setting,
              outcome.status, outcome.err);
    cr_assert_eq(has_file("done"), has_file("ready"), "%s harms the program", setting);
    assert_no_trace_is_spoiled();
    if (outcome.status == 0 && !*outcome.err)
        return true;
    cr_assert(strstr(outcome.err, cause), "%s gives: %s", setting, outcome.err);
    return false;
}

static void memory_runs_out(struct way way)
{
    long allocations = 0;
    while (!assert_ends_well(way, preloaded("FAIL_ALLOCATION", allocations), "memory"))
        allocations += 1 + allocations / STRIDE;
    cr_assert_gt(allocations, 50);
}
TEST_EACH_WAY(memory_runs_out)

static void descriptors_run_out(struct way way)
{
    long descriptors = 5;
    while (
        !assert_ends_well(way, keep(text_format("prlimit --nofile=%ld", descriptors)), "ulimit -"))
        descriptors += 1 + descriptors / (4 * STRIDE);
    cr_assert_gt(descriptors, 10);
    cr_assert_null(strstr(run_ok("calrep show t.clt"), "could not"));
}
TEST_EACH_WAY(descriptors_run_out)

static void the_disk_fills(struct way way)
{
    long bytes = 0;
    while (!assert_ends_well(way, preloaded("DISK_BYTES", bytes), "free some space"))
        bytes += 100 + 2 * bytes / STRIDE;
    cr_assert_gt(bytes, 300);
}
TEST_EACH_WAY(the_disk_fills)

static void the_pipe_closes(struct way way)
{
    run_ok("mkfifo -m 666 pipe");
    struct outcome outcome = record(
        way, (struct trial){.meanwhile =
                                "dd if=pipe of=got bs=1M count=1 status=none; await ready; : >stop",
                            .output = "pipe"});
    cr_assert_eq(outcome.status, 125, "%s", outcome.err);
    assert_contains(outcome.err, "Broken pipe");
    cr_assert(has_file("done"));
    assert_contains(run_ok("calrep show got 2>&1"), "cut short");
}
TEST_EACH_WAY(the_pipe_closes)

/* Waits until measuring is on, and sets $app. */
#define ONCE_RECORDING                                                                             \
    "await ready; await t.clt.old; until [ -s t.clt ]; do sleep 0.01; done; "                      \
    "app=${VICTIM:-$(pgrep -xP $calrec app)}; "

static void calrec_is_stopped(struct way way)
{
    struct outcome outcome = record(way, (struct trial){.meanwhile = ONCE_RECORDING
                                                        "kill -STOP $calrec; ./app watch $app; "
                                                        "kill -CONT $calrec; : >stop"});
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert(has_file("done"));
    json_t *totals = json_object_get(run_json("calrep show --format json t.clt"), "run");
    cr_assert_geq(number_at(totals, "cpu_seconds"), 0.09, "the stop is part of the run");
    cr_assert_str_eq(run("calrep show t.clt").err, "");
}
TEST_EACH_WAY(calrec_is_stopped)

static void calrec_is_killed(struct way way)
{
    cr_assert_eq(record(way, (struct trial){.meanwhile = ONCE_RECORDING "kill -9 $calrec"}).status,
                 128 + SIGKILL);
    cr_assert(has_file("done"));
    assert_contains(run_ok("calrep show t.clt 2>&1"), "cut short");
}
TEST_EACH_WAY(calrec_is_killed)

/* At the first steps of a launch, the victim is the child that witnesses signals. */
static void the_target_dies(struct way way)
{
    long step = 0;
    do {
        struct outcome outcome = record(way, (struct trial){preloaded("KILL_AT", step)});
        bool is_clear = outcome.status == 0 ? way.attaches || has_file("done")
                        : way.attaches
                            ? outcome.status == 125 && strcasestr(outcome.err, "no such process")
                            : outcome.status == 128 + SIGKILL && strstr(outcome.err, "signal 9");
        cr_assert(is_clear, "at step %ld it ends with %d: %s", step, outcome.status, outcome.err);
        assert_no_trace_is_spoiled();
        step += 1 + step / (2 * STRIDE);
    } while (has_file("injected"));
    cr_assert_gt(step, 8);
}
TEST_EACH_WAY(the_target_dies)

Test(faults, a_closed_standard_error_changes_no_status)
{
    const char *closed = "mkfifo p; exec 3<>p 4>p 3<&-; rm p;";
    cr_assert_eq(run("%s calrec -o t.clt sh -c 'exit 3' 2>&4", closed).status, 3);
    struct outcome outcome = run("%s calrep fprof t.clt >&4", closed);
    cr_assert_eq(outcome.status, 128 + SIGPIPE);
    cr_assert_str_eq(outcome.err, "");
}

/* libelf makes a file's sections with some eight allocations in a row. */
Test(faults, calrep_runs_out_of_memory_while_it_opens_debug_information)
{
    run_ok("calrec -q ./app spin 30 && for ((n = 0; ; n += 6)); do "
           "LD_PRELOAD=./faults.so FAIL_ALLOCATION=$n calrep fprof --module-include app --table "
           "lines >out 2>&1; "
           "case $? in 0) break ;; 139) exit 1 ;; esac; done");
}

Test(faults, calrep_runs_out_of_memory_at_any_point)
{
    run_ok("calrec ./app spin 30");
    const char *const reports[] = {"scgprof --format json", "advise", "html"};
    for (size_t i = 0; i < LENGTH_OF(reports); i++) {
        const char *whole = run_ok("calrep %s -o out && cat out", reports[i]);
        for (long allocations = 0;; allocations += 1 + allocations / STRIDE) {
            struct outcome outcome =
                run("%s calrep %s -o out", preloaded("FAIL_ALLOCATION", allocations), reports[i]);
            cr_assert(text_equal(read_file("out"), whole), "%s is spoiled at allocation %ld",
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

/* A report that had no descriptor for a debug file must not pass for the whole one. */
Test(faults, calrep_runs_out_of_descriptors_at_any_point)
{
    run_ok("calrec ./app spin 30");
    const char *whole = run_ok("calrep fprof -o out && cat out");
    for (int descriptors = 4; descriptors < 12; descriptors++) {
        struct outcome outcome = run("prlimit --nofile=%d calrep fprof -o out", descriptors);
        cr_assert(outcome.status == 0 || outcome.status == 2, "%s", outcome.err);
        cr_assert((outcome.status == 0 && text_equal(read_file("out"), whole)) ||
                      strstr(outcome.err, "ulimit -n"),
                  "with %d: %s%s", descriptors, outcome.err, read_file("out"));
    }
}
