/* All that a trend keeps of each run: its functions' own costs, or a table's counts. */
#pragma once

#include "analyze/compare/gather/counts.h"

/* Small, since an archive has millions. */
struct digest_entry {
    double weight;
    float variance, system, samples;
    uint32_t item;
};

/* A run can have several, which add up. */
struct digest {
    const void *source; /* a series, or a counted table */
    uint32_t run;       /* a position in the runs' list */
    size_t count;
    struct digest_entry *entries;
};

/* A zeroed one is empty. */
struct digests {
    ARRAY(struct digest) list;
    ARRAY(struct amount) sums; /* by item, while one is made */
    u32_array touched;
};

/* Items are the matching's functions. It frees the cells of the run, which is at `position`. */
void digests_add_run(struct digests *digests, struct matching *matching, struct compared_run *run,
                     uint32_t position);
/* Items are the table's rows. */
void digests_add_table(struct digests *digests, const struct counted_table *table);
void digests_deinit(struct digests *digests);

static inline struct amount digest_amount(const struct digest_entry *entry)
{
    return (struct amount){entry->weight, entry->variance, entry->system, entry->samples};
}
