/*
 * System calls without a C library: a second copy of that would take TLS and start-up time from
 * the program, and the first is not ready yet. A failure is a negative errno.
 */
#pragma once

#include "common/base.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Both are in the CPU's assembly file. */
long system_call(long a, long b, long c, long d, long e, long f, long number);
void slow_path_entry();

#define SYSTEM(name, ...) SYSTEM_CALL(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL(number, a, b, c, d, e, f, ...)                                                 \
    system_call((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f), number)

/* nullptr on failure. */
static inline void *map_memory(uint64_t at, size_t size, int protection, int flags, int fd)
{
    long address = SYSTEM(mmap, at, size, protection, flags | MAP_NORESERVE, fd, 0);
    return address < 0 ? nullptr : (void *)address;
}

static inline void close_descriptor(const int *fd)
{
    if (*fd >= 0)
        SYSTEM(close, *fd);
}

#define AUTO_DESCRIPTOR AUTO(close_descriptor)

static inline int open_to_read(int directory, const char *path)
{
    return (int)SYSTEM(openat, directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}
