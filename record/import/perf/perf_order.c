#include "record/import/perf/perf_order.h"

static constexpr size_t MOST_HELD_RECORDS = 1 << 21;
static constexpr uint64_t MOST_COPIED_BYTES = 256 * MIB;

static bool is_before(const struct perf_record *a, const struct perf_record *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->serial < b->serial;
}

/* Leaves out the unused part of the room for the stack, which is most of such a sample. */
static struct perf_event_header *copy_record(const struct perf_event_header *record,
                                             const struct sample *sample)
{
    if (!sample->stack)
        return memcpy(memory_resize(nullptr, record->size, 1), record, record->size);
    const uint8_t *bytes = (const uint8_t *)record;
    size_t start = (size_t)(sample->stack - bytes);
    uint64_t room;
    memcpy(&room, sample->stack - sizeof room, sizeof room);
    uint64_t kept = MIN(room, roundup(MAX(sample->stack_size, 1), sizeof room));
    size_t rest = record->size - start - room;

    uint8_t *copy = memory_resize(nullptr, start + kept + rest, 1);
    memcpy(copy, bytes, start + kept);
    memcpy(copy + start - sizeof kept, &kept, sizeof kept);
    memcpy(copy + start + kept, sample->stack + room, rest);
    struct perf_event_header *header = (void *)copy;
    header->size = (uint16_t)(start + kept + rest);
    return header;
}

void perf_order_add(struct perf_order *order, struct perf_source_record next, size_t event,
                    const struct sample *sample)
{
    struct perf_record held = {sample->time_ns, order->serial++, next.record, (uint32_t)event,
                               !next.is_lasting};
    if (held.is_copy) {
        held.record = copy_record(next.record, sample);
        order->copied_bytes += held.record->size;
    }
    order->newest_ns = MAX(order->newest_ns, held.time_ns);
    ARRAY_PUSH(&order->heap, held);
    struct perf_record *heap = order->heap.items;
    size_t at = order->heap.count - 1;
    for (; at && is_before(&held, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = held;
}

void perf_order_end_round(struct perf_order *order)
{
    order->complete_until_ns = order->newest_of_last_round_ns;
    order->newest_of_last_round_ns = order->newest_ns;
}

static void release(struct perf_order *order, struct perf_record *held)
{
    if (held->is_copy) {
        order->copied_bytes -= held->record->size;
        free((void *)held->record);
    }
    held->is_copy = false;
}

const struct perf_record *perf_order_take(struct perf_order *order, bool is_at_end)
{
    release(order, &order->given);
    struct perf_record *heap = order->heap.items;
    bool is_full = order->heap.count > MOST_HELD_RECORDS || order->copied_bytes > MOST_COPIED_BYTES;
    if (!order->heap.count ||
        (heap[0].time_ns > order->complete_until_ns && !is_at_end && !is_full))
        return nullptr;
    order->given = heap[0];
    size_t count = --order->heap.count, at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return &order->given;
}

void perf_order_deinit(struct perf_order *order)
{
    release(order, &order->given);
    ARRAY_EACH (held, &order->heap)
        release(order, held);
    ARRAY_FREE(&order->heap);
}
