/* Writes the rows of format/streams/packed.h: whatever debug files tell that a trace lacks. */
#pragma once

#include "analyze/symbols/carried.h"
#include "format/writer.h"

/* Ready once the first four fields are set. */
struct packer {
    struct trace_tables *tables;
    struct symbolizer *symbolizer;
    struct warnings *warnings;
    bool with_source;

    struct carried held;     /* by the traces already */
    struct map held_sources; /* by module and file: an enum of packer.c */
    struct map leaf_frames;
    struct trace_writer *writer;
    uint32_t missing_source; /* string: the first of the user's own files that was not found */
};

void packer_deinit(struct packer *packer);
/* Show it all the traces first. */
void packer_take_batch(struct packer *packer, const struct trace_batch *batch);
void packer_write(struct packer *packer, struct trace_writer *writer);
