#include "record/output/flight.h"

void flight_forget(struct flight *flight, uint64_t now_ns, uint64_t window_ns)
{
    struct flight_segment *segments = flight->segments.items;
    while (flight->segments.count > 1 && segments[1].start_ns + window_ns <= now_ns) {
        free(segments[0].bytes.items);
        memmove(segments, segments + 1, --flight->segments.count * sizeof *segments);
    }
}

void flight_begin_segment(struct flight *flight, uint64_t now_ns)
{
    ARRAY_PUSH(&flight->segments, {now_ns});
}

void flight_append(struct flight *flight, const void *bytes, size_t size)
{
    ARRAY_APPEND(&ARRAY_LAST(&flight->segments).bytes, bytes, size);
}

struct error *flight_save(const struct flight *flight, struct destination *destination)
{
    TRY(destination_publish(destination));
    ARRAY_EACH (segment, &flight->segments)
        TRY(destination_write(destination, segment->bytes.items, segment->bytes.count));
    return nullptr;
}

void flight_deinit(struct flight *flight)
{
    ARRAY_EACH (segment, &flight->segments)
        free(segment->bytes.items);
    ARRAY_FREE(&flight->segments);
}
