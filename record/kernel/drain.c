#include "record/kernel/drain.h"

#include "common/clock.h"
#include "record/pipeline/live_tasks.h"

#include <limits.h>

enum {
    LARGEST_TASK_RECORD_BYTES = PATH_MAX + 128
};

static uint32_t probe_number(const struct drain *drain, const struct perf_event_header *record)
{
    const uint64_t *words = (const uint64_t *)record;
    uint64_t id = words[record->type == PERF_RECORD_SAMPLE ? 1 : record->size / sizeof *words - 1];
    return map_get(&drain->probes->probe_by_id, id);
}

/* The ring may have filled at any time since the last mark, while its records were being read. */
static void mark(struct cpu_ring *ring, size_t largest_record)
{
    uint64_t earlier_tail = TAKE_LEAVING(ring->marked_tail, ring->ring.tail);
    if (!ring_mark(&ring->ring))
        return;
    uint64_t most_held = ring->ring.head - earlier_tail;
    ring->may_hide_loss = most_held + MIN(largest_record, ring->ring.size / 2) >= ring->ring.size;
}

static void note_missed(struct drain *drain, uint64_t since_ns)
{
    drain->has_missed = true;
    if (!drain->missed_since_ns)
        drain->missed_since_ns = since_ns;
}

static void hold_task_records(struct drain *drain, struct cpu_ring *ring)
{
    mark(ring, LARGEST_TASK_RECORD_BYTES);
    bool may_have_missed = ring->may_hide_loss && ring->ring.head != ring->ring.tail;
    uint64_t last_ns = drain->drained_to_ns;
    for (const struct perf_event_header *record;
         (record = ring_next(&ring->ring, &drain->spare));) {
        uint32_t number = probe_number(drain, record);
        struct sample trailer;
        if (record->type == PERF_RECORD_LOST) {
            drain->recording->counts.lost_records += decode_lost(record);
            note_missed(drain, last_ns);
        } else if (number) {
            const struct probe *probe = drain->probes->probes.items[number - 1];
            decode_trailer(probe->attrs.items, record, &trailer);
            ARRAY_PUSH(&drain->held, {trailer.time_ns, drain->held_words.count, probe});
            ARRAY_APPEND(&drain->held_words, record, record->size / sizeof(uint64_t));
            last_ns = trailer.time_ns;
        }
    }
    if (may_have_missed)
        note_missed(drain, last_ns);
}

static int compare_held(const void *left, const void *right)
{
    const struct held_record *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->at, b->at);
}

/*
 * A record is complete before anything that it caused can happen. So each record from before `now`
 * has its causes among those read here; a later one may not, and waits for the next round.
 */
static void drain_task_rings(struct drain *drain)
{
    struct ring_set *rings = &drain->probes->rings;
    uint64_t now = monotonic_ns();
    for (size_t i = 0; i < rings->cpu_count; i++)
        hold_task_records(drain, &rings->rings[RING_TASKS][i]);
    ARRAY_SORT(&drain->held, compare_held);
    size_t kept = 0;
    ARRAY_EACH (held, &drain->held) {
        struct task_event event;
        if (held->time_ns > now)
            drain->held.items[kept++] = *held;
        else if (decode_task_event(held->probe->attrs.items,
                                   (void *)&drain->held_words.items[held->at], &event))
            tasks_apply(&drain->recording->tasks, &event);
    }
    drain->task_events += drain->held.count - kept;
    drain->held.count = kept;
    if (!kept)
        drain->held_words.count = 0;
}

/* Of the events that cover one thread on one CPU, only the first to be heard from counts. */
static bool is_second_cover(struct drain *drain, const struct sample *sample, size_t ring,
                            uint32_t number)
{
    struct thread *thread = tasks_find(&drain->recording->tasks, sample->tid, sample->time_ns);
    if (!thread || drain->probes->probes.items[number - 1]->is_cpu_wide)
        return false;
    uint32_t *chosen = map_entry(&thread->chosen_events, map_pair(ring, number));
    uint32_t id = (uint32_t)sample->id % UINT32_MAX + 1;
    if (!*chosen)
        *chosen = id;
    return *chosen != id;
}

static void remember(struct ring_history *history, bool is_unwanted)
{
    enum {
        REMEMBERED_RECORDS = 512
    };
    history->unwanted += is_unwanted;
    if (++history->records == REMEMBERED_RECORDS) {
        history->records /= 2;
        history->unwanted /= 2;
    }
}

/* The kernel does not say whose samples it dropped, and comparisons scale costs up for them. */
static uint64_t wanted_part(const struct ring_history *history, uint64_t lost)
{
    return history->unwanted ? lost - lost * history->unwanted / history->records : lost;
}

static void take_sample_record(struct drain *drain, size_t ring,
                               const struct perf_event_header *record)
{
    struct recording_counts *counts = &drain->recording->counts;
    struct ring_history *history = &drain->histories.items[ring];
    uint64_t lost = decode_lost(record), unwanted = counts->unwanted_samples;
    uint32_t number = lost ? 0 : probe_number(drain, record);
    counts->lost_samples += lost ? wanted_part(history, lost) : 0;
    if (!number)
        return;
    const struct probe *probe = drain->probes->probes.items[number - 1];
    struct sample sample;
    if (!(record->type == PERF_RECORD_SAMPLE ? decode_sample : decode_trailer)(probe->attrs.items,
                                                                               record, &sample)) {
        counts->lost_samples++;
        return;
    }
    sample.cpu = drain->probes->rings.rings[RING_SAMPLES][ring].cpu;
    if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
        recording_add_throttling(drain->recording, &history->throttled_since_ns, record->type,
                                 sample.time_ns);
        return;
    }
    bool is_double = drain->may_cover_twice && is_second_cover(drain, &sample, ring, number);
    if (!is_double)
        probe->take(probe->context, record, &sample);
    remember(history, is_double || counts->unwanted_samples != unwanted);
}

/* Reading /proc is slow, and must not itself keep the recorder behind. */
static void reread_if_missed(struct drain *drain, uint64_t now_ns)
{
    if (!drain->missed_since_ns || now_ns < drain->reread_ns)
        return;
    live_tasks_reread(&drain->recording->tasks, TAKE_LEAVING(drain->missed_since_ns, 0));
    drain->reread_ns = now_ns + 10 * (monotonic_ns() - now_ns);
}

void drain_rings(struct drain *drain)
{
    enum {
        SAMPLES_BETWEEN_TASK_CHECKS = 512
    };
    struct ring_set *rings = &drain->probes->rings;
    uint64_t started_ns = monotonic_ns();
    /* Marked first, so that every task event ahead of these samples is in its ring by now. */
    for (size_t i = 0; i < rings->cpu_count; i++)
        mark(&rings->rings[RING_SAMPLES][i], 2 * UINT16_MAX);
    drain_task_rings(drain);
    reread_if_missed(drain, started_ns);
    ARRAY_EXTEND(&drain->histories, rings->cpu_count);
    size_t taken = 0;
    for (size_t i = 0; i < rings->cpu_count; i++) {
        struct ring *ring = &rings->rings[RING_SAMPLES][i].ring;
        for (const struct perf_event_header *record; (record = ring_next(ring, &drain->spare));) {
            take_sample_record(drain, i, record);
            if (++taken % SAMPLES_BETWEEN_TASK_CHECKS == 0)
                drain_task_rings(drain);
        }
    }
    drain->drained_to_ns = started_ns;
}

void drain_finally(struct drain *drain)
{
    struct ring_set *rings = &drain->probes->rings;
    drain_rings(drain);
    for (int kind = 0; kind < RING_KINDS; kind++)
        for (size_t i = 0; i < rings->cpu_count; i++)
            if (rings->rings[kind][i].may_hide_loss &&
                !ring_set_provoke_record(&rings->rings[kind][i]))
                spool_note(
                    drain->recording->spool, "late-loss",
                    "A ring was full at the end, so more samples may be lost than are counted.");
    drain_rings(drain);
}

void drain_deinit(struct drain *drain)
{
    free(drain->held.items);
    free(drain->held_words.items);
    free(drain->spare.items);
    free(drain->histories.items);
    *drain = (struct drain){};
}
