#include "analyze/compare/gather/stable_names.h"
#include "tests/compare/sides.h"

#define OTHERS ",main;p 1000,main;q 1000,main;r 1000"

Test(compare, stable_names)
{
    const char *functions[][2] = {
        {"parse.isra.0", "parse"},
        {"parse.constprop.3.isra.0.cold", "parse"},
        {"parse.part.0", "parse"},
        {"parse.cold.1", "parse"},
        {"parse.warm", "parse"},
        {"parse.lto_priv.12", "parse"},
        {"parse.llvm.1234567890123456789", "parse"},
        {"a::b(int) [clone .isra.0] [clone .cold]", "a::b(int)"},
        {"app::run::h0123456789abcdef", "app::run"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"memcpy@plt", "memcpy@plt"},
        {"main.part", "main.part"},
        {"main.coldStart", "main.coldStart"},
        {"main.run.func1", "main.run.func1"},
        {"work._omp_fn.0", "work._omp_fn.0"},
    };
    const char *modules[][2] = {
        {"libz.so.1.2.13", "libz.so"},
        {"libc-2.31.so", "libc.so"},
        {"libstd-4a1b2c3d4e5f6071.so", "libstd.so"},
        {"python3.11", "python"},
        {"libpython3.12.so.1.0", "libpython.so"},
        {"libx264.so.164", "libx264.so"},
        {"[kernel]", "[kernel]"},
    };
    for (size_t i = 0; i < LENGTH_OF(functions); i++)
        assert_text(keep(stable_function_name(functions[i][0])), functions[i][1]);
    for (size_t i = 0; i < LENGTH_OF(modules); i++)
        assert_text(keep(stable_module_name(modules[i][0])), modules[i][1]);
    assert_text(keep(stable_object_name("table2 at 0x7f3a10 of thread 41")),
                "table2 at # of thread #");
    assert_text(keep(stable_thread_name("pool-12-thread-3")), "pool-#-thread-#");
}

Test(compare, suffixes_hashes_and_library_versions_do_not_matter)
{
    json_t *report = diff_of_samples(
        "main;f.isra.0 900,main;f.cold 100,main;_Z1gi.constprop.0 1000,"
        "main;_ZN3app3run17h0123456789abcdefE 1000,main;libz.so.1.2.11`deflate 1000,main;crc 1000",
        "main;f;f.part.0 1000,main;_Z1gi.llvm.987654321 1000,"
        "main;_ZN3app3run17hfedcba9876543210E 1000,main;libz.so.1.3`deflate "
        "1000,main;libcrc.so`crc 1000");
    cr_assert_eq(json_array_size(rows_of(report, "functions")), 5);
    const char *names[] = {"f", "g(int)", "app::run", "deflate", "crc"};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        assert_near(number_at(function_row(report, names[i]), "base"), 1);
        assert_near(number_at(function_row(report, names[i]), "new"), 1);
    }
    assert_near(number_at(find_row(report, "modules", "module", "libz.so.1.3"), "base"), 1);
    cr_assert_eq(json_array_size(rows_of(report, "call_paths")), 5);
}

Test(compare, namesakes_in_two_modules_stay_apart)
{
    json_t *report = diff_of_samples("main;liba.so`init 200,main;libb.so`init 900" OTHERS,
                                     "main;liba.so`init 1000,main;libb.so`init 200" OTHERS);
    assert_text(text_at(first_row(report, "functions"), "module"), "liba.so");
    assert_near(number_at(first_row(report, "functions"), "change"), 0.8);
}

Test(compare, unnamed_functions_are_pooled_under_their_named_caller)
{
    json_t *report = diff_of_samples("main;api;?1 500,main;api;?1;?2 500,main;other;?2 300" OTHERS,
                                     "main;api;?7;?8;?9 1000,main;other;?3 1000" OTHERS);
    assert_near(number_at(function_row(report, "[unnamed] under api"), "change"), 0);
    assert_text(text_at(first_row(report, "functions"), "function"), "[unnamed] under other");
    assert_text(text_at(first_row(report, "functions"), "verdict"), "grew");
}

Test(compare, new_and_gone_functions)
{
    json_t *report = diff_of_samples("main;p;old 500" OTHERS, "main;q;young 700" OTHERS);
    assert_text(verdict_of(report, "old"), "gone");
    assert_text(verdict_of(report, "young"), "new");
    assert_text(text_at(function_row(report, "young"), "only_in"), "new");
}

Test(compare, a_change_of_inlining_is_no_regression)
{
    json_t *report = diff_of_samples("main;f 200,main;f;g 1500,main;f;g;h 600" OTHERS,
                                     "main;f 1700,main;f;h 600" OTHERS);
    cr_assert_eq(significant_rows(report), 0);
    assert_text(verdict_of(report, "f"), "moved");
    assert_text(verdict_of(report, "g"), "moved");
    report = diff_of("--fail-above 0 new.clt base.clt");
    cr_assert_eq(significant_rows(report), 0);
    assert_contains(run_ok("calrep diff new.clt base.clt"), "new, moved");
}

Test(compare, inlining_does_not_hide_a_regression)
{
    diff_of_samples("main;f 200,main;f;g 2000" OTHERS, "main;f 3000" OTHERS);
    cr_assert_eq(run("calrep diff --fail-above 10 base.clt new.clt").status, 1);
    cr_assert_eq(run("calrep diff --fail-above 20 base.clt new.clt").status, 0);
    /* No call came or went here, so these are two real changes. */
    json_t *report =
        diff_of_samples("main;f 500,main;f;g 1500" OTHERS, "main;f 1300,main;f;g 700" OTHERS);
    assert_text(verdict_of(report, "f"), "grew");
    assert_text(verdict_of(report, "g"), "shrank");
}

static void record_build(const char *name, const char *flags, const char *rate)
{
    build_program(name, "compare/release.c", flags);
    run_ok("calrec -F %s -o %s.clt ./%s && rm %s", rate, name, name, name);
}

Test(compare, rebuilt_renamed_and_deleted_programs)
{
    need_perf_events();
    record_build("old", "", "4000");
    record_build("young", "-no-pie -O3 -DSLOWER", "4000");
    json_t *report = diff_of("old.clt young.clt");
    assert_text(text_at(first_row(report, "functions"), "function"), "encode_work");
    assert_text(text_at(first_row(report, "functions"), "verdict"), "grew");
    cr_assert_gt(number_at(function_row(report, "parse_work"), "base"), 0);
    cr_assert_gt(number_at(function_row(report, "parse_work"), "new"), 0);
    cr_assert_gt(number_at(find_row(report, "modules", "module", "young"), "base"), 0);
    cr_assert_eq(json_array_size(rows_of(report, "threads")), 1);
}

Test(compare, stripped_builds)
{
    need_perf_events();
    record_build("old", "-s -rdynamic", "4000");
    record_build("shifted", "-s -rdynamic -DSHIFTED", "4000");
    record_build("slower", "-s -rdynamic -DSHIFTED -DSLOWER", "4000");
    json_t *report = diff_of("--fail-above 20 old.clt shifted.clt");
    cr_assert_gt(number_at(function_row(report, "[unnamed] under parse"), "base"), 0);
    cr_assert_gt(number_at(function_row(report, "[unnamed] under parse"), "new"), 0);
    json_t *first = first_row(diff_of("old.clt slower.clt"), "functions");
    assert_text(text_at(first, "function"), "[unnamed] under encode");
    assert_text(text_at(first, "verdict"), "grew");
    /* Within one build, addresses hold. */
    assert_contains(text_at(first_row(diff_of("old.clt old.clt"), "functions"), "function"),
                    "old+0x");
}

Test(compare, real_inlining)
{
    need_perf_events();
    record_build("apart", "", "4000");
    record_build("inlined", "-DINLINED", "4000");
    json_t *report = diff_of("--fail-above 15 apart.clt inlined.clt");
    assert_text(verdict_of(report, "encode"), "moved");
    assert_text(verdict_of(report, "encode_work"), "moved");
    assert_text(verdict_of(diff_of("--fail-above 15 inlined.clt apart.clt"), "encode_work"),
                "moved");
}

Test(compare, real_runs_at_unlike_rates)
{
    need_perf_events();
    record_build("seldom", "", "200");
    record_build("often", "", "2000");
    json_t *report = diff_of("--fail-above 15 seldom.clt often.clt");
    assert_between(number_at(first_row(report, "totals"), "change_percent"), -30, 30);
}

/* Most of its calls are sampled on one side only, as if they were new. */
Test(compare, a_helper_with_many_callers_that_became_slow_has_not_moved)
{
    uint64_t seed = 3;
    for (int side = 0; side < 2; side++) {
        struct synthetic *trace = synthetic_create(side + 1);
        for (int i = 0; i < 5000 + 500 * side; i++) {
            int caller = (int)(next_random(&seed) % 100), callee = (int)(next_random(&seed) % 100);
            AUTO_FREE char *stack = text_format("main;caller%d;f%d", caller, i < 5000 ? callee : 0);
            synthetic_samples(trace, stack, 1);
        }
        synthetic_save(trace, side ? "new.clt" : "base.clt");
    }
    assert_text(verdict_of(diff_of("base.clt new.clt"), "f0"), "grew");
    assert_text(verdict_of(diff_of("new.clt base.clt"), "f0"), "shrank");
}

Test(compare, a_helper_that_is_no_longer_inlined_into_many_callers_has_moved)
{
    uint64_t seed = 3;
    for (int side = 0; side < 2; side++) {
        struct synthetic *trace = synthetic_create(side + 1);
        for (int i = 0; i < 5000; i++) {
            AUTO_FREE char *stack = text_format("main;caller%d%s", (int)(next_random(&seed) % 40),
                                                side && i % 5 == 0 ? ";helper" : "");
            synthetic_samples(trace, stack, 1);
        }
        synthetic_save(trace, side ? "new.clt" : "base.clt");
    }
    assert_text(verdict_of(diff_of("--fail-above 0 base.clt new.clt"), "helper"), "moved");
}
