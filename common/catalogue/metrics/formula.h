/*
 * The catalogue's formulas: numbers, names, + - * /, parentheses, min(a, b) and max(a, b). A name
 * may hold dots and hyphens, so a minus stands between spaces. A name is another formula of the
 * family, an event, or one of:
 *   seconds       the time that passed
 *   core_seconds  the time that the target ran on this kind of core
 *   smt           1 where cores run several threads, else 0
 */
#pragma once

#include "common/catalogue/family.h"
#include "common/text/name_array.h"

/* The value of an event or one of the variables above; NAN where it was not measured. */
typedef double formula_input(void *context, const char *name);

/* NAN where the family has no such formula, an input is missing, or a divisor is 0. */
double formula_value(const struct family *family, const char *name, formula_input *input,
                     void *context);
/* Adds the events that it needs, each once. If the family cannot give it, adds none and fails. */
bool formula_events(const struct family *family, const char *name, name_array *events);
/* "A / b, where b = ...", down to events. nullptr if the family cannot give it. */
char *formula_explain(const struct family *family, const char *name);
