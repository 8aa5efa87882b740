/* The classes of A64 instructions that depend on where they stand. */
#pragma once

#include "record/exact/cpu/cpu.h"

enum {
    A64_PAGE_SIZE = 4096 /* of ADRP, whatever the system's */
};

static inline bool a64_is_adr(uint32_t word) /* or ADRP */
{
    return (word & 0x1f000000) == 0x10000000;
}

static inline bool a64_is_adrp(uint32_t word)
{
    return a64_is_adr(word) && word >> 31;
}

static inline bool a64_is_literal_load(uint32_t word)
{
    return (word & 0x3b000000) == 0x18000000;
}

static inline bool a64_is_test_branch(uint32_t word)
{
    return (word & 0x7e000000) == 0x36000000;
}
