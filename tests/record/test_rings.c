/* The rings' logic, on simulated rings. */
#include "record/kernel/drain.h"
#include "tests/support/support.h"

#include <elf.h>

static void fake_ring_init(struct ring *ring, size_t size)
{
    ring_init(ring, keep(memory_zeroed(1, getpagesize() + size)), size);
}

/* As the kernel does it. False if there is no room. */
static bool fake_ring_write(struct ring *ring, uint32_t type, uint16_t misc, uint64_t *words,
                            size_t count)
{
    struct perf_event_header header = {type, misc, count * sizeof *words};
    memcpy(words, &header, sizeof header);
    if (ring_backlog(ring) + header.size >= ring->size)
        return false;
    for (size_t i = 0; i < count; i++, ring->control->data_head += sizeof *words)
        memcpy((uint8_t *)ring->data + ring->control->data_head % ring->size, &words[i],
               sizeof *words);
    return true;
}

Test(rings, records_come_out_whole_across_the_wrap)
{
    struct ring ring;
    fake_ring_init(&ring, 4096);
    AUTO_ARRAY u64_array spare = {};
    uint64_t seed = 1, written = 0, taken = 0, words[100];
    for (int round = 0; round < 2000; round++) {
        for (uint64_t records = next_random(&seed) % 12; records; records--) {
            size_t count = 2 + next_random(&seed) % 98;
            for (size_t i = 1; i < count; i++)
                words[i] = written + i;
            written += fake_ring_write(&ring, PERF_RECORD_SAMPLE, 0, words, count);
        }
        ring_mark(&ring);
        for (const struct perf_event_header *record; (record = ring_next(&ring, &spare)); taken++)
            cr_assert_eq(((const uint64_t *)record)[record->size / 8 - 1],
                         taken + record->size / 8 - 1);
        cr_assert_eq(ring_backlog(&ring), 0);
    }
    cr_assert_eq(taken, written);
}

Test(rings, a_large_machine_gets_bounded_rings_and_a_rate_that_can_be_drained)
{
    cr_assert_eq(budget_frequency(997, 64), 997);
    cr_assert_eq(budget_frequency(997, 256), 389);
    struct ring_sizes sizes = budget_first_sizes(389, 256, 512 * MIB * KIB);
    cr_assert(sizes.samples == 2 * MIB && sizes.tasks == 512 * KIB);
    cr_assert_eq(budget_snapshot_bytes(sizes.samples), MAX_SNAPSHOT_BYTES);
    /* An ordinary user's default allowance: 516 KiB for each CPU, and 8 MiB. */
    while (256 * (sizes.samples + sizes.tasks + 8 * KIB) > 256 * 516 * KIB + 8 * MIB)
        cr_assert(budget_shrink(&sizes));
    cr_assert_eq(budget_snapshot_bytes(sizes.samples), MAX_SNAPSHOT_BYTES);
}

enum {
    CPUS = 256,
    TASK_ID = 1,
    SAMPLE_ID = 2
};

struct simulation {
    struct recording recording;
    uint64_t samples, misplaced;
};

/* A process's depth in the chain of forks is in its pid, and each has mapped one more page. */
static void check_sample(void *context, const struct perf_event_header *,
                         const struct sample *sample)
{
    struct simulation *simulation = context;
    struct thread *thread = tasks_find(&simulation->recording.tasks, sample->tid, sample->time_ns);
    simulation->samples++;
    simulation->misplaced += !thread || thread->process->code.current.count != sample->pid - 1;
}

static void simulate_process(struct ring_set *rings, uint64_t pid, uint64_t *seed)
{
    uint64_t both = pid << 32 | pid, parent = (pid - 1) << 32, time = pid * 10;
    uint64_t fork[] = {0, parent | pid, parent | pid, time, both, time, TASK_ID};
    uint64_t map[] = {0, both, pid << 16, 4096, 0, 0, both, time + 1, TASK_ID};
    uint64_t sample[] = {0, SAMPLE_ID, both, time + 2};
    cr_assert(fake_ring_write(&rings->rings[RING_TASKS][next_random(seed) % CPUS].ring,
                              PERF_RECORD_FORK, 0, fork, LENGTH_OF(fork)));
    cr_assert(fake_ring_write(&rings->rings[RING_TASKS][next_random(seed) % CPUS].ring,
                              PERF_RECORD_MMAP, 0, map, LENGTH_OF(map)));
    for (int i = 0; i < 20; i++)
        cr_assert(fake_ring_write(&rings->rings[RING_SAMPLES][next_random(seed) % CPUS].ring,
                                  PERF_RECORD_SAMPLE, 0, sample, LENGTH_OF(sample)));
}

Test(rings, events_scattered_over_256_cpus_are_applied_in_order_and_losses_counted)
{
    struct simulation simulation = {};
    struct probe_set probes = {.rings.cpu_count = CPUS};
    recording_init(&simulation.recording, nullptr, EM_X86_64, false);
    for (int kind = 0; kind < RING_KINDS; kind++) {
        probes.rings.rings[kind] = keep(NEW_N(struct cpu_ring, CPUS));
        for (size_t cpu = 0; cpu < CPUS; cpu++)
            fake_ring_init(&probes.rings.rings[kind][cpu].ring, 16 * KIB);
    }
    probe_set_add(&probes, "tasks", PROBE_TASKS, &(struct perf_event_attr){});
    struct probe *sampler =
        probe_set_add(&probes, "samples", PROBE_SAMPLES, &(struct perf_event_attr){});
    sampler->take = check_sample;
    sampler->context = &simulation;
    map_put(&probes.probe_by_id, TASK_ID, 1);
    map_put(&probes.probe_by_id, SAMPLE_ID, 2);

    struct drain drain = {&probes, &simulation.recording};
    uint64_t seed = 5, lost[] = {0, SAMPLE_ID, 77};
    fake_ring_write(&probes.rings.rings[RING_SAMPLES][200].ring, PERF_RECORD_LOST, 0, lost,
                    LENGTH_OF(lost));
    for (uint64_t pid = 2; pid <= 601; pid++) {
        simulate_process(&probes.rings, pid, &seed);
        if (pid % 200 == 1)
            drain_rings(&drain);
    }
    cr_assert_eq(simulation.samples, 600 * 20);
    cr_assert_eq(simulation.misplaced, 0);
    cr_assert_eq(simulation.recording.counts.lost_samples, 77);
    probes.rings = (struct ring_set){}; /* they are not the kernel's */
    probe_set_deinit(&probes);
    drain_deinit(&drain);
    recording_deinit(&simulation.recording);
}

Test(rings, an_address_space_answers_for_any_past_moment)
{
    enum {
        PAGES = 40,
        STEPS = 300
    };
    uint16_t owners[STEPS + 1][PAGES] = {};
    AUTO(address_space_deinit) struct address_space space = {};
    uint64_t seed = 9;
    for (uint64_t step = 1; step <= STEPS; step++) {
        uint64_t start = next_random(&seed) % PAGES, end = start + 1 + next_random(&seed) % 8;
        address_space_add(&space, (struct mapping){start, end, .bias = step, .from_ns = step});
        for (uint64_t page = 0; page < PAGES; page++)
            owners[step][page] = page >= start && page < end ? step : owners[step - 1][page];
    }
    for (uint64_t step = 0; step <= STEPS; step++) {
        for (uint64_t page = 0; page < PAGES; page++) {
            const struct mapping *found = address_space_find(&space, page, step);
            cr_assert_eq(found ? found->bias : 0, owners[step][page]);
        }
    }
}
