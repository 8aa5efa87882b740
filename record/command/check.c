#include "record/command/check.h"

#include "common/catalogue/measurements.h"
#include "common/proc.h"
#include "common/text/text.h"
#include "record/kernel/ring_set.h"
#include "record/plan.h"

#include <linux/capability.h>
#include <sys/resource.h>

PRINTF_LIKE(2) static void print_line(const char *topic, const char *format, ...)
{
    AUTO_FREE char *text = TEXT_OF_ARGUMENTS(format);
    AUTO_FREE char *printable = text_printable(text);
    printf("  %-16s %s\n", topic, printable);
}

/* Consumes the error. */
static bool print_verdict(const char *topic, struct error *error)
{
    print_line(topic, "%s%s", error ? "no: " : "yes", error ? error->message : "");
    bool works = !error;
    error_free(error);
    return works;
}

static bool has_capability(const char *status, int capability)
{
    const char *bits = proc_field(status, "CapEff");
    return bits && (strtoull(bits, nullptr, 16) >> capability & 1);
}

static void print_pmus(const struct machine *machine)
{
    ARRAY_EACH (core, &machine->cores)
        print_line("PMU", "%s", core->name);
    if (!machine->cores.count)
        print_line("PMU", "none, so fprof samples the CPU clock; a virtual machine gets one from "
                          "its host's settings");
}

static void print_locked_memory(const struct machine *machine, const u32_array *cpus)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    AUTO_FREE char *own = limit.rlim_max == RLIM_INFINITY
                              ? text_copy("unlimited")
                              : text_format("%llu KiB", (unsigned long long)limit.rlim_max / 1024);
    print_line("locked memory", "ulimit -l %s, and kernel.perf_event_mlock_kb %ld for each CPU",
               own, machine_sysctl(machine, "perf_event_mlock_kb", 0));
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit.rlim_max, limit.rlim_max});

    AUTO(ring_set_deinit) struct ring_set rings;
    struct error *error =
        ring_set_init(&rings, cpus, budget_frequency(DEFAULT_FREQUENCY, cpus->count));
    if (error) {
        print_verdict("rings", error);
        return;
    }
    uint32_t snapshot = budget_snapshot_bytes(rings.sizes.samples);
    print_line("rings", "%zu KiB on each of %zu CPUs, with %u bytes of stack a sample%s",
               rings.sizes.samples / 1024, cpus->count, snapshot,
               snapshot < MAX_SNAPSHOT_BYTES
                   ? "; for deeper stacks raise `ulimit -l`, or give calrec CAP_IPC_LOCK"
                   : "");
}

static void print_confinement(const struct machine *machine, const char *status)
{
    long scope = machine_sysctl(machine, "yama/ptrace_scope", 0);
    const char *reach = "--block-on-full and cstack reach your own processes";
    if (scope >= 3)
        reach = "--block-on-full and cstack reach no process; only a reboot lowers "
                "kernel.yama.ptrace_scope from 3";
    else if (has_capability(status, CAP_SYS_PTRACE))
        reach = "--block-on-full and cstack reach every process";
    else if (scope == 2)
        reach = "--block-on-full and cstack reach no process; give calrec CAP_SYS_PTRACE";
    else if (scope == 1)
        reach = "--block-on-full and cstack reach only what calrec launches; for -p, `sysctl "
                "kernel.yama.ptrace_scope=0`, or CAP_SYS_PTRACE";
    print_line("ptrace scope", "%ld: %s", scope, reach);
    print_line("seccomp", "%s",
               proc_number(status, "Seccomp")
                   ? "a filter is on; it must allow perf_event_open (in Docker: --cap-add PERFMON; "
                     "in systemd: SystemCallFilter=@debug)"
                   : "off");
}

static struct error *try_clock(uint32_t cpu, bool with_kernel, bool whole_system)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .disabled = 1,
                                   .exclude_kernel = !with_kernel};
    AUTO_CLOSE int fd = perf_open(&attr, whole_system ? -1 : 0, (int)cpu, -1, 0);
    return fd < 0 ? plan_explain_refusal(&attr, "cpu-clock", whole_system, errno) : nullptr;
}

static bool print_measurements()
{
    bool can_profile = false;
    for (size_t i = 0; i < measurement_count; i++) {
        AUTO(warnings_deinit) struct warnings unwanted = {};
        AUTO(plan_deinit) struct plan plan = {};
        struct plan_request request = {measurements[i].name,
                                       .default_frequency = DEFAULT_FREQUENCY};
        bool works = print_verdict(measurements[i].name, plan_init(&plan, &request, &unwanted));
        can_profile |= works && text_equal(measurements[i].name, "fprof");
    }
    return can_profile;
}

bool check_machine()
{
    AUTO(machine_deinit) struct machine machine;
    machine_init(&machine, "", nullptr);
    AUTO_ARRAY u32_array cpus = ring_set_online_cpus();
    AUTO_FREE char *status = proc_read("/proc/self/status");
    bool is_exempt =
        has_capability(status, CAP_SYS_ADMIN) || has_capability(status, 38 /* CAP_PERFMON */);

    puts("This machine");
    print_pmus(&machine);
    print_line("paranoia level", "kernel.perf_event_paranoid is %ld%s",
               machine_sysctl(&machine, "perf_event_paranoid", 2),
               is_exempt ? ", and calrec has the capability to pass it" : "");
    print_line("highest rate", "%ld Hz (kernel.perf_event_max_sample_rate)",
               machine_sysctl(&machine, "perf_event_max_sample_rate", 0));
    print_locked_memory(&machine, &cpus);
    print_confinement(&machine, status);

    puts("\nWhat can be reached");
    print_verdict("own programs", try_clock(cpus.items[0], false, false));
    print_verdict("kernel frames", try_clock(cpus.items[0], true, false));
    print_verdict("whole system", try_clock(cpus.items[0], true, true));

    puts("\nMeasurements");
    return print_measurements();
}
