/* The options that reports share. Each argp's input is a struct report_options. */
#pragma once

#include "analyze/model/profile.h"
#include "analyze/table/ranking.h"

/* For options without a letter. Keys need to differ only within one argp. */
enum {
    FIRST_LONG_KEY = 0x100
};

enum colour_choice {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER,
};

enum grouping {
    GROUP_BY_EXECUTABLE,
    GROUP_BY_MODULE,
    GROUP_BY_NONE,
};

struct report_options {
    const char *output; /* nullptr for standard output */
    const char *format; /* once parsing is over, a full name */
    const char *tables;
    char *table_lists; /* those of all --table options, joined */
    enum colour_choice colour;
    unsigned width;
    bool no_pager;

    struct profile_options profile;
    const char *event;
    bool per_thread; /* --thread was given */

    const char *sort_by;
    enum percent_columns percent_columns;
    bool percent_of_threads;
    bool per_module;
    bool per_group; /* --group-by was given */
    enum grouping group_by;
    uint64_t frame_depth;
    struct cutoff summary_cutoff, detail_cutoff, process_cutoff, callpath_cutoff, graph_cutoff;
};

void report_options_init(struct report_options *options);
void report_options_deinit(struct report_options *options);
/* For a table that is costly to build, and is no report's main one: whether it will be written. */
bool report_options_want_table(const struct report_options *options, const char *key);

extern const struct argp output_argp, filter_argp, ranking_argp, flat_argp, graph_argp;
