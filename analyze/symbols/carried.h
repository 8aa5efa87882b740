/* What traces carry in rows: late names, and what `calrep pack` added. A zeroed one is empty. */
#pragma once

#include "analyze/symbols/symbolizer.h"
#include "common/containers/overlay.h"

typedef ARRAY(struct source_location) source_locations;

struct carried_module {
    struct overlay functions;   /* values are raw names */
    struct overlay statements;  /* values are positions in `locations` */
    struct map code, producers; /* from a function's start to a string */
};

struct carried {
    ARRAY(struct carried_module) modules;
    source_locations locations;
    struct map location_numbers; /* from a frame and a depth to 1 + a position */
};

void carried_deinit(struct carried *carried);
void carried_take_batch(struct carried *carried, const struct trace_tables *tables,
                        const struct trace_batch *batch);

/* Never nullptr. */
struct carried_module *carried_module(struct carried *carried, uint32_t module);
/* Adds the frame's locations to `chain`, if they are all there. The last has no function. */
bool carried_locations(const struct carried *carried, uint32_t frame, bool partial,
                       source_locations *chain);
