/*
 * A view's blocked time by primitive. Primitives with one kind and name are one where their waiters
 * run one program, as a server's workers do.
 */
#pragma once

#include "analyze/waits/waits.h"

struct primitive {
    const char *kind, *name, *program;
    uint64_t ns;
    blocking_array blockings;
};

struct primitives {
    struct waits *waits;
    const struct view *view;
    const struct cutoff *cutoff;
    blocking_array blockings;    /* all of the view's, sleeps too */
    ARRAY(struct primitive) all; /* by falling time */
    uint64_t blocked_ns;         /* that is 100% */
    size_t shown;                /* how many pass the cutoff */
    struct map main_by_path;     /* the first of `all` that each call path waits on, from 1 */
    struct map shared_paths;     /* those that wait on several */
};

void primitives_init(struct primitives *primitives, struct waits *waits, const struct view *view,
                     const struct cutoff *cutoff);
void primitives_deinit(struct primitives *primitives);

/* "primitives" and "blocking_calls" */
void primitives_add_summaries(const struct primitives *primitives);
/* "primitive_paths": a part for each primitive that is shown. */
void primitives_add_details(const struct primitives *primitives);
/* Puts "{ mutex@name }" on the rows of a "call_paths" table. */
void primitives_tag_paths(const struct primitives *primitives, struct table *table);

/* The key with the largest first sum, or 0. */
uint64_t sums_heaviest(const struct sums *sums);
