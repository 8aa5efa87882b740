/* What `calrec -m` can name. A CPU family (family.h) supplies the events. */
#pragma once

#include "common/error.h"

struct measurement {
    const char *name;
    const char *older_name;
    const char *title;
    const char *description;
    /* The rest may be nullptr or 0. Lists are joined by spaces. */
    const char *samples;  /* kinds of sample, or events: see family_samplers; ? as in `parts` */
    const char *sets;     /* event sets that are counted for the whole run, where the CPU can */
    const char *parts;    /* other measurements that it turns on; a final ? makes one optional */
    const char *nearest;  /* what to try where it cannot be made, best first */
    const char *lacking;  /* what such a machine lacks */
    bool takes_any_event; /* from -s: its report makes no claim about what was sampled */
    bool takes_interval;  /* from -s, as a time */
    bool has_own_clock;   /* its collector samples CPU time */
    bool counts_only;
    bool reads_counters; /* each sample carries the counted events' values */
};

extern const struct measurement measurements[];
extern const size_t measurement_count;

/* By today's name or the older one, in any letter case; nullptr if there is none. */
const struct measurement *measurement_find(const char *name);
