/* A differential flame graph: red where cost really grew, blue where it shrank, grey for noise. */
#pragma once

#include "analyze/compare/comparison.h"

void flame_diff_write(const struct matching *matching, const struct compared_event *event,
                      const char *title, FILE *out);
