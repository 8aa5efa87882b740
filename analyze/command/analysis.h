/* One reading of some traces, with the states of the reports and sections that watch it. */
#pragma once

#include "analyze/command/options.h"

struct report;
struct section;

enum {
    CALREP_GATE_TRIPPED = 1,
    CALREP_FAILED = 2,
};

struct participant {
    const struct report *report; /* or */
    const struct section *section;
    void *state;
    bool has_options; /* its argp has been run */
};

struct analysis {
    const struct report_options *options;
    struct warnings *warnings;
    struct profile *profile;
    text_array arguments; /* the words that are not options */
    int exit_status;      /* a report may set CALREP_GATE_TRIPPED */
    unsigned flags;       /* the option groups of all its reports, and how they load */
    ARRAY(struct participant) participants;
};

typedef ARRAY(struct series *) series_array;

/*
 * calrep makes one for the report that was asked for. A report that compares traces can make more:
 * init, include the reports that it wants, load, then build. These get their default options.
 */
void analysis_init(struct analysis *analysis, const struct report_options *options,
                   struct warnings *warnings);
void analysis_deinit(struct analysis *analysis);
/* Before loading. Brings in the report's parts and sections too. */
void analysis_include(struct analysis *analysis, const struct report *report);
/* The paths must outlive the analysis. Shows progress on a terminal. */
[[nodiscard]] struct error *analysis_load(struct analysis *analysis, const char *const *paths,
                                          size_t count);

/* Whether the report is included, and the traces have its measurement. nullptr is not. */
bool analysis_can_build(const struct analysis *analysis, const struct report *report);
/* Adds an included report's tables. A new document gets the run's header first. */
[[nodiscard]] struct error *analysis_build(struct analysis *analysis, const struct report *report,
                                           struct document *document);
/* nullptr unless the report is included. */
void *analysis_state(const struct analysis *analysis, const struct report *report);

/*
 * The series that --event names, else those of the measurement. With nullptr, those of CPU time:
 * fprof's, else any. There is at least one, or an error. The caller frees the items.
 */
[[nodiscard]] struct error *analysis_choose_series(const struct analysis *analysis,
                                                   const char *measurement, series_array *chosen);
