/* For tests of live recordings, which all write t.clt. */
#pragma once

#include "tests/support/support.h"

/* Builds tests/programs/record/scenarios.c as ./app, or skips where nothing can be recorded. */
void build_scenarios();
/* a.so and b.so, which spin in in_a and in_b. */
void build_libraries();

/*
 * Shell words. `start COMMAND` runs it in the background as $app until the shell ends, and waits
 * for its file "ready"; `await FILE` waits for a file, and `await_state PID LETTER` for a process's
 * state. `tell SIGNAL PID` returns once calrec has taken the signal and gone back to waiting.
 */
#define SHELL_HELP                                                                                 \
    "await() { until [ -e \"$1\" ]; do sleep 0.01; done; }; "                                      \
    "await_state() { until grep -q \"^State:.$2\" /proc/$1/status; do sleep 0.01; done; }; "       \
    "tell() { kill -$1 $2; until grep -q '^ShdPnd:.0*$' /proc/$2/status; do sleep 0.01; done; "    \
    "await_state $2 S; }; export -f await; "                                                       \
    "start() { \"$@\" & app=$!; trap 'kill -9 $app 2>/dev/null' EXIT; await ready; }; "

/* The end of a calrec command: attaches to $app until that has run for another 0.1 s. */
#define FOR_A_WHILE "-p $app ./app watch $app"

/*
 * Runs a command that must succeed. Gives the most time that a hypervisor took from this machine
 * meanwhile: a trace's CPU time includes it, while the samples and a program's spins do not.
 */
PRINTF_LIKE(1) double seconds_stolen_in(const char *format, ...);
/* The samples of t.clt stand for this share of its CPU time. */
void assert_sampled_share(double lowest, double highest, double stolen_seconds);

const char *recorded_stacks();
/* A number in the `run` object of fprof. */
double recorded_figure(const char *name);
/* 0 if the function has no row. */
double recorded_seconds(const char *function);
/* The command fails with this status, and one line that holds `part`. */
void assert_refused(int status, const char *command, const char *part);
