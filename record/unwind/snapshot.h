/* The copy of a stack's top. */
#pragma once

#include "common/base.h"

#include <string.h>

struct snapshot {
    const uint8_t *bytes;
    uint64_t address;    /* of the first byte: the stack pointer */
    uint64_t word_limit; /* a whole word lies at each offset below it */
    uint64_t *missed; /* the furthest offset, in a snapshot's reach, at which a read has failed */
};

static inline struct snapshot snapshot_over(const uint8_t *bytes, size_t size, uint64_t address,
                                            uint64_t *missed)
{
    return (struct snapshot){bytes, address, size < sizeof(uint64_t) ? 0 : size - 7, missed};
}

static inline bool snapshot_read(const struct snapshot *snapshot, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - snapshot->address;
    if (offset >= snapshot->word_limit) {
        if (offset < UINT16_MAX)
            *snapshot->missed = MAX(*snapshot->missed, offset);
        return false;
    }
    memcpy(word, snapshot->bytes + offset, sizeof *word);
    return true;
}
