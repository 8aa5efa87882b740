/* Busy loops for programs whose right profile is known. */
#pragma once

#include <time.h>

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

/* Burns CPU time in the calling function itself, however busy the machine is. */
#define SPIN_MS(ms)                                                                                \
    for (double until_ = thread_cpu_ms() + (ms); thread_cpu_ms() < until_;)                        \
        for (int turn_ = 0; turn_ < 200000; turn_++)                                               \
    __asm__ volatile("")
