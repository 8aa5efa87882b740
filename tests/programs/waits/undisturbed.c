/* Waits in calls that any stop or signal would cut short. Its status is how many were. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(void)
{
    int ends[2], epoll_fd = epoll_create1(0), disturbed = 0;
    char byte;
    sigset_t none;
    sigemptyset(&none);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 100000},
               sizeof(struct timeval));
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    double start = now_ms();
    disturbed += epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, 100) != 0;
    disturbed += recv(ends[0], &byte, 1, 0) != -1 || errno != EAGAIN;
    disturbed +=
        sigtimedwait(&none, NULL, &(struct timespec){0, 100000000}) != -1 || errno != EAGAIN;
    disturbed += now_ms() - start < 290;
    /* A wake-up that went unnoticed would still count as a switch. */
    getrusage(RUSAGE_SELF, &after);
    return disturbed + (after.ru_nvcsw - before.ru_nvcsw > 6);
}
