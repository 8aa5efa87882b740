/* A report's whole argp tree, from which its --help and its manual page come. */
#pragma once

#include "analyze/command/report.h"

struct command_line {
    struct argp argp; /* its input is this struct */
    struct analysis *analysis;
    ARRAY(struct argp_child) children;
    ARRAY(void *) inputs; /* by child */
    char *doc;
};

/* Includes the report in the analysis. `options` is the analysis's own. */
void command_line_init(struct command_line *line, const struct report *report,
                       struct analysis *analysis, struct report_options *options);
void command_line_deinit(struct command_line *line);
