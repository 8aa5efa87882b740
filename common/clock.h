#pragma once

#include "common/base.h"

#include <time.h>

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec timespec_of_ns(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {};
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

/* The clock of every time in a live recording. */
static inline uint64_t monotonic_ns()
{
    return clock_ns(CLOCK_MONOTONIC);
}
