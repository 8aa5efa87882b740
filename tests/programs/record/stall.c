/* Preloaded into calrec: its loop stands still while the file "stall" exists. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void spare_the_program(void)
{
    unsetenv("LD_PRELOAD");
}

typedef int poller(void *fds, unsigned long count, const void *timeout, const void *mask);
poller ppoll;

int ppoll(void *fds, unsigned long count, const void *timeout, const void *mask)
{
    while (access("stall", F_OK) == 0)
        usleep(10000);
    return ((poller *)dlsym(RTLD_NEXT, "ppoll"))(fds, count, timeout, mask);
}
