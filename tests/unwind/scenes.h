/* What the stacks of tests/programs/unwind/scenes.c must be, on either CPU. */
#pragma once

#include "common/text.h"
#include "tests/support/support.h"

/* Parts of patterns over folded stacks. The C library's own functions may have no names. */
#define ANY "[^;]+"
#define MAIN "^_start;(" ANY ";){1,3}main;"
#define END "(;|$)"
#define CUT "^\\[truncated\\];"

static inline const char *stacks_of(const char *trace)
{
    return run_ok("calrep export --format folded --no-inlines %s", trace);
}

/* Some stacks match `chosen`, and all of those match `expected`. */
static inline void assert_stacks(const char *folded, const char *chosen, const char *expected)
{
    const char *either = keep(text_format("(%s)|(%s)", chosen, expected));
    cr_assert_gt(folded_percent(folded, chosen), 0, "no '%s' in:\n%.4000s", chosen, folded);
    cr_assert_eq(folded_percent(folded, either), folded_percent(folded, expected),
                 "not every '%s' is a '%s' in:\n%.6000s", chosen, expected, folded);
}
