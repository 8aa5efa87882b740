/* Busy loops for programs whose right profile is known. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* Keeps a function whole, under its own name, and out of tail calls' reach. */
#if defined(__clang__)
#define KEEP __attribute__((noinline, used, disable_tail_calls))
#else
#define KEEP __attribute__((noipa, used, optimize("no-optimize-sibling-calls")))
#endif

static inline double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline double thread_cpu_ms(void)
{
    return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

/*
 * A host can hold a virtual CPU up without the guest calling that stolen. The thread's clock then
 * leaps, and no sample is taken. Gives the leap, and adds it to the file that tests allow for.
 */
__attribute__((always_inline)) static inline double stalled_ms(double before_ms, double now_ms)
{
    const double longest_step_ms = 5, leap_ms = now_ms - before_ms - longest_step_ms;
    if (leap_ms <= 0)
        return 0;
    int fd = open("stalled-ms", O_WRONLY | O_CREAT | O_APPEND, 0666);
    dprintf(fd, "%.1f\n", leap_ms);
    close(fd);
    return leap_ms;
}

/* Repeats a short statement for that much CPU time, however busy the machine is. */
#define FOR_CPU_MS(ms)                                                                             \
    for (double now_ = thread_cpu_ms(), before_, until_ = now_ + (ms); now_ < until_;              \
         before_ = now_, now_ = thread_cpu_ms(), until_ += stalled_ms(before_, now_))

/* Burns it in the calling function itself. */
#define SPIN_MS(ms)                                                                                \
    FOR_CPU_MS (ms)                                                                                \
        for (int turn_ = 0; turn_ < 200000; turn_++)                                               \
    __asm__ volatile("")
