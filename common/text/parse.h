/* Option values. `option` names the option in the message. Letter case never matters. */
#pragma once

#include "common/error.h"

MUST_USE struct error *parse_integer(const char *option, const char *text, uint64_t lowest,
                                     uint64_t highest, uint64_t *value);
/* A decimal number that is not negative; a final % is allowed. */
MUST_USE struct error *parse_number(const char *option, const char *text, double highest,
                                    double *value);
/* Seconds, or a number with ns, us, ms, s, m, h or d. */
MUST_USE struct error *parse_duration(const char *option, const char *text, uint64_t *ns);
/* Bytes, or a number with K, M, G or T (powers of 1,024). */
MUST_USE struct error *parse_size(const char *option, const char *text, uint64_t *bytes);
/* One of `choices`, which ends in NULL, or the start of just one. */
MUST_USE struct error *parse_choice(const char *option, const char *text,
                                    const char *const *choices, int *index);
/* Several, joined by colons or commas: a bit for each. A choice named "all" sets every bit. */
MUST_USE struct error *parse_choices(const char *option, const char *text,
                                     const char *const *choices, unsigned *chosen);
