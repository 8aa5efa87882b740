/* What the tests of exact counts share. */
#pragma once

#include "tests/support/support.h"

/* Records a command to run.clt, checks that it prints and ends as it does alone, and reports. */
json_t *count_unchanged(const char *measurement, const char *command);
/* Fails the test unless the function was counted. */
long calls_of(json_t *report, const char *function);
/* From cgprof's "arcs"; 0 where there is no such row. */
long calls_between(json_t *report, const char *caller, const char *callee);
double counted_percent(json_t *report);
/* The known answers of tests/programs/exact/awkward.c. */
void check_awkward_counts(json_t *report, bool is_x86_64);

#define assert_calls(report, function, expected)                                                   \
    do {                                                                                           \
        long calls_ = calls_of(report, function), expected_ = (expected);                          \
        cr_assert_eq(calls_, expected_, "%s has %ld calls, not %ld", function, calls_, expected_); \
    } while (0)
