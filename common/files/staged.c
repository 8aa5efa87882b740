#include "common/files/staged.h"

#include "common/clock.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <sys/sendfile.h>

bool path_names_stream(const char *path)
{
    struct stat status;
    return text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/dev/std") ||
           text_starts_with(path, "/proc/") ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static char *folder_of(const char *path)
{
    AUTO_FREE char *copy = text_copy(path);
    return text_copy(dirname(copy));
}

/* It is only ever created exclusively, and lasts a moment. */
static char *passing_name_beside(const char *path)
{
    AUTO_FREE char *folder = folder_of(path);
    return text_format("%s/.staged.%d.%" PRIx64, folder, getpid(), clock_ns(CLOCK_REALTIME));
}

static int create_private(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

struct error *staged_open(const char *path, mode_t mode, int *fd)
{
    AUTO_FREE char *folder = folder_of(path);
    *fd = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*fd < 0 && errno == EOPNOTSUPP) { /* as on NFS and FAT */
        AUTO_FREE char *passing = passing_name_beside(path);
        if ((*fd = create_private(passing)) >= 0)
            unlink(passing);
    }
    if (*fd < 0)
        return error_os(errno, "cannot create %s", path);
    /* Where the file system has no modes, the file stays private, which does no harm. */
    fchmod(*fd, mode);
    return nullptr;
}

/* The new file's descriptor; or -1 with errno set, and no file. */
static int copy_to(int fd, const char *path)
{
    struct stat status;
    int copy = fstat(fd, &status) == 0 ? create_private(path) : -1;
    if (copy < 0)
        return -1;
    fchmod(copy, status.st_mode & ALLPERMS);
    off_t done = 0;
    ssize_t sent;
    while ((sent = TEMP_FAILURE_RETRY(sendfile(copy, fd, &done, 64 * MIB))) > 0)
        continue;
    if (sent == 0)
        return copy;
    int cause = errno;
    close(copy);
    unlink(path);
    errno = cause;
    return -1;
}

/* Only a file from O_TMPFILE can be linked, and only where /proc is mounted. */
static bool link_or_copy(int fd, const char *path)
{
    AUTO_FREE char *open_file = text_format("/proc/self/fd/%d", fd);
    if (linkat(AT_FDCWD, open_file, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return true;
    int copy = copy_to(fd, path);
    return copy >= 0 && close(copy) == 0;
}

struct error *staged_replace(int fd, const char *path)
{
    AUTO_FREE char *passing = passing_name_beside(path);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    struct error *error = nullptr;
    if (!link_or_copy(fd, passing) || rename(passing, path) != 0) {
        error = error_os(errno, "cannot write %s", path);
        unlink(passing);
    }
    sigprocmask(SIG_SETMASK, &before, nullptr);
    return error;
}

/* A copy, since inotify would go on reporting a linked file under its first, made-up name. */
struct error *staged_continue_as(int *fd, const char *path)
{
    int copy = copy_to(*fd, path);
    if (copy < 0)
        return error_os(errno, "cannot create %s", path);
    close(TAKE_LEAVING(*fd, copy));
    return nullptr;
}
