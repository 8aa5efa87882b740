/* The one layout of diff's tables: real changes first, largest first, and the rest summed up. */
#pragma once

#include "analyze/compare/judge/verdict.h"
#include "analyze/table/table.h"

struct change_table {
    const char *key, *title;
    const char *things; /* as in "12 other functions" */
    enum column_type type;
    double total;      /* the base's; 0 where each row is a whole of its own */
    bool overlaps;     /* the rows do not add up */
    size_t most_shown; /* to people */
    size_t most_noise; /* rows of noise that programs get */
    bool shows_all;
    bool is_main; /* people see it even if all is noise */

    const struct column *columns; /* those that follow the figures; the last names the row */
    size_t column_count;
    void (*describe)(const void *context, uint32_t item, struct table *table, struct value *values);
    /* Optional: whether another row says the same, so that people need not see this one. */
    bool (*is_redundant)(const void *context, uint32_t item);
    const void *context;
};

struct table *change_table_add(struct document *document, const struct change_table *layout,
                               const change_array *changes);
