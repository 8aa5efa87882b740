/* Reads the shared counters, and writes what they have gained to the trace. */
#pragma once

#include "record/exact/service/service.h"

/* A zeroed one with its first three members is ready. */
struct harvest {
    struct exact_service *service;
    struct spool *spool;
    bool writes_calls; /* else only which functions ran */

    u64_array sites, arcs; /* the counts so far */
    ARRAY(struct listing {
        size_t done; /* of a module's functions */
        enum agent_failure failure;
    }) listings;
    uint32_t gaps_written;
};

void harvest_deinit(struct harvest *harvest);
/* Writes up to `most` of the functions that are not yet listed. False if it must go on. */
bool harvest_list_functions(struct harvest *harvest, size_t most);
/* Where what follows may be read without what came before. */
void harvest_list_afresh(struct harvest *harvest);
/* Ends the listing first. Unless `keeps`, the gain is dropped: measuring was paused. */
void harvest_counts(struct harvest *harvest, bool keeps);
/* What could not be counted, as notes in the trace and as warnings. */
void harvest_gaps(struct harvest *harvest, struct warnings *warnings);
