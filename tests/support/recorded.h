/* For tests of live recordings, which all write t.clt. */
#pragma once

#include "tests/support/support.h"

/* Builds tests/programs/record/scenarios.c as ./app, or skips where nothing can be recorded. */
void build_scenarios(void);
/* a.so and b.so, which spin in in_a and in_b. */
void build_libraries(void);

/*
 * Shell words. `start COMMAND` runs it in the background as $app until the shell ends, and waits
 * for its file "ready"; `await FILE` waits for a file.
 */
#define SHELL_HELP                                                                                 \
    "await() { until [ -e \"$1\" ]; do sleep 0.01; done; }; "                                      \
    "start() { \"$@\" & app=$!; trap 'kill -9 $app 2>/dev/null' EXIT; await ready; }; "

const char *recorded_stacks(void);
/* A number in the `run` object of fprof. */
double recorded_figure(const char *name);
/* 0 if the function has no row. */
double recorded_seconds(const char *function);
/* The command fails with this status, and one line that holds `part`. */
void assert_refused(int status, const char *command, const char *part);
