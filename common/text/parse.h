/* Option values. `option` names the option in the message. Letter case never matters. */
#pragma once

#include "common/error.h"

[[nodiscard]] struct error *parse_integer(const char *option, const char *text, uint64_t lowest,
                                          uint64_t highest, uint64_t *value);
/* A decimal number that is not negative; a final % is allowed. */
[[nodiscard]] struct error *parse_number(const char *option, const char *text, double highest,
                                         double *value);
/* Seconds, or a number with ns, us, ms, s, m, h or d. */
[[nodiscard]] struct error *parse_duration(const char *option, const char *text, uint64_t *ns);
/* Bytes, or a number with K, M, G or T (powers of 1,024). */
[[nodiscard]] struct error *parse_size(const char *option, const char *text, uint64_t *bytes);
/* One of `choices`, which ends in nullptr, or the start of just one. */
[[nodiscard]] struct error *parse_choice(const char *option, const char *text,
                                         const char *const *choices, int *index);
/* Several, joined by colons or commas: a bit for each. A choice named "all" sets every bit. */
[[nodiscard]] struct error *parse_choices(const char *option, const char *text,
                                          const char *const *choices, unsigned *chosen);
