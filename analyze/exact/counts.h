/* The exact counts of some traces, by the profile's function. */
#pragma once

#include "analyze/command/report.h"
#include "analyze/model/functions.h"

struct function_count {
    uint64_t calls;
    const char *obstacle; /* why it was not counted, in some run; nullptr if it always was */
    bool is_listed;       /* it lies in a module that was chosen for counting */
    bool is_reached;
};

enum {
    ARC_CALLS,
    ARC_TAIL_CALLS,
    ARC_WIDTH,
};

/* A zeroed one is ready for batches. */
struct exact_counts {
    ARRAY(struct function_count) frames;
    struct sums by_return, by_jump; /* by map_pair of two frames: the caller's, the callee's */

    /* After exact_counts_resolve. Arcs are by map_pair(caller, callee); caller 0 is unknown. */
    ARRAY(struct function_count) functions;
    u32_array listed;      /* the functions that the options keep */
    struct sums made;      /* the caller made the call or the tail call */
    struct sums returning; /* the caller is the one that a stack shows */
};

void exact_counts_deinit(void *state);
/* A report's `batch`, where the state starts with a struct exact_counts. */
[[nodiscard]] struct error *exact_counts_take(struct analysis *analysis, void *state,
                                              const struct trace_batch *batch);
void exact_counts_resolve(struct exact_counts *counts, struct profile *profile);
/* Resolves them for a report that has nothing else, or says why it cannot be made. */
[[nodiscard]] struct error *exact_counts_prepare(struct exact_counts *counts,
                                                 struct analysis *analysis);

static inline struct function_count exact_count_of(const struct exact_counts *counts,
                                                   uint32_t function)
{
    return function < counts->functions.count ? counts->functions.items[function]
                                              : (struct function_count){};
}

static inline bool function_is_counted(struct function_count count)
{
    return count.is_listed && !count.obstacle;
}

/* Where its first instruction came from. It reads DWARF. */
struct source_location exact_function_source(struct profile *profile, uint32_t function);

/* The columns "address", "module" and "function", and their values. */
void exact_add_name_columns(struct table *table, const char *order_by);
void exact_set_names(struct table *table, const struct profile *profile, uint32_t function);
/* The columns "file" and "line", for the rows that will be seen. A row's id is its function. */
void exact_add_sources(struct table *table, struct analysis *analysis);
/* The share of functions counted, in the heading, and the table "not_counted". */
void exact_add_gaps(const struct exact_counts *counts, const struct profile *profile,
                    struct document *document);
/*
 * The column that --sort-by names among `choices`, which end in nullptr and start with the default.
 */
[[nodiscard]] struct error *exact_choose_order(const struct report_options *options,
                                               const char *const *choices, const char **order_by);
