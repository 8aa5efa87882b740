/*
 * A report is one file with a `struct report` and the line REGISTER(reports, name_report). calrep
 * parses the options, calls `start`, reads the traces past `batch`, calls `build`, and writes the
 * document. Any of the functions may be nullptr. analyze/reports/fprof.c is the plainest example.
 */
#pragma once

#include "analyze/command/analysis.h"
#include "analyze/table/render.h"
#include "common/registry.h"

enum report_flag {
    /* Groups of shared options, beside those of the output and the filters. */
    REPORT_RANKED = 1 << 0,               /* --sort-by, --percent-columns, --summary-cutoff */
    REPORT_FLAT = 1 << 1 | REPORT_RANKED, /* the rest of fprof's, and the sections */
    REPORT_GRAPH = 1 << 2 | REPORT_FLAT,  /* scgprof's */

    REPORT_LOADS_ITSELF = 1 << 3, /* analysis->profile is nullptr; it gets analysis->arguments */
    REPORT_UNFILTERED = 1 << 4,   /* no filter options */
    REPORT_NO_TRACES = 1 << 5 | REPORT_LOADS_ITSELF | REPORT_UNFILTERED, /* nor those of symbols */
    REPORT_BY_THREAD = 1 << 6,     /* its series always keep threads apart */
    REPORT_INLINES = 1 << 7,       /* --inlines is its default */
    REPORT_NO_HEADER = 1 << 8,     /* the run's header is not put in its document */
    REPORT_OWN_FORMATS = 1 << 9,   /* only `formats`, of which the first is the default */
    REPORT_WRITES_TRACE = 1 << 10, /* `build` writes options->output; the document is not shown */
    REPORT_OFFLINE = 1 << 11,      /* it has no use for downloads */
};

/* A further value of --format. */
struct report_format {
    const char *name;
    const char *extension; /* "-o x.EXTENSION" chooses it, as "-o x.NAME" does; or nullptr */
    bool is_binary;        /* refused on a terminal */
    /* The caller checks `out` for errors. A failure leaves an existing file as it was. */
    struct error *(*write)(struct analysis *analysis, void *state, const struct document *document,
                           FILE *out);
    bool lacks_notes; /* so they go to standard error */
};

/* Each list here ends in nullptr or a zeroed item. */
struct report {
    const char *name;
    const char *summary;     /* one line, with no full stop */
    const char *description; /* for --help */
    const char *examples;    /* for --help: lines, each with its newline */
    const char *arguments;   /* as argp's args_doc; if nullptr, traces or else calrec.clt */
    unsigned flags;

    /* Without it the report is refused, with the calrec command: by default `calrec -m NAME`. */
    const char *measurement;
    const char *const *served_by; /* measurements that do as well, if the user names the report */
    const char *record_command;

    const struct argp *argp; /* its input is the state; set defaults at ARGP_KEY_INIT */
    size_t state_size;       /* it starts zeroed */
    const struct report_format *formats;
    /* Reports that it builds with analysis_build, from the same reading. Their options are added
     * to its own. Names that this build lacks are passed over, and "*" stands for scgprof and
     * every report that has a `measurement`. */
    const char *const *parts;

    /* Before reading. A part gets this and `batch` even if its measurement is absent. */
    struct error *(*start)(struct analysis *analysis, void *state);
    struct error *(*batch)(struct analysis *analysis, void *state, const struct trace_batch *batch);
    struct error *(*build)(struct analysis *analysis, void *state, struct document *document);
    void (*deinit)(void *state);
};

struct view;

enum section_place {
    SECTION_HEAD,    /* once, after the header; the view is of the first series */
    SECTION_DETAILS, /* after each series' function summary */
};

/* Tables that every REPORT_FLAT report has: REGISTER(sections, name_section). */
struct section {
    enum section_place place;
    int order; /* within the place */
    const struct argp *argp;
    size_t state_size;
    struct error *(*batch)(struct analysis *analysis, void *state, const struct trace_batch *batch);
    struct error *(*build)(const struct view *view, void *state);
    void (*deinit)(void *state);
};

typedef ARRAY(const struct report *) report_array;

/* In order of name; the caller frees the items. */
report_array report_list();
/* By its name or its measurement's older one, in any letter case; nullptr if there is none. */
const struct report *report_find(const char *name);
/* The same, with an error that suggests the nearest name. */
[[nodiscard]] struct error *report_choose(const char *name, const struct report **report);
/* The calrec command that records what it needs. The caller frees it. */
char *report_record_command(const struct report *report);

/* For an argp parser: `return report_option(parse_integer(...))`. An error ends calrep. */
error_t report_option(struct error *error);
