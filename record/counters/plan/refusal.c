/* Why the kernel refused an event, and what cures that. */
#include "common/text/text.h"
#include "record/plan.h"

#include <limits.h>
#include <sys/prctl.h>

/* The highest kernel.perf_event_paranoid at which an ordinary user may open the event. */
static int paranoia_allowed(const struct perf_event_attr *attr, bool whole_system)
{
    if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW)
        return -1;
    return whole_system ? 0 : attr->exclude_kernel ? 2 : 1;
}

static char *explain_permission(const struct machine *machine, const struct perf_event_attr *attr,
                                bool whole_system)
{
    long paranoia = machine_sysctl(machine, "perf_event_paranoid", 2);
    int allowed = paranoia_allowed(attr, whole_system);
    /* Above 2, Debian's and Ubuntu's kernels do not honour CAP_PERFMON. */
    if (paranoia > allowed && geteuid() != 0)
        return text_format("kernel.perf_event_paranoid is %ld, which forbids %s; run `sudo sysctl "
                           "kernel.perf_event_paranoid=%d`, or give calrec %s",
                           paranoia,
                           whole_system   ? "measuring the whole system"
                           : allowed == 2 ? "all measuring"
                                          : "measuring in the kernel",
                           allowed, paranoia > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
    if (prctl(PR_GET_SECCOMP) > 0)
        return text_copy("permission denied under a seccomp filter; allow perf_event_open in it, "
                         "as `docker run --cap-add PERFMON` does");
    return text_copy("permission denied; run calrec as the target's user, or give it CAP_PERFMON "
                     "(CAP_SYS_ADMIN before Linux 5.8) and CAP_SYS_PTRACE");
}

static char *explain_absence(const struct machine *machine, const struct perf_event_attr *attr)
{
    if (!machine->cores.count && attr->type != PERF_TYPE_SOFTWARE)
        return text_copy("this machine shows no PMU, as is usual in a virtual machine; use a "
                         "software event such as cpu-clock or page-faults");
    if (attr->precise_ip)
        return text_copy("this CPU cannot sample it precisely; leave out the :p");
    return text_format("this CPU or kernel cannot %s it; `calrep info all` lists the events",
                       attr->sample_period ? "sample" : "count");
}

struct error *plan_explain_refusal(const struct perf_event_attr *attr, const char *name,
                                   bool whole_system, int os_error)
{
    AUTO(machine_deinit) struct machine machine;
    machine_init(&machine, "", nullptr);
    long rate_cap = machine_sysctl(&machine, "perf_event_max_sample_rate", LONG_MAX);
    AUTO_FREE char *why = nullptr;
    if (os_error == EACCES || os_error == EPERM)
        why = explain_permission(&machine, attr, whole_system);
    else if (os_error == EINVAL && attr->freq && attr->sample_freq > (uint64_t)rate_cap)
        why = text_format("kernel.perf_event_max_sample_rate has fallen to %ld; raise that sysctl, "
                          "or give -F %ld",
                          rate_cap, rate_cap);
    else if (os_error == ENOENT || os_error == EOPNOTSUPP || os_error == EINVAL ||
             os_error == ENODEV)
        why = explain_absence(&machine, attr);
    else if (os_error == ENOSYS)
        why = text_copy("perf_event_open is not available; use a kernel with CONFIG_PERF_EVENTS, "
                        "outside any sandbox that hides the call");
    else if (os_error == EMFILE)
        why = text_copy("too many open files; raise the limit with `ulimit -n`");
    else if (os_error == EBUSY)
        why = text_copy("another program has the PMU to itself; stop that profiler first");
    else
        return error_os(os_error, "cannot open event %s", name);
    struct error *error = error_new(ERROR_SYSTEM, "cannot open event %s: %s", name, why);
    error->os_error = os_error;
    return error;
}
