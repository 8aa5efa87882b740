/* Takes a finished document to the user, in the format and to the place that the options name. */
#pragma once

#include "analyze/command/report.h"

/* The report's values of --format, the default first, then nullptr. The caller frees the items. */
text_array deliver_format_names(const struct report *report);
/* Before any work: settles options->format, and refuses an output that would do harm. */
[[nodiscard]] struct error *deliver_prepare(const struct report *report,
                                            struct report_options *options);
[[nodiscard]] struct error *deliver(const struct report *report, struct analysis *analysis,
                                    struct document *document);
