/* A profile on the page: one measure for each series, and the names that the measures refer to. */
#pragma once

#include "analyze/html/page.h"
#include "analyze/html/samples.h"

void html_add_measure(struct page *page, struct timed_samples *samples);
/* After all else that names functions. */
void html_add_names(struct page *page, const struct profile *profile);
