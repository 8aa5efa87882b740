/* Allocation and scope-exit cleanup. No allocator here returns nullptr. */
#pragma once

#include "common/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Each program's main.c defines how it ends when memory runs out. */
[[noreturn]] void out_of_memory();

/* Passes on the result of a library's allocator, unless it is nullptr. */
[[gnu::returns_nonnull]] void *memory_checked(void *allocated);
[[gnu::returns_nonnull]] void *memory_zeroed(size_t count, size_t size);
[[gnu::returns_nonnull]] void *memory_resize(void *memory, size_t count, size_t size);

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEW_N(type, count) ((type *)memory_zeroed(count, sizeof(type)))

static inline void free_at_exit(void *pointer_variable)
{
    free(*(void **)pointer_variable);
}

static inline void close_at_exit(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static inline void fclose_at_exit(FILE **file)
{
    if (*file)
        fclose(*file);
}

#define AUTO_FREE AUTO(free_at_exit)
#define AUTO_CLOSE AUTO(close_at_exit)
/* For input only: closing an output can fail, and must be checked. */
#define AUTO_FCLOSE AUTO(fclose_at_exit)

/* Hands ownership on from a variable that has a cleanup. */
#define TAKE(pointer) TAKE_LEAVING(pointer, nullptr)
#define TAKE_FD(fd) TAKE_LEAVING(fd, -1)
#define TAKE_LEAVING(variable, nothing)                                                            \
    ({                                                                                             \
        typeof(variable) taken_ = (variable);                                                      \
        (variable) = (nothing);                                                                    \
        taken_;                                                                                    \
    })
