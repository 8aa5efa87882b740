/* Puts runs in order, and groups them into the points of a trend. */
#pragma once

#include "analyze/compare/gather/runs.h"

struct placed_run {
    uint32_t position; /* in the runs' list */
    const char *point; /* its name */
    bool starts_point;
};

typedef ARRAY(struct placed_run) placed_array;

/* `by` is "time", "trace" or a label's key. The document owns the names, the caller the items. */
[[nodiscard]] struct error *points_place(const struct runs *runs, const char *by,
                                         struct document *document, placed_array *placed);
