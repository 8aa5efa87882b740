/*
 * What is not samples: event counts, calls, waits by lock. Each trace's own reports are built, and
 * the columns that are marked COLUMN_COMPARED are matched row by row.
 */
#pragma once

#include "analyze/compare/gather/matching.h"

struct counted_entry {
    uint32_t run; /* a position in the runs' list: the trace's first */
    uint32_t row;
    double amount; /* the mean of the trace's runs */
    bool is_unavailable;
};

struct counted_table {
    const char *key, *title;
    struct column amount;
    ARRAY(struct column) identity;
    bool adds_up;                        /* its rows are parts of one total */
    text_array names;                    /* for each row, one for each column of the identity */
    u32_array runs;                      /* those that have the table */
    ARRAY(struct counted_entry) entries; /* in the order of the runs; a run may repeat a row */

    struct string_pool rows; /* a row's number is that of its identity, less 1 */
};

/* A zeroed one is empty. */
struct counted_tables {
    ARRAY(struct counted_table) tables;
    struct document texts;
};

/* After loading. Reads again those traces whose measurements have reports of their own. */
[[nodiscard]] struct error *counted_tables_gather(struct counted_tables *counts,
                                                  const struct analysis *analysis,
                                                  const struct runs *runs,
                                                  struct matching *matching);
void counted_tables_deinit(struct counted_tables *counts);

static inline size_t counted_row_count(const struct counted_table *table)
{
    return table->names.count / table->identity.count;
}

static inline const char *const *counted_names(const struct counted_table *table, uint32_t row)
{
    return &table->names.items[row * table->identity.count];
}

/* A row in a word: its function, its event or else the last of its names. */
const char *counted_row_name(const struct counted_table *table, uint32_t row);
/* How much a row differs between runs: see verdict_judge_count. */
double counted_noise(const struct counted_table *table, uint32_t row);
/* What chance adds to that, as to any count of independent events. */
double counted_variance(const struct counted_table *table, double amount);
/* "seconds", or what the column counts. */
const char *counted_unit(const struct counted_table *table);
