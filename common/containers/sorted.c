#include "common/containers/sorted.h"

#include "common/memory.h"

#include <string.h>

enum {
    DIGIT_BITS = 9,
    DIGIT_MASK = (1 << DIGIT_BITS) - 1,
};

static void sort_by_digit(const struct span *from, struct span *to, size_t count, unsigned shift)
{
    size_t next[DIGIT_MASK + 2] = {};
    for (size_t i = 0; i < count; i++)
        next[(from[i].start >> shift & DIGIT_MASK) + 1]++;
    for (size_t digit = 0; digit < DIGIT_MASK; digit++)
        next[digit + 1] += next[digit];
    for (size_t i = 0; i < count; i++)
        to[next[from[i].start >> shift & DIGIT_MASK]++] = from[i];
}

/* A radix sort over just the bits in which the starts differ. */
void spans_sort(struct span *spans, size_t count)
{
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= spans[i].start ^ spans[0].start;
        sorted &= spans[i - 1].start <= spans[i].start;
    }
    if (sorted)
        return;
    AUTO_FREE struct span *spare = memory_resize(nullptr, count, sizeof *spans);
    struct span *from = spans, *to = spare;
    while (differing) {
        unsigned shift = __builtin_ctzll(differing);
        sort_by_digit(from, to, count, shift);
        differing &= ~((uint64_t)DIGIT_MASK << shift);
        to = from;
        from = from == spans ? spare : spans;
    }
    if (from != spans)
        memcpy(spans, from, count * sizeof *spans);
}
