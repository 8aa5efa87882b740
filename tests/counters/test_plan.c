/* Plans for machines that are made up of a sysfs tree and a stand-in for perf_event_open. */
#include "common/text/text.h"
#include "record/plan.h"
#include "tests/support/support.h"

#define X86_FORMAT                                                                                 \
    "format/event=config:0-7,32-35 format/umask=config:8-15 format/cmask=config:24-31 "            \
    "format/ldlat=config1:0-15 "
#define MEM_LOADS "events/mem-loads=event=0xcd,umask=0x1,ldlat=3 "

/* What the next plan is made for, and the last one. */
static struct {
    const char *cpu;
    int (*try_open)(const struct perf_event_attr *attr);
    struct plan plan;
    struct warnings warnings;
} the;

static int opens_all(const struct perf_event_attr *)
{
    return 0;
}

static void begin()
{
    the.try_open = opens_all;
}

static void end()
{
    plan_deinit(&the.plan);
    warnings_deinit(&the.warnings);
}

TestSuite(plan, .init = begin, .fini = end);

/* `files` is a list of PATH=CONTENT. */
static void add_pmu(const char *name, const char *files)
{
    run_ok("mkdir -p ." MACHINE_PMUS "/%s/{format,events}; cd ." MACHINE_PMUS "/%s\n"
           "for f in %s; do echo \"${f#*=}\" >\"${f%%%%=*}\"; done",
           name, name, files);
}

static struct error *try_plan(struct plan_request request)
{
    end();
    the.warnings = (struct warnings){};
    AUTO(machine_deinit) struct machine machine;
    machine_init(&machine, scratch_path("."), the.cpu);
    request.machine = &machine;
    request.try_open = the.try_open;
    return plan_init(&the.plan, &request, &the.warnings);
}

#define PLAN(...) assert_no_error(try_plan((struct plan_request){__VA_ARGS__}))
#define REFUSAL(...) refusal_of((struct plan_request){__VA_ARGS__})
#define SAMPLED(index) (&the.plan.sampled.items[index])

static const char *refusal_of(struct plan_request request)
{
    struct error *error = try_plan(request);
    cr_assert_not_null(error);
    const char *message = keep(text_copy(error->message));
    error_free(error);
    return message;
}

static const struct planned_event *counted(const char *name, const char *pmu)
{
    ARRAY_EACH (event, &the.plan.counted)
        if (text_equal(event->name, name) && (!pmu || text_equal(event->pmu, pmu)))
            return event;
    return nullptr;
}

static const char *first_warning()
{
    cr_assert_gt(the.warnings.messages.strings.count, 0);
    return string_pool_text(&the.warnings.messages, 1);
}

static int has_no_pmu(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE ? 0 : ENOENT;
}

Test(plan, without_a_pmu_samples_the_clock_and_refuses_the_rest)
{
    the.try_open = has_no_pmu;
    PLAN(nullptr);
    cr_assert_eq(the.plan.sampled.count, 1);
    cr_assert_str_eq(SAMPLED(0)->name, "cpu-clock");
    cr_assert_eq(SAMPLED(0)->attr.sample_period, NS_PER_SECOND / 997);
    cr_assert_eq(the.plan.counted.count, 0);
    PLAN(" Overview ,func_count");
    cr_assert(plan_has(&the.plan, "cstack") && plan_has(&the.plan, "fcount"));
    cr_assert(!plan_has(&the.plan, "dcache"));
    PLAN("cstack", .sampling_spec = "10ms");
    cr_assert(the.plan.sampled.count == 0 && the.plan.interval_ns == 10 * NS_PER_MS);

    assert_contains(
        REFUSAL("dtlb"),
        "shows no PMU, as is usual in a virtual machine; the nearest that works here is -m traps");
    assert_contains(REFUSAL("cycles"), "-m fprof");
    assert_contains(REFUSAL("cpu"), "-m ecount");
    assert_contains(REFUSAL("cpu:bus"), "no event set 'bus'");
    assert_contains(REFUSAL("dcache", .sampling_spec = "10,,page-faults"),
                    "dcache has its own event");
    assert_contains(REFUSAL(.sampling_spec = "1000", .frequency = 50), "give one of them");
    assert_contains(REFUSAL(.sampling_spec = "1ms,,page-faults"), "is not a clock");
    assert_contains(REFUSAL("fcount", .sampling_spec = "5"), "leave -s out");
}

Test(plan, keeps_to_the_kernels_rate_cap)
{
    the.try_open = has_no_pmu;
    run_ok("mkdir -p proc/sys/kernel; echo 2000 >proc/sys/kernel/perf_event_max_sample_rate");
    PLAN(.frequency = 10000);
    cr_assert_eq(the.plan.frequency, 2000);
    cr_assert_eq(SAMPLED(0)->attr.sample_period, 500 * NS_PER_US);
    assert_contains(first_warning(), "kernel.perf_event_max_sample_rate=10000");
}

Test(plan, varies_a_period_as_far_as_the_kernel_can_tell_it)
{
    the.cpu = "GenuineIntel-6-6A";
    add_pmu("cpu", "type=4");
    PLAN(.sampling_spec = "500000, 5%");
    cr_assert_str_eq(SAMPLED(0)->name, "cycles");
    cr_assert(SAMPLED(0)->variation == 25000 && SAMPLED(0)->attr.sample_type & PERF_SAMPLE_PERIOD);
    bool has_varied = false;
    for (int i = 0; i < 20; i++) {
        PLAN(.sampling_spec = "1000,100,page-faults");
        cr_assert(!SAMPLED(0)->variation && !SAMPLED(0)->attr.sample_type);
        assert_between(SAMPLED(0)->attr.sample_period, 900, 1100);
        has_varied |= SAMPLED(0)->attr.sample_period != 1000;
    }
    cr_assert(has_varied);
}

static void add_alder_lake()
{
    the.cpu = "GenuineIntel-6-97";
    add_pmu("cpu_core",
            "type=4 cpus=0-3 " X86_FORMAT MEM_LOADS "events/mem-loads-aux=event=0x03,umask=0x82");
    add_pmu("cpu_atom",
            "type=10 cpus=4-5,7 " X86_FORMAT "events/mem-loads=event=0xd0,umask=0x5,ldlat=3");
}

Test(plan, measures_both_kinds_of_core_of_a_hybrid_cpu)
{
    add_alder_lake();
    PLAN(nullptr);
    cr_assert_eq(the.plan.sampled.count, 2);
    cr_assert(SAMPLED(0)->attr.config == UINT64_C(10) << 32 && SAMPLED(0)->cpus.count == 3);
    cr_assert(SAMPLED(1)->attr.config == UINT64_C(4) << 32 && SAMPLED(1)->cpus.count == 4);
    cr_assert(SAMPLED(0)->attr.pinned && SAMPLED(0)->attr.freq);
    cr_assert_eq(counted("TOPDOWN_BE_BOUND.ALL", "cpu_atom")->attr.type, 10);
    cr_assert_eq(counted("TOPDOWN.MEMORY_BOUND_SLOTS", "cpu_core")->attr.config, 0x10a4);
    cr_assert_null(counted("TOPDOWN.SLOTS", "cpu_atom"));
    cr_assert(counted("cycles", "cpu_atom")->attr.pinned &&
              counted("cycles", "cpu_core")->attr.pinned);

    PLAN(.sampling_spec = ",,page-faults",
         .counted_events = "cs, cpu_atom/event=0xc4,umask=0x7e/u");
    cr_assert_eq(the.plan.sampled.count, 1);
    const struct planned_event *own = counted("cpu_atom/event=0xc4,umask=0x7e/", nullptr);
    cr_assert(own->attr.config == 0x7ec4 && own->attr.exclude_kernel);
    assert_contains(first_warning(), "some kinds of core are not counted");
}

Test(plan, samples_load_latency_with_the_leader_that_a_core_needs)
{
    add_alder_lake();
    PLAN("dcache");
    const struct planned_event *atom = SAMPLED(0), *core = SAMPLED(1);
    cr_assert(atom->attr.config == 0x05d0 && atom->attr.config1 == 8 && !atom->companions.count);
    cr_assert(core->attr.config == 0x01cd && core->attr.precise_ip == 2 && !core->attr.pinned);
    cr_assert_eq(core->companions.items[0].config, 0x8203);
    cr_assert(core->attr.sample_type & PERF_SAMPLE_DATA_SRC && core->attr.mmap_data);
}

static int is_a_guest(const struct perf_event_attr *attr)
{
    return attr->precise_ip || attr->branch_sample_type ? EOPNOTSUPP : 0;
}

Test(plan, falls_back_to_a_miss_event_where_precise_sampling_is_refused)
{
    the.cpu = "GenuineIntel-6-8F";
    add_pmu("cpu", "type=4 " X86_FORMAT MEM_LOADS);
    PLAN("dtlb,branch");
    cr_assert_str_eq(SAMPLED(0)->name, "MEM_INST_RETIRED.STLB_MISS_LOADS");
    cr_assert(SAMPLED(2)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
    the.try_open = is_a_guest;
    PLAN("dtlb,dcache,branch");
    cr_assert_eq(the.plan.sampled.count, 3);
    cr_assert_str_eq(SAMPLED(0)->name, "DTLB_LOAD_MISSES.WALK_COMPLETED");
    cr_assert_str_eq(SAMPLED(1)->name, "L1-dcache-load-misses");
}

/* At kernel.perf_event_paranoid 2. */
static int filters_ibs_in_software(const struct perf_event_attr *attr)
{
    return !attr->exclude_kernel ? EACCES : attr->type == 11 && !attr->config2 ? EINVAL : 0;
}

Test(plan, uses_instruction_based_sampling_on_amd_and_refuses_alat)
{
    the.cpu = "AuthenticAMD-25-11";
    the.try_open = filters_ibs_in_software;
    add_pmu("cpu", "type=4 " X86_FORMAT);
    add_pmu("ibs_op", "type=11 format/cnt_ctl=config:19 format/swfilt=config2:0");
    PLAN("dcache");
    cr_assert(!the.plan.kernel_allowed);
    cr_assert(SAMPLED(0)->attr.type == 11 && SAMPLED(0)->attr.config == 1 << 19);
    cr_assert_eq(SAMPLED(0)->attr.config2, 1);
    assert_contains(REFUSAL("alat"),
                    "this machine has none; the nearest that works here is -m dcache");
    /* Leaving the kernel out would make this count nothing. */
    assert_contains(REFUSAL("ecount", .counted_events = "context-switches"),
                    "cannot open event context-switches");
    PLAN("ecount");
    cr_assert(counted("minor-faults", nullptr) && !counted("context-switches", nullptr));
}

Test(plan, takes_no_arm_event_that_the_core_does_not_list)
{
    the.cpu = "arm-41-D0C-r3p1";
    add_pmu("armv8_pmuv3_0",
            "type=8 cpus=0-1 events/dtlb_walk=event=0x34 events/stall_backend=event=0x24");
    PLAN("dtlb,fprof");
    cr_assert(SAMPLED(0)->attr.type == 8 && SAMPLED(0)->attr.config == 0x34 &&
              !SAMPLED(0)->cpus.count);
    cr_assert(counted("STALL_BACKEND", nullptr) && !counted("STALL_FRONTEND", nullptr));
}

Test(plan, understands_every_way_to_name_an_event)
{
    the.cpu = "GenuineIntel-6-6A";
    setenv("LIBPFM_FORCE_PMU", "icx", 1);
    add_pmu("cpu", "type=4 events/own-name=event=0x1a5,umask=2 " X86_FORMAT);
    add_pmu("uncore_imc_0", "type=20 cpumask=0");
    run_ok("d=sys/kernel/tracing/events/sched/sched_switch; mkdir -p $d; echo 321 >$d/id");
    static const struct {
        const char *typed, *name;
        uint64_t config;
    } cases[] = {
        {"Cycles:PLM=user", "cycles", 0},
        {"uops_retired:slots", "UOPS_RETIRED.SLOTS", 0x02c2},
        {"UOPS_RETIRED.SLOTS:threshold=2:u", "UOPS_RETIRED.SLOTS:threshold=2", 0x20002c2},
        {"mcmo", "MACHINE_CLEARS.MEMORY_ORDERING", 0x02c3},
        {"topdown.backend", "TOPDOWN.BACKEND_BOUND_SLOTS", 0x02a4},
        {"r01c2", "r01c2", 0x01c2},
        {"own-name", "own-name", 0x1000002a5},
        {"sched:sched_switch", "sched:sched_switch", 321},
#ifdef __x86_64__
        {"L2_RQSTS.ALL_RFO", "L2_RQSTS.ALL_RFO", 0xe224},
#endif
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        PLAN("ecount", .counted_events = cases[i].typed);
        cr_assert_str_eq(the.plan.counted.items[0].name, cases[i].name);
        cr_assert_eq(the.plan.counted.items[0].attr.config & ~UINT64_C(0x530000), cases[i].config,
                     "%s", cases[i].typed);
    }
    assert_contains(REFUSAL(.counted_events = "MF"), "may mean major-faults, minor-faults");
    assert_contains(REFUSAL(.counted_events = "cpu/umask=0x100/"), "does not fit the field umask");
    assert_contains(REFUSAL(.counted_events = "uncore_imc_0/config=4/"), "whole socket");
    assert_contains(REFUSAL(.counted_events = "no_such_event"), "calrep info all");
}

static int is_before_linux_6_12(const struct perf_event_attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_READ ? EINVAL : has_no_pmu(attr);
}

Test(plan, counts_for_the_whole_run_where_samples_cannot_carry_counts)
{
    the.try_open = is_before_linux_6_12;
    PLAN("pmu_trace");
    cr_assert(!SAMPLED(0)->companions.count && !SAMPLED(0)->attr.read_format);
    cr_assert(counted("page-faults", nullptr));
    assert_contains(first_warning(), "before Linux 6.12");
}
