/*
 * The second stage of reading (see parcel.h). While one parcel fills, the one before is merged in
 * the background, and only that thread touches the tables and calls the visitor.
 */
#pragma once

#include "common/background.h"
#include "format/reader.h"
#include "format/reading/parcel.h"

/* From a segment's own numbers to those in the tables. In a first segment they seldom differ. */
struct renumbering {
    size_t unchanged; /* all below this */
    u32_array others;
};

/* Set the first three in an otherwise zeroed one. */
struct merger {
    const char *trace_name;
    struct trace_tables *tables;
    const struct trace_visitor *visitor;
    bool has_failed; /* from then on, parts are dropped */

    struct parcel filling, merging;
    struct background background;
    struct error *outcome;
    struct renumbering numbers[TRACE_TABLE_COUNT];
    bool owns_stacks; /* the tables had none before this segment, so none can repeat */
};

/* Where the next part's values go. */
uint64_t *merger_room(struct merger *merger, size_t value_count);
/* Takes a valid part, with the first values in that room. */
void merger_add(struct merger *merger, struct part part, size_t value_count, const void *bytes,
                size_t byte_count);
/* Merges what is left, and frees the merger's memory. */
[[nodiscard]] struct error *merger_finish(struct merger *merger);
