#pragma once

#include "analyze/command/analysis.h"

/* diff's --format html, as a report_format's `write`. */
[[nodiscard]] struct error *html_write_comparison(struct analysis *analysis, void *state,
                                                  const struct document *document, FILE *out);
