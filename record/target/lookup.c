#include "record/target/lookup.h"

#include "common/proc.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/syscall.h>

static struct error *find_process(struct session *session, uint32_t given)
{
    AUTO_FREE char *status = proc_read("/proc/%u/status", given);
    uint32_t pid = proc_number(status, "Tgid");
    struct proc_stat stat;
    if (!pid || !proc_stat_read(pid, &stat) || (stat.is_ending && stat.thread_count <= 1))
        return error_new(ERROR_MISSING,
                         "cannot attach to %u: no such process is running; check the id with ps",
                         given);
    if (u32_array_has(&session->roots, pid))
        return nullptr;
    AUTO_FREE char *maps = proc_read("/proc/%u/maps", pid);
    if (!maps && errno == EACCES)
        return error_new(
            ERROR_SYSTEM,
            "cannot attach to %u (%s): it is another user's, or privileged; run as root, "
            "or give calrec CAP_PERFMON and CAP_SYS_PTRACE",
            given, stat.name);
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return error_os(errno, "cannot attach to %u", given);
    ARRAY_PUSH(&session->roots, pid);
    ARRAY_PUSH(&session->root_fds, fd);
    return nullptr;
}

static int open_cgroup_under(const char *root, const char *path)
{
    AUTO_FREE char *folder = text_format("%s/%s", root, path);
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && faccessat(fd, "cgroup.procs", F_OK, 0) == 0 ? TAKE_FD(fd) : -1;
}

/* A folder, or a name as /proc/PID/cgroup and systemd give it. */
static struct error *find_cgroup(struct session *session, const char *path)
{
    session->cgroup_fd = open_cgroup_under(*path == '/' ? "" : ".", path);
    for (int wants_unified = 0; wants_unified < 2; wants_unified++) {
        FILE *mounts = setmntent("/proc/self/mounts", "re");
        for (struct mntent *mount; mounts && session->cgroup_fd < 0 && (mount = getmntent(mounts));)
            if (wants_unified ? text_equal(mount->mnt_type, "cgroup2")
                              : !!hasmntopt(mount, "perf_event"))
                session->cgroup_fd = open_cgroup_under(mount->mnt_dir, path);
        if (mounts)
            endmntent(mounts);
    }
    if (session->cgroup_fd < 0)
        return error_new(ERROR_MISSING,
                         "--cgroup: %s is no cgroup; give a path as /proc/PID/cgroup shows it",
                         path);
    return nullptr;
}

struct error *lookup_target(struct session *session)
{
    ARRAY_EACH (pid, &session->options->pids)
        TRY(find_process(session, *pid));
    return session->options->cgroup ? find_cgroup(session, session->options->cgroup) : nullptr;
}
