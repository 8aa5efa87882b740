/* `calrec --import`: a perf recording goes through the same pipeline as a live run. */
#pragma once

#include "record/import/perf/perf_file.h"
#include "record/options.h"
#include "record/pipeline/recording.h"

struct import_summary {
    uint64_t elapsed_ns;
    const char *report; /* the one to run first */
};

/*
 * Writes the whole trace to a spool that has been initialized. `recording` must be zeroed, and be
 * deinitialized afterwards. An earlier trace stays in place unless there is a sample to import.
 */
[[nodiscard]] struct error *import_run(const struct record_options *options, struct spool *spool,
                                       struct recording *recording, struct warnings *warnings,
                                       struct import_summary *summary);
/* The same from a file that is open. Messages do not name it. */
[[nodiscard]] struct error *import_file(struct perf_file *file,
                                        const struct record_options *options, struct spool *spool,
                                        struct recording *recording, struct warnings *warnings,
                                        struct import_summary *summary);
