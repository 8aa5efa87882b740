/* Runs the Advisor's rules in Lua, where they can reach the reports' tables and nothing else. */
#pragma once

#include "analyze/command/report.h"
#include "common/text/name_array.h"

enum advice_part {
    ADVICE_DESCRIPTION,
    ADVICE_EVIDENCE,
    ADVICE_IMPROVEMENT,
    ADVICE_MEASUREMENT,
    ADVICE_EXPLANATION,
    ADVICE_PARTS,
};

/* Each ends in nullptr. */
extern const char *const advice_part_names[];
extern const char *const advice_class_names[];

/* The texts live as long as the document; a part that is absent is nullptr. */
struct advice {
    const char *rule;
    int index, class;
    const char *parts[ADVICE_PARTS];
};

typedef ARRAY(struct advice) advice_array;

/*
 * The built-in rules, unless "none" is among `files`, and then those of the files. A rule replaces
 * an earlier one of its name. A faulty one is a warning; a file that cannot be read is an error.
 */
[[nodiscard]] struct error *advice_gather(struct analysis *analysis, struct document *document,
                                          const name_array *files, advice_array *advice);
