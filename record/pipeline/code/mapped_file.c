#include "record/pipeline/code/mapped_file.h"

#include "common/text/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

char *mapped_path(const char *name)
{
    static const char mark[] = " (deleted)";
    char *path = text_copy(name);
    if (text_ends_with(path, mark))
        path[strlen(path) - strlen(mark)] = '\0';
    return path;
}

int open_regular_file(int folder, const char *path, int flags, struct stat *status,
                      bool (*accept)(const struct stat *status, const void *context),
                      const void *context)
{
    /* O_PATH opens no device and waits for no FIFO; O_NONBLOCK waits for no lease. */
    AUTO_CLOSE int handle = openat(folder, path, O_PATH | O_CLOEXEC | flags);
    if (handle < 0 || fstat(handle, status) != 0 || !S_ISREG(status->st_mode) ||
        (accept && !accept(status, context)))
        return -1;
    AUTO_FREE char *same_file = text_format("/proc/self/fd/%d", handle);
    int fd = open(same_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    /* There is no /proc, as in an empty chroot. The path must still lead to the same file. */
    struct stat again;
    AUTO_CLOSE int by_path =
        openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
    bool is_same = by_path >= 0 && fstat(by_path, &again) == 0 && again.st_dev == status->st_dev &&
                   again.st_ino == status->st_ino;
    return is_same ? TAKE_FD(by_path) : -1;
}

bool is_identified_file(const struct stat *status, const void *identity)
{
    const struct file_identity *file = identity;
    if (status->st_ino != file->inode)
        return false;
    /*
     * btrfs and overlayfs show stat another, anonymous device than the one in the record. An inode
     * number alone can be forged, so it is trusted only for a file that anyone may read.
     */
    return status->st_dev == file->device ||
           (major(status->st_dev) == 0 && ((status->st_mode & S_IROTH) || geteuid() != 0));
}

static bool has_inode(const struct stat *status, const void *identity)
{
    return status->st_ino == ((const struct file_identity *)identity)->inode;
}

static int open_under_root(uint32_t pid, const char *path, const struct file_identity *file,
                           struct stat *status)
{
    AUTO_FREE char *full = text_format("/proc/%u/root%s", pid, path);
    return pid ? open_regular_file(AT_FDCWD, full, 0, status, is_identified_file, file) : -1;
}

int mapped_file_open(const struct task_event *mapping, const char *path, uint32_t parent_pid,
                     struct stat *status)
{
    const struct file_identity *file = &mapping->file;
    /* By thread: once the main thread has exited, the process's own entries are empty. */
    int fd = open_under_root(mapping->tid, path, file, status);
    if (fd < 0) { /* reaches a deleted file, but needs privilege */
        AUTO_FREE char *link = text_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->tid,
                                           mapping->start, mapping->start + mapping->size);
        fd = open_regular_file(AT_FDCWD, link, 0, status, has_inode, file);
    }
    if (fd < 0) {
        AUTO_FREE char *link = text_format("/proc/%u/exe", mapping->tid);
        fd = open_regular_file(AT_FDCWD, link, 0, status, has_inode, file);
    }
    /* The process may be gone or closed to us; its parent, or we, may see the same files. */
    if (fd < 0)
        fd = open_under_root(parent_pid, path, file, status);
    if (fd < 0)
        fd = open_regular_file(AT_FDCWD, path, 0, status, is_identified_file, file);
    return fd;
}
