/* Known numbers of calls, in programs that must behave as they do alone. */
#include "common/elf/elf_file.h"
#include "tests/exact/counted.h"
#include "tests/support/recorded.h"

static const char *const COUNTING[] = {"fcount", "cgprof"};

static void build_lives()
{
    build_program("lives", "exact/lives.c", "");
    build_program("a.so", "exact/plugin.c", "-shared -fPIC");
    build_program("b.so", "exact/plugin.c", "-shared -fPIC -Wl,--build-id=0xb0b0b0b0");
}

Test(exact_counts, awkward_functions_are_right_or_listed)
{
    const char *const flags[] = {"", "-no-pie -fuse-ld=lld"};
    need_program("ld.lld");
    for (size_t i = 0; i < LENGTH_OF(flags); i++) {
        build_once("awkward", "gcc -O2 -o awkward \"$SRC\"/tests/programs/exact/awkward.{c,S} %s",
                   flags[i]);
        for (size_t mode = 0; mode < LENGTH_OF(COUNTING); mode++)
            check_awkward_counts(count_unchanged(COUNTING[mode], "./awkward"),
                                 ELF_HOST_MACHINE == EM_X86_64);
        json_t *row = find_row(count_unchanged("fcover", "./awkward"), "functions", "function",
                               "table_to_start");
        cr_assert(json_is_true(json_object_get(row, "reached")));
    }
}

Test(exact_counts, threads_jumps_forks_execs_and_crashes)
{
    static const struct {
        const char *command;
        long calls;
    } cases[] = {
        {"./lives threads", 2000000}, {"./lives jumps", 1000}, {"./lives forks", 400000},
        {"./lives execs", 21},        {"./lives crash", 1234}, {"./lives sandbox", 5},
    };
    build_program("lives", "exact/lives.c", "");
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        for (size_t mode = 0; mode < LENGTH_OF(COUNTING); mode++)
            assert_calls(count_unchanged(COUNTING[mode], cases[i].command), "counted",
                         cases[i].calls);
        json_t *cover = count_unchanged("fcover", cases[i].command);
        cr_assert(json_is_true(
            json_object_get(find_row(cover, "functions", "function", "counted"), "reached")));
    }
}

Test(exact_counts, signal_handlers_interrupt_stubs)
{
    need_perf_events();
    build_program("lives", "exact/lives.c", "");
    for (size_t mode = 0; mode < LENGTH_OF(COUNTING); mode++) {
        const char *calls = run_ok("calrec -m %s -F 10000 ./lives signals", COUNTING[mode]);
        assert_calls(run_json("calrep %s --format json", COUNTING[mode]), "counted",
                     strtol(calls, nullptr, 10));
    }
    const char *folded = run_ok("calrep export --format folded");
    cr_assert_null(strstr(folded, "calrec"), "%s", folded);
    cr_assert_null(strstr(run_ok("calrep show --table modules"), "memfd"));
}

Test(exact_counts, without_rseq_threads_still_add_up)
{
    build_program("lives", "exact/lives.c", "");
    assert_calls(
        count_unchanged("fcount", "env GLIBC_TUNABLES=glibc.pthread.rseq=0 ./lives threads"),
        "counted", 2000000);
}

Test(exact_counts, libraries_count_from_their_resolvers_on_and_take_turns_at_an_address)
{
    build_lives();
    count_unchanged("cgprof", "./lives plugins");
    json_t *a = run_json("calrep cgprof --format json --module-exclude b.so run.clt");
    assert_calls(a, "choose", 20);
    assert_calls(a, "on_load", 20);
    assert_calls(a, "chosen", 20);
    cr_assert_eq(calls_between(a, "plugin_entry", "counted"), 40);
    cr_assert_eq(calls_between(a, "[b.so]", "counted"), 60);
}

Test(exact_counts, tail_calls_count_for_the_function_that_makes_them)
{
    build_program("tails", "exact/tails.c", "");
    json_t *report = count_unchanged("cgprof", "./tails");
    cr_assert_eq(calls_between(report, "main", "is_even"), 1);
    cr_assert_eq(calls_between(report, "is_even", "is_odd"), 50);
    cr_assert_eq(calls_between(report, "is_odd", "is_even"), 50);
    cr_assert_eq(calls_between(report, "through_pointer", "is_odd"), 1);
    cr_assert_eq(calls_between(report, "main", "is_odd"), 0);
    assert_calls(count_unchanged("fcount", "./tails"), "is_odd", 51);
}

Test(exact_counts, exceptions_pass_through_moved_calls)
{
    build_program("throws", "exact/throws.cc", "-Os");
    for (size_t mode = 0; mode < LENGTH_OF(COUNTING); mode++) {
        json_t *report = count_unchanged(COUNTING[mode], "./throws");
        assert_calls(report, "thrower", 300);
        assert_calls(report, "passes_on", 300);
        assert_calls(report, "__cxa_throw", 100);
        assert_between(counted_percent(report), 99, 100);
    }
    count_unchanged("fcover", "./throws");
}

Test(exact_counts, a_fault_in_a_moved_instruction_can_be_thrown_or_repaired)
{
    build_program("faults", "exact/faults.cc", "-fnon-call-exceptions");
    for (size_t mode = 0; mode < LENGTH_OF(COUNTING); mode++)
        assert_calls(count_unchanged(COUNTING[mode], "./faults"), "load", 4);
}

/* Unlike that of a recent libgcc, it finds each frame's module through dl_iterate_phdr. */
Test(exact_counts, a_fault_can_be_thrown_through_libunwind)
{
    if (run("echo 'int main() {}' | gcc -xc - -l:libunwind.so.8").status != 0)
        cr_skip_test("libunwind is not installed");
    build_program("faults", "exact/faults.cc",
                  "-fnon-call-exceptions -Wl,--no-as-needed -l:libunwind.so.8");
    assert_calls(count_unchanged("fcount", "./faults"), "load", 4);
}

Test(exact_counts, a_program_that_is_overwritten_keeps_its_names)
{
    build_program("lives", "exact/lives.c", "");
    build_program("tails", "exact/tails.c", "");
    json_t *report =
        count_unchanged("fcount", "sh -c 'cp lives a; ./a seven; cp tails a; ./a; : >a'");
    assert_calls(report, "counted", 7);
    assert_calls(report, "is_odd", 51);
}

Test(exact_counts, rust_threads_panic)
{
    need_program("rustc");
    build_once("panics", "rustc -O -o panics \"$SRC/tests/programs/exact/panics.rs\"");
    json_t *report = count_unchanged("fcount", "./panics");
    assert_calls(report, "checked", 300);
    assert_between(counted_percent(report), 99, 100);
}

Test(exact_counts, the_program_sees_nothing_of_the_agent)
{
    build_program("lives", "exact/lives.c", "");
    count_unchanged("fcount", "./lives surroundings");
    count_unchanged("fcount", "env -i A=1 ./lives surroundings");
    count_unchanged("fcount", "env $(seq -f V%g=1 2000) ./lives surroundings");
}

Test(exact_counts, a_library_with_much_static_tls_loads)
{
    build_program("libtls.so", "exact/plugin.c", "-shared -fPIC -DTLS_BYTES=20000");
    build_program("lives", "exact/lives.c", "-Wl,--no-as-needed -L. -ltls -Wl,-rpath,.");
    assert_calls(count_unchanged("fcount", "./lives surroundings"), "on_load", 1);
}

Test(exact_counts, fcover_takes_its_patch_out_unless_the_program_writes_code)
{
    need_perf_events();
    build_program("lives", "exact/lives.c", "");
    cr_assert_str_eq(run_ok("calrec -m fcover ./lives entry_bytes"), "1\n");
    cr_assert_str_eq(run_ok("calrec -m fcount ./lives entry_bytes"), "0\n");
    count_unchanged("fcover", "./lives rewrites_code");
}

Test(exact_counts, the_program_outlives_calrec_and_its_file_is_untouched)
{
    need_perf_events();
    build_lives();
    run_ok("cp lives before");
    struct outcome outcome = run("calrec -m cgprof ./lives outlives_parent 2>&1 | cat");
    cr_assert_str_eq(outcome.out, "alive\n");
    run_ok("cmp lives before");
}

Test(exact_counts, an_ordinary_user_can_count_also_in_a_child_of_root)
{
    need_perf_events();
    build_program("lives", "exact/lives.c", "");
    run_ok("%s calrec -m fcount -o user.clt ./lives forks", as_ordinary_user());
    assert_calls(run_json("calrep fcount --format json user.clt"), "counted", 400000);
    run_ok("calrec -m fcount %s ./lives seven", as_ordinary_user());
    assert_calls(run_json("calrep fcount --format json"), "counted", 7);
}

Test(exact_counts, the_trace_does_not_grow_with_the_calls)
{
    need_perf_events();
    build_program("lives", "exact/lives.c", "");
    run_ok(
        "calrec -m fcount -o few.clt ./lives seven; calrec -m fcount -o many.clt ./lives threads;"
        "(( $(stat -c %%s many.clt) < $(stat -c %%s few.clt) + 500 ))");
}

static double listed_functions(const char *trace)
{
    json_t *report = run_json("calrep show --format json %s", trace);
    return number_at(find_row(report, "contents", "item", "rows of exact_functions"), "count");
}

Test(exact_counts, functions_that_fill_a_segment_are_listed_once_in_each_file)
{
    need_perf_events();
    build_program("crowd", "exact/crowd.c", "");
    run_ok("calrec -m fcount -o whole.clt ./crowd 3.5");
    double once = listed_functions("whole.clt");
    assert_between(once, 200000, 200020);
    json_t *file =
        find_row(run_json("calrep show --format json whole.clt"), "files", "file", "whole.clt");
    cr_assert_gt(number_at(file, "segments"), 1);
    assert_calls(run_json("calrep fcount --format json --focus '^main$' whole.clt"), "main", 1);

    run_ok("calrec -m fcount --rotate 1s -o part.clt ./crowd 1.5");
    cr_assert_geq(listed_functions("$(ls part*.clt | tail -1)"), once);
    cr_assert_str_empty(run_ok("calrep merge -o all.clt part*.clt 2>&1"));
    assert_contains(run("calrep fcount all.clt part.000001.clt").err, "count twice");
    assert_contains(run("calrec -m fcount --flight-recorder 0.4 -o last.clt ./crowd 1").err,
                    "last.clt");
    cr_assert_eq(listed_functions("last.clt"), once);
    run_ok("calrec -m fcount --flight-recorder 60 -o - ./crowd 2 >streamed.clt & sleep 1.2; kill "
           "-USR2 $!; wait $!");
    assert_calls(run_json("calrep fcount --format json --focus '^main$' streamed.clt"), "main", 1);
    assert_contains(run("calrec -m fcount --max-size 50K ./crowd 0").err, "has passed --max-size");
}

Test(exact_counts, a_debugger_is_not_led_to_one_of_its_own_descriptors)
{
    need_program("gdb");
    build_program("lives", "exact/lives.c", "");
    struct outcome outcome =
        run("calrec -m fcount --module-include lives timeout -s KILL 60 gdb -nx -batch "
            "-ex 'set debuginfod enabled off' -ex 'catch syscall exit_group' -ex run -ex 'info "
            "sharedlibrary' --args ./lives seven");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert_null(strstr(outcome.out, "/proc/self/"), "%s", outcome.out);
    assert_calls(run_json("calrep fcount --format json"), "counted", 7);

    need_root();
    const char *libraries = run_ok(
        SHELL_HELP
        "calrec -m fcount --module-include lives bash -c 'echo $$ >pid; mv pid ready; await done' &"
        "await ready; trap 'touch done; wait' EXIT; timeout -s KILL 60 gdb -nx -batch -p $(cat "
        "ready) -ex 'info sharedlibrary'");
    assert_contains(libraries, "libc.so");
    cr_assert_null(strstr(libraries, "/proc/"), "%s", libraries);
}
