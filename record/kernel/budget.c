#include "record/kernel/budget.h"

#include <unistd.h>

enum {
    /* The room left at a wake-up: enough to read a large symbol table, or the kernel's. */
    WANTED_RING_MS = 100,
    LARGEST_RING_BYTES = 32 * MIB,
    LARGEST_TASK_RING_BYTES = 512 * KIB,
    ALL_RINGS_BYTES = 512 * MIB,
    MEMORY_FRACTION = 32,
    SNAPSHOTS_PER_RING = 8,
    SMALLEST_SNAPSHOT_BYTES = 2 * KIB,
};

static size_t task_ring_beside(size_t sample_ring_bytes, size_t fraction)
{
    return MAX(MIN(sample_ring_bytes / fraction, LARGEST_TASK_RING_BYTES), (size_t)getpagesize());
}

struct ring_sizes budget_first_sizes(uint64_t samples_per_second, size_t cpu_count,
                                     uint64_t memory_bytes)
{
    uint64_t wanted = samples_per_second * MAX_SNAPSHOT_BYTES * 2 * WANTED_RING_MS / 1000;
    uint64_t allowed = MIN(ALL_RINGS_BYTES, memory_bytes / MEMORY_FRACTION) / cpu_count;
    size_t size = 512 * KIB;
    while (size < wanted && size * 2 <= MIN(allowed, LARGEST_RING_BYTES))
        size *= 2;
    /* A wake-up costs as much as twenty samples, so a ring that has the room fills halfway. */
    return (struct ring_sizes){size, task_ring_beside(size, 4), size / (size >= wanted ? 2 : 4)};
}

/* The allowance is seldom a power of two, so a smaller task ring often saves the sample ring. */
bool budget_shrink(struct ring_sizes *sizes)
{
    if (sizes->tasks > task_ring_beside(sizes->samples, 32)) {
        sizes->tasks /= 2;
        return true;
    }
    if (sizes->samples <= MAX(2 * SMALLEST_SNAPSHOT_BYTES, (size_t)getpagesize()))
        return false;
    sizes->samples /= 2;
    sizes->wake_bytes = sizes->samples / 4;
    sizes->tasks = task_ring_beside(sizes->samples, 4);
    return true;
}

uint32_t budget_snapshot_bytes(size_t sample_ring_bytes)
{
    return MAX(MIN(sample_ring_bytes / SNAPSHOTS_PER_RING, MAX_SNAPSHOT_BYTES),
               SMALLEST_SNAPSHOT_BYTES);
}

bool budget_is_tight(size_t sample_ring_bytes, uint64_t samples_per_second)
{
    return sample_ring_bytes <
           samples_per_second * budget_snapshot_bytes(sample_ring_bytes) * WANTED_RING_MS / 1000;
}

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

/* A prime rate does not fall into step with a program's own timers. */
uint64_t budget_frequency(uint64_t wanted, size_t cpu_count)
{
    uint64_t frequency = MAX(DRAINED_SAMPLES_PER_SECOND / cpu_count, 1);
    if (frequency >= wanted)
        return wanted;
    while (!is_prime(frequency))
        frequency--;
    return frequency;
}
