/*
 * Preloaded into a tool, and not into its program. It makes the file "injected" when it acts.
 *
 * FAIL_ALLOCATION=N  the Nth allocation and all later ones fail
 * DISK_BYTES=N       a file on disk has room for N bytes
 * KILL_AT=N          kills the process VICTIM, or else the tool's latest child, just before the Nth
 *                    of the calls by which calrec gets hold of a target
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static long allocations_left = -1, disk_bytes = -1, steps_left = -1, victim = -1;
static pid_t last_child;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : -1;
}

__attribute__((constructor)) static void begin(void)
{
    allocations_left = setting("FAIL_ALLOCATION");
    disk_bytes = setting("DISK_BYTES");
    steps_left = setting("KILL_AT");
    victim = setting("VICTIM");
    unsetenv("LD_PRELOAD");
}

static int inject(int error)
{
    mknod("injected", S_IFREG | 0666, 0);
    return errno = error;
}

static int must_fail(void)
{
    if (allocations_left > 0)
        allocations_left--;
    else if (allocations_left == 0)
        return inject(ENOMEM);
    return 0;
}

void *malloc(size_t size)
{
    return must_fail() ? NULL : __libc_malloc(size);
}
void *calloc(size_t nmemb, size_t size)
{
    return must_fail() ? NULL : __libc_calloc(nmemb, size);
}
void *realloc(void *ptr, size_t size)
{
    return must_fail() ? NULL : __libc_realloc(ptr, size);
}

/* Of the files that calrec writes, only a trace has mode 0600. */
ssize_t write(int fd, const void *buf, size_t n)
{
    struct stat file;
    if (disk_bytes < 0 || fstat(fd, &file) != 0 || file.st_mode != (S_IFREG | 0600))
        return NEXT(write)(fd, buf, n);
    size_t room = disk_bytes - file.st_size;
    if (room)
        return NEXT(write)(fd, buf, n < room ? n : room);
    inject(ENOSPC);
    return -1;
}

pid_t fork(void)
{
    last_child = NEXT(fork)();
    if (!last_child)
        steps_left = -1;
    return last_child;
}

static void step(void)
{
    pid_t pid = victim > 0 ? (pid_t)victim : last_child;
    if (pid <= 0 || steps_left < 0 || steps_left--)
        return;
    struct pollfd death = {(int)NEXT(syscall)(SYS_pidfd_open, pid, 0), POLLIN};
    if (death.fd < 0)
        return;
    inject(kill(pid, SIGKILL));
    poll(&death, 1, -1);
    close(death.fd);
}

long syscall(long sysno, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, sysno);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    step();
    return NEXT(syscall)(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return (int)syscall(SYS_ioctl, fd, request, argument);
}

DIR *opendir(const char *name)
{
    step();
    return NEXT(opendir)(name);
}

ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    return syscall(SYS_sendto, fd, buf, n, flags, NULL, 0);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    return syscall(SYS_sendmsg, fd, message, flags);
}
