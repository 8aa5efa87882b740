/* At every instruction, the unwound stack is the true one. */
#include "tests/unwind/stepping.h"

#define NO_TABLES "-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables"

static void need_ptrace()
{
    if (strstr(run("stepper /bin/false").err, "ptrace: "))
        cr_skip_test("ptrace is refused here");
}

static const char *step_through(const char *compiler, const char *flags, const char *options)
{
    need_program(compiler);
    build_tour("tour", compiler, flags);
    need_ptrace();
    return run_ok(STEPPER("%s ./tour"), options);
}

#define TEST_EVERY_STEP(name, compiler, flags)                                                     \
    Test(stepping, name)                                                                           \
    {                                                                                              \
        assert_steps(step_through(compiler, flags, ""), 100);                                      \
    }

TEST_EVERY_STEP(gcc_unoptimized, "gcc", "-O0")
TEST_EVERY_STEP(gcc_without_plt, "gcc", "-Os -fno-plt")
TEST_EVERY_STEP(bound_at_start, "gcc", "-fno-omit-frame-pointer -Wl,-z,now")
TEST_EVERY_STEP(lld, "clang", "-fuse-ld=lld")
TEST_EVERY_STEP(mold, "gcc", "-fuse-ld=mold -no-pie")
TEST_EVERY_STEP(static_without_index, "gcc", "-static -Wl,--no-eh-frame-hdr")
TEST_EVERY_STEP(debug_frame, "gcc", "-fno-asynchronous-unwind-tables -fno-unwind-tables")
TEST_EVERY_STEP(compressed_debug_frame, "clang",
                "-fno-asynchronous-unwind-tables -fno-unwind-tables -gz")
#if defined(__x86_64__)
TEST_EVERY_STEP(landing_pads, "gcc", "-fcf-protection -Wl,-z,ibtplt -mtls-dialect=gnu2")
TEST_EVERY_STEP(lld_landing_pads, "clang", "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt")

Test(stepping, frames_of_hand_written_assembly)
{
    build_program("odd_frames", "unwind/odd_frames.c", "");
    need_ptrace();
    const char *tally = run_ok(STEPPER("./odd_frames"));
    assert_steps(tally, 0);
    /* In each of 25 turns: the call of the shared prologue, and the moment after its push. */
    cr_assert_leq(number_at(run_json("head -1 <<<'%s'", tally), "truncated"), 2 * 25, "%s", tally);
}
#endif

Test(stepping, from_the_loaders_first_instruction)
{
    assert_steps(step_through("gcc", "", "-l"), 100);
}

/* What is missing is under functions that never return and save no register. */
Test(stepping, no_tables)
{
    assert_steps(step_through("gcc", NO_TABLES, ""), 80);
}

Test(stepping, no_tables_but_frame_pointers)
{
    assert_steps(step_through("clang", NO_TABLES " -fno-omit-frame-pointer", ""), 99.5);
}

Test(stepping, musl_which_has_no_tables)
{
    assert_steps(step_through("musl-gcc", "", ""), 95);
}

/* What is missing is under alloca. */
Test(stepping, pc_and_stack_pointer_alone)
{
#if !defined(__x86_64__)
    cr_skip_test("a leaf's caller is in a register on this CPU");
#endif
    assert_steps(step_through("gcc", "-O0", "-p"), 85);
}

Test(stepping, the_kernels_chain_carries_on_and_skips_no_frame)
{
    const char *tally = step_through("gcc", "-fno-omit-frame-pointer", "-s 128");
    assert_steps(tally, 0);
    cr_assert_gt(number_at(run_json("head -1 <<<'%s'", tally), "past_snapshot"), 300);
}

Test(stepping, a_real_program_agrees_with_eu_stack)
{
    need_root(); /* to attach to what is not a child */
    need_program("eu-stack");
    const char *out = run_ok(
        "sqlite3 :memory: 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
        "SELECT max(printf(\"%%x\", i * i) LIKE i) FROM n' & trap 'kill -9 $!' EXIT\n"
        "until grep -q libsqlite3 /proc/$!/maps; do sleep 0.02; done; sleep 0.2\n"
        "for turn in {1..12}; do\n"
        "    kill -STOP $!; until grep -q stopped /proc/$!/status; do sleep 0.001; done\n"
        "    stepper -d $! >>ours; eu-stack -q -n 0 -p $! | awk '/^#/ { print $2 }' >>theirs\n"
        "    kill -CONT $!; sleep 0.01\n"
        "done; diff ours theirs >&2 && wc -l <ours");
    cr_assert_gt(strtol(out, nullptr, 10), 12 * 4);
}
