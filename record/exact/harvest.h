/* Reads the shared counters, and writes what they have gained to the trace. */
#pragma once

#include "record/exact/service/service.h"
#include "record/kernel/drain.h"

/* A zeroed one with its first four members is ready. */
struct harvest {
    struct exact_service *service;
    struct spool *spool;
    struct drain *drain; /* a large program takes longer than the rings last */
    bool writes_calls;   /* else only which functions ran */

    u64_array sites, arcs; /* the counts so far */
    ARRAY(struct listing {
        bool is_written; /* a module's functions, in the present file */
        enum agent_failure failure;
    }) listings;
    uint64_t rows;
    uint32_t gaps_written;
};

void harvest_deinit(struct harvest *harvest);
/* It drains, and so is not for a checkpoint. */
void harvest_list_functions(struct harvest *harvest);
/* So does this. Unless `keeps`, the gain is dropped: measuring was paused. */
void harvest_counts(struct harvest *harvest, bool keeps);
/* For a new file. */
void harvest_list_afresh(struct harvest *harvest);
/* What could not be counted, as notes in the trace and as warnings. */
void harvest_gaps(struct harvest *harvest, struct warnings *warnings);
