/*
 * Lets a C or C++ program choose what `calrec --user-regions MODE` measures:
 *
 *     CALIPER_PMU_ENABLE();
 *     work();
 *     CALIPER_PMU_DISABLE();
 *
 * Copy this file; there is nothing to link. Without that option a call is one getenv. With it, a
 * call waits until calrec has switched, or for a quarter of a second if calrec is stuck.
 */
#ifndef CALREC_REGIONS_H
#define CALREC_REGIONS_H

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#define CALIPER_PMU_ENABLE() calrec_switch_region(1)
#define CALIPER_PMU_DISABLE() calrec_switch_region(0)

/* Holds the abstract name of calrec's socket. */
#define CALREC_REGIONS_VARIABLE "CALREC_REGIONS"

struct calrec_region_request {
    int thread, enable;
};

#ifndef __USE_MISC /* strict ISO C hides it */
long syscall(long number, ...);
#endif

static __inline__ void calrec_switch_region(int enable)
{
    const char *name = getenv(CALREC_REGIONS_VARIABLE);
    struct timeval patience = {0, 250000};
    struct calrec_region_request request;
    struct sockaddr_un address;
    int fd, saved_errno = errno;
    char answer;
    if (!name || strlen(name) >= sizeof address.sun_path)
        return;
    request.thread = (int)syscall(SYS_gettid);
    request.enable = enable;
    memset(&address, 0, sizeof address);
    address.sun_family = AF_UNIX;
    memcpy(address.sun_path + 1, name, strlen(name));

    fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        /* Binding to no name picks one, to which calrec can answer. */
        if (bind(fd, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
            sendto(fd, &request, sizeof request, MSG_NOSIGNAL, (struct sockaddr *)&address,
                   (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name))) > 0)
            while (recv(fd, &answer, 1, 0) < 0 && errno == EINTR)
                continue;
        close(fd);
    }
    errno = saved_errno;
}

#endif
