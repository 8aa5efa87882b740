#include "common/memory.h"

void *memory_checked(void *allocated)
{
    if (!allocated)
        out_of_memory();
    return allocated;
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return memory_checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}
