/* Function Details: where in a function's source and instructions the samples of a series fell. */
#pragma once

#include "analyze/reports/view.h"

enum detail_level {
    DETAILS_NONE = 0,
    DETAILS_STATEMENT = 1,
    DETAILS_INSTRUCTION = 2,
    DETAILS_ALL = 3, /* both, with the source between the instructions too */
};

#define CONTEXT_WHOLE_FUNCTION UINT32_MAX

struct detail_options {
    enum detail_level level;
    uint32_t context; /* lines or instructions on each side of those with samples */
};

/*
 * For each of the profile's real functions in the list, appends the tables "statements" and
 * "instructions" with the scopes "module" and "function". A table that would be empty is left out.
 * A function has a pair for each build of it. A row's id is the function.
 */
void details_add_functions(const struct view *view, const uint32_t *functions, size_t count,
                           struct detail_options options);
