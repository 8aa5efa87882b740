/* A real binary as a trace's module, for tests of names and lines. */
#pragma once

#include "analyze/symbols/symbolizer.h"
#include "tests/support/synthetic.h"

/* For run(): copies tests/programs/symbols/ to the scratch folder. */
#define COPY_SYMBOL_PROGRAMS "cp \"$SRC\"/tests/programs/symbols/* . && "

struct subject {
    struct synthetic *trace;
    uint32_t module;
    u64_array addresses; /* a few thousand at most, spread over its functions */
    u32_array frames;    /* for each address; none has a name in the trace */

    /* Of the last subject_describe. */
    const char *gap, *warnings;
};

/* The path is absolute, or in the scratch folder. The file may be stripped or moved afterwards. */
struct subject *subject_create(const char *path, enum trace_module_kind kind);
/* A line for each frame, from a new symbolizer: "step a.c:8 < mix a.c:15 < hot a.c:21". */
const char *subject_describe(struct subject *subject, const char *search_path);
/* Adds a sample for each frame, and saves the trace. */
void subject_save(struct subject *subject, const char *name);
