/* For tests that run the stepper, here or in the emulated machine. */
#pragma once

#include "common/text/text.h"
#include "tests/support/support.h"

/* Builds ./NAME from the tour, with its library as ./NAME.so unless the flags say -static. */
static inline void build_tour(const char *name, const char *compiler, const char *flags)
{
    const char *build =
        keep(text_format("%s -O2 -g -pthread -D_GNU_SOURCE -I\"$SRC\" %s", compiler, flags));
    const char *library = "\"$SRC/tests/programs/unwind/tour_library.c\"";
    if (!strstr(flags, "-static")) {
        const char *shared = keep(text_format("./%s.so", name));
        build_once(shared, "%s -fPIC -shared -o %s %s", build, shared, library);
        library = shared;
    }
    build_once(name, "%s -o %s \"$SRC/tests/programs/unwind/tour.c\" %s", build, name, library);
}

/* The stepper's tally: no stack is wrong, and at least this share of them is whole. */
static inline void assert_steps(const char *tally, double whole_percent)
{
    json_t *counts = json_loads(tally, JSON_DISABLE_EOF_CHECK, nullptr);
    double whole = number_at(counts, "whole"), truncated = number_at(counts, "truncated");
    double wrong = number_at(counts, "wrong");
    json_decref(counts);
    cr_assert(wrong == 0 && whole + truncated > 1000 &&
                  100 * whole >= whole_percent * (whole + truncated),
              "%.4000s", tally);
}

/* A command that prints the tally first, and then the stacks that were not whole. */
#define STEPPER(arguments) "stepper " arguments " 2>details; cat details"
