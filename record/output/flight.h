/* The flight recorder: the newest segments of a trace, in memory. */
#pragma once

#include "record/output/destination.h"

struct flight {
    ARRAY(struct flight_segment {
        uint64_t start_ns;
        byte_array bytes;
    }) segments;
};

/* Drops the segments that are not needed to cover the `window_ns` before now. */
void flight_forget(struct flight *flight, uint64_t now_ns, uint64_t window_ns);
void flight_begin_segment(struct flight *flight, uint64_t now_ns);
void flight_append(struct flight *flight, const void *bytes, size_t size);
/* Into a destination that is open, which it publishes. */
[[nodiscard]] struct error *flight_save(const struct flight *flight,
                                        struct destination *destination);
void flight_deinit(struct flight *flight);
