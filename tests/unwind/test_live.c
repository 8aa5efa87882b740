/* Recordings of programs whose right stacks are known. */
#include "tests/unwind/scenes.h"

#define FRAME_POINTERS "-fno-omit-frame-pointer"
#define NO_FRAME_POINTERS "-fomit-frame-pointer"

static const char *record(const char *command)
{
    need_perf_events();
    run_ok("calrec -F 4000 -o run.clt %s", command);
    return stacks_of("run.clt");
}

static void build_scenes(const char *flags)
{
    build_program("library.so", "unwind/tour_library.c", "-shared -fPIC");
    build_program("scenes", "unwind/scenes.c",
                  keep(text_format("./library.so -Wl,-z,now %s", flags)));
}

static void need_whole_snapshots()
{
    json_t *fact =
        find_row(run_json("calrep show --format json run.clt"), "facts", "key", "snapshot_bytes");
    if (!text_equal(json_string_value(json_object_get(fact, "value")), "65528"))
        cr_skip_test("the locked-memory limit is too low for snapshots of 64 KiB");
}

Test(unwinding, large_frames_are_whole_or_marked)
{
    build_scenes(NO_FRAME_POINTERS);
    assert_stacks(record("./scenes holds_1m"), ";spin$", CUT "holds_1m;spin$");
    assert_stacks(record("./scenes untouched"), ";spin$", CUT "untouched;spin$");
    need_whole_snapshots();
    assert_stacks(record("./scenes holds_16k"), ";spin$", MAIN "holds_16k;spin$");
    assert_stacks(record("./scenes holds_60k"), ";spin$", MAIN "holds_60k;spin$");
}

Test(unwinding, an_untouched_page_cuts_only_the_first_stacks)
{
    build_scenes(NO_FRAME_POINTERS);
    const char *stacks = record("./scenes gap");
    need_whole_snapshots();
    assert_stacks(stacks, ";spin$", MAIN "gap;spin$");
}

Test(unwinding, frame_pointers_lead_past_the_snapshot)
{
    build_scenes(FRAME_POINTERS);
    assert_stacks(record("./scenes holds_1m"), ";spin$", ";main;holds_1m;spin$");
    assert_stacks(record("./scenes untouched"), ";spin$", ";main;untouched;spin$");
}

static void assert_recursion(const char *flags)
{
    build_scenes(flags);
    const char *stacks = record("./scenes recursion");
    need_whole_snapshots();
    assert_stacks(stacks, ";spin$", "(" MAIN "recursion;first_root;|" CUT ")(recurse;)+spin$");
    /* A busy machine can lose the samples of either half. */
    json_t *totals = json_object_get(run_json("calrep show --format json run.clt"), "run");
    double kept = number_at(totals, "samples"), lost = number_at(totals, "lost");
    assert_between(folded_percent(stacks, "first_root;(recurse;)+spin$") / 100 * kept,
                   0.25 * (kept + lost) - lost, 0.75 * (kept + lost));
    run_ok("calrep export --format folded run.clt | "
           "awk '/first_root.*;spin / && gsub(/recurse;/, \"\") != 301 { exit 1 }'");
}

Test(unwinding, deep_recursion_never_gets_another_root)
{
    assert_recursion(NO_FRAME_POINTERS);
    assert_recursion(FRAME_POINTERS);
}

static void assert_stubs(const char *flags)
{
    build_scenes(flags);
    const char *stacks = record("./scenes stubs");
    assert_stacks(stacks, ";(stubs|empty|empty@plt)$", MAIN "stubs(;empty|;empty@plt)?$");
    cr_assert_lt(folded_percent(stacks, CUT), 2, "%s", stacks);
}

Test(unwinding, plt_stubs)
{
    assert_stubs("-Wl,-z,lazy");
    assert_stubs("-fuse-ld=lld");
    assert_stubs("-fuse-ld=mold");
}

Test(unwinding, a_call_at_the_end_of_a_function)
{
    build_scenes("-falign-functions=1");
    assert_stacks(record("./scenes ends_with_call"), ";spin$",
                  MAIN "ends_with_call;last_spin;spin$");
}

Test(unwinding, signal_handlers)
{
    build_scenes(NO_FRAME_POINTERS);
    assert_stacks(record("./scenes signal_frame"), ";spin$",
                  MAIN "signal_frame;interrupted(\\.cold)?;" ANY ";last_handler;handler;spin$");
    /* The interrupted function is known from the signal frame, and its stack is not in view. */
    assert_stacks(record("./scenes other_stack"), ";spin$",
                  "(" CUT "|" MAIN "other_stack;)(" ANY ";){2,4}handler;spin$");
}

Test(unwinding, vdso)
{
    build_scenes("");
    const char *stacks = record("./scenes clock_reads");
    assert_stacks(stacks, "clock_gettime;", MAIN "clock_reads;");
    cr_assert_gt(folded_percent(stacks, "clock_gettime;"), 20, "%s", stacks);
}

Test(unwinding, assembly_without_rules_skips_no_caller)
{
    build_scenes(FRAME_POINTERS);
    assert_stacks(record("./scenes assembly"), "bare_assembly$", MAIN "assembly;bare_assembly$");
}

Test(unwinding, debug_frame_alone)
{
    build_scenes(NO_FRAME_POINTERS " -fno-asynchronous-unwind-tables -fno-unwind-tables");
    run_ok("objcopy --compress-debug-sections=zlib-gnu scenes");
    assert_stacks(record("./scenes ends_with_call"), ";spin$",
                  MAIN "ends_with_call;last_spin;spin$");
}

Test(unwinding, coroutines_end_at_their_own_start)
{
    build_scenes("");
    const char *stacks = record("./scenes coroutines");
    assert_stacks(stacks, ";work" END, "^[^[;]+;coroutine;work" END);
    cr_assert_eq(folded_percent(stacks, "decoy;(swapcontext|coroutine|work|decoy)"), 0, "%s",
                 stacks);
}

Test(unwinding, jit_code_with_and_without_a_frame_record)
{
    build_scenes(FRAME_POINTERS);
    const char *stacks = record("./scenes jit");
    assert_stacks(stacks, "\\[jit\\]", MAIN "jit;run_generated;\\[jit\\]");
    cr_assert_lt(folded_percent(stacks, CUT), 2, "%s", stacks);
}

Test(unwinding, go_across_stack_switches)
{
    need_program("go");
    build_once("app", "GOCACHE=${TMPDIR:-/tmp}/caltest-go-$(id -u) go build -o app "
                      "\"$SRC/tests/programs/unwind/goroutines.go\"");
    const char *stacks = record("./app");
#define GO_MAIN "^runtime.goexit(.abi0)?;runtime.main;main.main;main.repeat;"
    assert_stacks(stacks, "main.plain$", GO_MAIN "main.plain$");
    assert_stacks(stacks, "main.onSystemStack;.*runtime.callers.func1;",
                  GO_MAIN
                  "main.onSystemStack;(runtime.Callers;)?runtime.callers;runtime.systemstack");
    assert_stacks(stacks, "c_spin$",
                  GO_MAIN "main.inC;main._Cfunc_c_spin[^;]*;runtime.cgocall;runtime.asmcgocall");

    run_ok("strip app");
    stacks = record("./app");
    assert_stacks(stacks, "main.plain$", GO_MAIN "main.plain$");
    cr_assert_lt(folded_percent(stacks, CUT), 3);
}

Test(unwinding, rust_with_frame_pointers_and_no_tables)
{
    if (run("rustc --version").status != 0)
        cr_skip_test("rustc is not installed");
    build_once("app",
               "rustc -O -Cpanic=abort -Cforce-frame-pointers=yes -Cforce-unwind-tables=no -o app "
               "\"$SRC/tests/programs/unwind/no_tables.rs\"");
    assert_stacks(record("./app"), ";spin$", "^_start;.*;outer;middle;spin$");
}
