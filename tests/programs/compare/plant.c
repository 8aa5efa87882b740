/*
 * Preloaded, this adds a tenth to a program's CPU time, all in one function. Give that function and
 * this library the names of one of the program's functions and of its module: to a comparison by
 * name, that function has then become slower, and the program needs no rebuild.
 */
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <time.h>

static double spent_seconds;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void planted(int signal)
{
    (void)signal;
    double start = cpu_seconds(), now = start;
    double owed = (start - spent_seconds) / 10 - spent_seconds;
    for (; now - start < owed; now = cpu_seconds())
        for (int i = 0; i < 200000; i++)
            __asm__ volatile("");
    spent_seconds += now - start;
}

__attribute__((constructor)) static void start_timer(void)
{
    struct timeval interval = {0, 20000};
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = planted, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}
