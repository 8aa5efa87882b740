/* Exact counts on aarch64. */
#include "tests/exact/counted.h"
#include "tests/support/vm.h"

static json_t *report_of(const char *measurement, const char *name)
{
    return run_json("calrep %s --format json %s-%s.clt", measurement, name, measurement);
}

/*
 * `same NAME COMMAND...` records each measurement, and compares the output with the program's own.
 */
#define SAME                                                                                       \
    "same() { name=$1; shift; \"$@\" >alone; for m in fcover fcount cgprof; do "                   \
    "calrec -m $m -o $name-$m.clt \"$@\" >counted; cmp alone counted; done; }\n"

Test(vm_exact, awkward_functions_and_tail_calls)
{
    vm_build_program("awkward", "exact/awkward.c", "\"$SRC/tests/programs/exact/awkward.S\"");
    vm_build_program("tails", "exact/tails.c", "-no-pie -mbranch-protection=standard");
    vm_run_ok_with_pointer_authentication("%s", SAME "same awkward ./awkward; same tails ./tails");
    check_awkward_counts(report_of("fcount", "awkward"), false);
    check_awkward_counts(report_of("cgprof", "awkward"), false);
    json_t *tails = report_of("cgprof", "tails");
    cr_assert_eq(calls_between(tails, "is_even", "is_odd"), 50);
    cr_assert_eq(calls_between(tails, "through_pointer", "is_odd"), 1);
}

Test(vm_exact, exceptions_also_from_a_fault)
{
    const char *flags = "-fnon-call-exceptions -static-libstdc++ -static-libgcc";
    vm_build_program("throws", "exact/throws.cc", flags);
    vm_build_program("faults", "exact/faults.cc", flags);
    vm_run_ok("%s", SAME "same throws ./throws; same faults ./faults");
    assert_calls(report_of("fcount", "faults"), "load", 4);
    json_t *throws = report_of("cgprof", "throws");
    cr_assert_eq(calls_between(throws, "thrower", "__cxa_throw"), 100);
    assert_between(counted_percent(throws), 99, 100);
}

Test(vm_exact, threads_execs_libraries_and_the_c_library)
{
    vm_build_program("lives", "exact/lives.c", "-DMANY=20000");
    vm_build_program("a.so", "exact/plugin.c", "-shared -fPIC");
    vm_run_ok("%s", SAME
              "cp a.so b.so; for way in threads execs plugins; do same $way ./lives $way; done\n"
              "calrec -m cgprof -o libc-cgprof.clt --module-include libc ./lives plugins >counted\n"
              "cmp alone counted; calrec -m fcover ./lives entry_bytes 2>/dev/null >restored");
    cr_assert_str_eq(run_ok("cat restored"), "1\n");
    assert_calls(report_of("fcount", "threads"), "counted", 80000);
    cr_assert_eq(calls_between(report_of("cgprof", "threads"), "repeat", "counted"), 80000);
    cr_assert_null(strstr(run_ok("calrep show threads-cgprof.clt"), "memfd"));
    assert_calls(report_of("fcount", "execs"), "counted", 21);
    cr_assert_eq(calls_between(report_of("cgprof", "plugins"), "plugin_entry", "counted"), 100);
    json_t *libc = report_of("cgprof", "libc");
    assert_calls(libc, "dlclose", 40);
    assert_between(counted_percent(libc), 99, 100);
}
