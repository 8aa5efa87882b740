#include "common/memory.h"

#include <sys/mman.h>

/* Large tables are read at random, and a TLB miss costs most in a virtual machine. */
static void *in_huge_pages(void *memory, size_t size)
{
    size_t page_mask = getpagesize() - 1;
    if (size >= 4 * MIB)
        madvise((void *)((uintptr_t)memory & ~page_mask), size + ((uintptr_t)memory & page_mask),
                MADV_HUGEPAGE);
    return memory;
}

void *memory_checked(void *allocated)
{
    if (!allocated)
        out_of_memory();
    return allocated;
}

void *memory_zeroed(size_t count, size_t size)
{
    return in_huge_pages(memory_checked(calloc(MAX(count, 1), MAX(size, 1))), count * size);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return in_huge_pages(memory_checked(reallocarray(memory, MAX(count, 1), MAX(size, 1))),
                         count * size);
}
