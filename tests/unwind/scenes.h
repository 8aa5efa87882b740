/* What the stacks of tests/programs/unwind/scenes.c must be, on either CPU. */
#pragma once

#include "common/text/text.h"
#include "format/tables.h"
#include "tests/support/support.h"

/* Parts of patterns over folded stacks. The C library's own functions may have no names. */
#define ANY "[^;]+"
#define MAIN "^_start;(" ANY ";){1,3}main;"
#define END "(;|$)"
#define CUT "^\\[truncated\\];"

/*
 * Folded, without the samples whose stack the kernel could not copy. That may befall any sample,
 * since a page is absent while the kernel moves it to compact memory.
 */
static inline const char *stacks_of(const char *trace)
{
    return run_ok("calrep export --format perf-script --no-inlines %s | awk -v RS= -F '\\n' '"
                  "$NF !~ /[ \\t](%x|%x) .truncated/ {"
                  "    stack = \"\";"
                  "    for (i = NF; i > 1; i--) {"
                  "        name = $i;"
                  "        sub(/^[ \\t]*[0-9a-f]+ /, \"\", name);"
                  "        sub(/(\\+0x[0-9a-f]+)? \\([^(]*\\)$/, \"\", name);"
                  "        stack = stack name (i > 2 ? \";\" : \"\")"
                  "    }"
                  "    count[stack]++"
                  "} END { for (stack in count) print stack, count[stack] }'",
                  trace, TRACE_TRUNCATED_NO_SNAPSHOT, TRACE_TRUNCATED_ABSENT_PAGE);
}

static inline const char *unexpected(const char *folded, const char *chosen, const char *expected)
{
    write_file("folded.txt", folded, strlen(folded));
    return run("sed 's/ [0-9]*$//' folded.txt | grep -E '%s' | grep -Ev '%s'", chosen, expected)
        .out;
}

/* Some stacks match `chosen`, and all of those match `expected`. */
static inline void assert_stacks(const char *folded, const char *chosen, const char *expected)
{
    cr_assert_gt(folded_percent(folded, chosen), 0, "no '%s' in:\n%.4000s", chosen, folded);
    const char *others = unexpected(folded, chosen, expected);
    cr_assert_str_empty(others, "these are not '%s':\n%.4000s", expected, others);
}
