/* The copy of a stack's top. */
#pragma once

#include "common/base.h"

#include <string.h>

struct snapshot {
    const uint8_t *bytes;
    uint64_t address;    /* of the first byte: the stack pointer */
    uint64_t word_limit; /* a whole word lies at each offset below it */
};

static inline struct snapshot snapshot_over(const uint8_t *bytes, size_t size, uint64_t address)
{
    return (struct snapshot){bytes, address, size < sizeof(uint64_t) ? 0 : size - 7};
}

static inline bool snapshot_read(const struct snapshot *snapshot, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - snapshot->address;
    if (offset >= snapshot->word_limit)
        return false;
    memcpy(word, snapshot->bytes + offset, sizeof *word);
    return true;
}
