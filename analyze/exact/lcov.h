/* Function coverage as an lcov tracefile: see geninfo(1). */
#pragma once

#include "analyze/exact/counts.h"

/* A report_format's `write`, for resolved counts. */
[[nodiscard]] struct error *lcov_write(struct analysis *analysis, void *counts,
                                       const struct document *document, FILE *out);
