/* What --focus and its like are given: a part of a function's name, or a regular expression. */
#pragma once

#include "common/error.h"

#include <regex.h>

struct pattern {
    const char *text;
    regex_t compiled;
    bool is_compiled; /* else the text stands for itself */
};

/* The text must outlive it. After a failure it needs no deinit. */
[[nodiscard]] struct error *pattern_init(struct pattern *pattern, const char *option,
                                         const char *text);
void pattern_deinit(struct pattern *pattern);
bool pattern_matches(const struct pattern *pattern, const char *name);
