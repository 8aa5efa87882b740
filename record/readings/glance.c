#include "record/readings/glance.h"

#include "common/proc.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum {
    LINE_BYTES = 256,
    RESERVED_DESCRIPTORS = 256,
};

struct glance glance_at(uint32_t pid, uint32_t tid, size_t *spare_descriptors)
{
    return (struct glance){pid, tid, -1, -1, spare_descriptors};
}

void glance_close(struct glance *glance)
{
    *glance->spare_descriptors += (glance->schedstat_fd >= 0) + (glance->syscall_fd >= 0);
    close_at_exit(&glance->schedstat_fd);
    close_at_exit(&glance->syscall_fd);
    glance->schedstat_fd = glance->syscall_fd = -1;
}

struct error *glance_check_kernel(const char *what)
{
    AUTO_FREE char *own = proc_read("/proc/self/schedstat");
    if (own && !text_starts_with(own, "0 0 0"))
        return nullptr;
    return error_new(ERROR_UNSUPPORTED,
                     "%s: /proc/PID/schedstat gives no times; mount /proc, on a kernel built with "
                     "CONFIG_SCHEDSTATS or CONFIG_TASK_DELAY_ACCT",
                     what);
}

/* Opening costs several times as much as reading. */
static bool read_line(struct glance *glance, int *kept_fd, const char *name, char *line)
{
    AUTO_CLOSE int passing_fd = -1;
    if (*kept_fd < 0) {
        snprintf(line, LINE_BYTES, "/proc/%u/task/%u/%s", glance->pid, glance->tid, name);
        if ((passing_fd = open(line, O_RDONLY | O_CLOEXEC)) < 0)
            return false;
        if (*glance->spare_descriptors) {
            --*glance->spare_descriptors;
            *kept_fd = TAKE_FD(passing_fd);
        }
    }
    ssize_t size = pread(MAX(*kept_fd, passing_fd), line, LINE_BYTES - 1, 0);
    line[MAX(size, 0)] = '\0';
    return size > 0;
}

bool glance_counters(struct glance *glance, struct sched_counters *counters)
{
    char line[LINE_BYTES], *at = line;
    if (!read_line(glance, &glance->schedstat_fd, "schedstat", line))
        return false;
    counters->run_ns = strtoull(at, &at, 10);
    counters->ready_ns = strtoull(at, &at, 10);
    counters->arrivals = strtoull(at, &at, 10);
    return true;
}

bool glance_status(const struct glance *glance, struct switch_counts *switches, uint32_t *inner_tid)
{
    AUTO_FREE char *status = proc_read("/proc/%u/task/%u/status", glance->pid, glance->tid);
    if (!status)
        return false;
    switches->voluntary = proc_number(status, "voluntary_ctxt_switches");
    switches->preempted = proc_number(status, "nonvoluntary_ctxt_switches");
    uint32_t innermost = proc_last_number(status, "NSpid");
    *inner_tid = innermost ? innermost : glance->tid;
    return true;
}

char glance_state_letter(const struct glance *glance)
{
    AUTO_FREE char *stat = proc_read("/proc/%u/task/%u/stat", glance->pid, glance->tid);
    const char *name_end = stat ? strrchr(stat, ')') : nullptr;
    return name_end && name_end[1] ? name_end[2] : '\0';
}

/* The line is "running", "-1 SP PC", or "NUMBER", six arguments, "SP PC". */
enum glimpse glance_call(struct glance *glance, struct blocked_call *call)
{
    char line[LINE_BYTES], *at = line;
    if (!read_line(glance, &glance->syscall_fd, "syscall", line)) {
        char letter = errno == EPERM || errno == EACCES ? glance_state_letter(glance) : '\0';
        return !letter || letter == 'Z' || letter == 'X' ? GLIMPSE_GONE
               : letter == 'R'                           ? GLIMPSE_RUNNABLE
                                                         : GLIMPSE_FORBIDDEN;
    }
    if (*line == 'r')
        return GLIMPSE_RUNNABLE;
    *call = (struct blocked_call){strtoll(at, &at, 10)};
    for (int i = 0; call->number >= 0 && i < CALL_ARGUMENTS; i++)
        call->arguments[i] = strtoull(at, &at, 16);
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    return GLIMPSE_IN_CALL;
}

size_t glance_memory(const struct glance *glance, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size}, remote = {(void *)address, size};
    ssize_t got = process_vm_readv((pid_t)glance->tid, &local, 1, &remote, 1, 0);
    return MAX(got, 0);
}

size_t glance_spare_descriptors()
{
    struct rlimit limit = {};
    AUTO_ARRAY u32_array used = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    proc_list(&used, "/proc/self/fd");
    return minus_or_zero(limit.rlim_cur, used.count + RESERVED_DESCRIPTORS);
}
