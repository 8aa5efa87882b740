/* Traces and checks that the tests of reports share. */
#pragma once

#include "tests/support/synthetic.h"

/*
 * Writes calrec.clt: 1,000 samples of 1 ms, in this order.
 *   server 100, thread server   400  main;serve;parse 300, main;serve;libc`memcpy 100
 *   server 100, thread worker   400  run;solve 350, run;solve;libm`exp 50
 *   tool 200                    150  main;libc`memcpy 100, [truncated];?1 50
 *   tool 201                     50  main;report
 */
void save_service_trace();

json_t *table_of(json_t *report, const char *key);
/* A number in the row of "functions" for that name, which must be there. */
double function_number(json_t *report, const char *function, const char *key);
/*
 * The first row in which the keys have these values: key, text, key, text, nullptr. It must exist.
 */
json_t *row_where(json_t *report, const char *table, ...);
/* The texts of one column, joined by spaces. */
const char *column_of(json_t *report, const char *table, const char *key);
/* Compares with tests/reports/golden/NAME. With UPDATE_GOLDEN set, it writes that file. */
void assert_golden(const char *name, const char *text);
/* Status 2, no output, and one line that has both parts. */
void assert_report_refused(const char *command, const char *cause, const char *cure);

#define assert_near(value, expected) assert_between(value, (expected) - 1e-6, (expected) + 1e-6)
