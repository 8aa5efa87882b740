/* Recordings on aarch64, with a PMU, that are reported on this machine. */
#include "tests/support/vm.h"
#include "tests/unwind/scenes.h"

static void build_scenes(const char *flags)
{
    vm_build_program("library.so", "unwind/tour_library.c", "-shared -fPIC");
    vm_build_program("scenes", "unwind/scenes.c",
                     keep(text_format("./library.so -DMS=15 %s", flags)));
}

static json_t *run_of(const char *trace)
{
    return json_object_get(run_json("calrep show --format json %s", trace), "run");
}

static json_t *event_of(const char *trace)
{
    return json_array_get(json_object_get(run_of(trace), "events"), 0);
}

static const char *text_at(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

#define LAST_SPIN MAIN "ends_with_call;last_spin;spin$"

Test(vm_recording, samples_cycles_and_instructions)
{
    build_scenes("");
    vm_run_ok("calrec -s 100000,0,cycles -o cycles.clt ./scenes ends_with_call\n"
              "calrec -s 100000,0,instructions -o instructions.clt ./scenes ends_with_call\n"
              "calrep export --format folded --no-inlines cycles.clt >there.txt");
    cr_assert_str_eq(text_at(run_of("cycles.clt"), "architecture"), "aarch64");
    assert_contains(text_at(event_of("cycles.clt"), "event"), "cycles");
    const char *stacks = stacks_of("cycles.clt");
    assert_stacks(stacks, ";spin$", LAST_SPIN);
    /* 15 ms are 15 million cycles. */
    double samples = number_at(event_of("cycles.clt"), "samples");
    assert_between(samples * folded_percent(stacks, LAST_SPIN) / 100, 115, 155);
    run_ok("calrep export --format folded --no-inlines cycles.clt >here.txt");
    cr_assert_eq(folded_percent(run_ok("cat there.txt"), LAST_SPIN),
                 folded_percent(run_ok("cat here.txt"), LAST_SPIN));

    /* The emulator tells of this counter's overflow late, at the next system call. */
    assert_contains(text_at(event_of("instructions.clt"), "event"), "instructions");
    assert_stacks(stacks_of("instructions.clt"), ";spin" END, MAIN "ends_with_call;last_spin;spin");
}

Test(vm_recording, disassembly_on_another_cpu)
{
    build_scenes("");
    vm_run_ok("calrec -F 4000 -o run.clt ./scenes ends_with_call");
    const char *report =
        run_ok("calrep fprof --module-search-path . --report-details instruction run.clt");
    assert_contains(report, "subs ");
    assert_contains(report, "b.ne");
}

Test(vm_recording, an_ordinary_user_and_a_lowered_rate)
{
    build_scenes("");
    const char *out =
        vm_run_ok("echo 2 >/proc/sys/kernel/perf_event_paranoid\n"
                  "su user -c 'calrec -F 4000 -o user.clt ./scenes ends_with_call'\n"
                  "su user -c 'ulimit -l 64; calrec -F 4000 -o tight.clt ./scenes ends_with_call'\n"
                  "echo 2000 >/proc/sys/kernel/perf_event_max_sample_rate\n"
                  "calrec -F 20000 -o capped.clt ./scenes ends_with_call 2>&1");
    assert_contains(text_at(event_of("user.clt"), "event"), "cycles");
    assert_stacks(stacks_of("user.clt"), ";spin$", LAST_SPIN);
    assert_stacks(stacks_of("tight.clt"), ";spin$", LAST_SPIN);
    cr_assert(json_is_false(json_object_get(run_of("user.clt"), "kernel_sampled")));
    assert_contains(out, "perf_event_max_sample_rate");
    assert_stacks(stacks_of("capped.clt"), ";spin$", LAST_SPIN);
}

Test(vm_recording, hard_places_with_signed_return_addresses)
{
    build_scenes("-mbranch-protection=standard -UMS -DMS=5");
    vm_run_ok_with_pointer_authentication(
        "for scene in holds_1m stubs clock_reads assembly signal_frame other_stack coroutines jit\n"
        "do calrec -s 50021,0,cycles -o $scene.clt ./scenes $scene; done");
    assert_stacks(stacks_of("holds_1m.clt"), ";spin$", MAIN "holds_1m;spin$");
    assert_stacks(stacks_of("stubs.clt"), ";empty@plt$", MAIN "stubs;empty@plt$");
    assert_stacks(stacks_of("clock_reads.clt"), "clock_gettime;", MAIN "clock_reads;");
    assert_stacks(stacks_of("assembly.clt"), "bare_assembly$", MAIN "assembly;bare_assembly$");
    assert_stacks(stacks_of("signal_frame.clt"), ";spin$",
                  MAIN "signal_frame;interrupted;" ANY ";last_handler;handler;spin$");
    assert_stacks(stacks_of("other_stack.clt"), ";spin$",
                  MAIN "other_stack;(" ANY ";){2,4}handler;spin$");
    assert_stacks(stacks_of("coroutines.clt"), ";work" END, "^[^[;]+;coroutine;work" END);
    cr_assert_eq(folded_percent(stacks_of("coroutines.clt"), "swapcontext;swapcontext"), 0);
    assert_stacks(stacks_of("jit.clt"), ";empty$", MAIN "jit;run_generated;" ANY ";empty$");
}
