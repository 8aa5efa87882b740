/* A report's whole argp tree, from which its --help comes, and manual pages can. */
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
/* The report's values of --format, the default first, then NULL. The caller frees the items. */
text_array command_line_formats(const struct report *report);
