/* pprof's gzipped protocol buffer. Each series is two of its sample types: a count and a weight. */
#pragma once

#include "analyze/command/analysis.h"

/* The document's heading becomes the comments. */
void pprof_write(const series_array *series, const struct document *document, bool inlines,
                 FILE *out);
