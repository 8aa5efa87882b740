/*
 * Preloaded into a tool. FAIL_ALLOCATION=N makes its Nth allocation and all later ones fail.
 * KILL_AT=N kills the program that calrec launches just before calrec's Nth ioctl or send.
 */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static long allocations_left = -1, steps_left = -1;
static pid_t last_child;

__attribute__((constructor)) static void begin(void)
{
    const char *allocation = getenv("FAIL_ALLOCATION"), *step = getenv("KILL_AT");
    allocations_left = allocation ? strtol(allocation, NULL, 10) : -1;
    steps_left = step ? strtol(step, NULL, 10) : -1;
    unsetenv("LD_PRELOAD");
}

static int must_fail(void)
{
    if (allocations_left > 0)
        allocations_left--;
    else if (allocations_left == 0)
        return errno = ENOMEM;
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

pid_t fork(void)
{
    return last_child = ((pid_t(*)(void))dlsym(RTLD_NEXT, "fork"))();
}

static void step(void)
{
    if (last_child > 0 && steps_left >= 0 && steps_left-- == 0) {
        kill(last_child, SIGKILL);
        waitid(P_PID, last_child, &(siginfo_t){0}, WEXITED | WNOWAIT);
    }
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    step();
    return (int)syscall(SYS_ioctl, fd, request, argument);
}

ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    step();
    return sendto(fd, buf, n, flags, NULL, 0);
}
