/* A profile on the page: one measure for each series, and the names that the measures refer to. */
#pragma once

#include "analyze/html/content/samples.h"
#include "analyze/html/page.h"

void html_add_measure(struct page *page, struct timed_samples *samples);
/* After all else that names functions. */
void html_add_names(struct page *page, const struct profile *profile);

/* Their parts, which a comparison shares. `scale` is the units in one step of weight. */
json_t *html_measure(const struct series *series, const char *unit, double scale);
void html_add_function(struct page *page, const char *name, uint32_t module);
void html_add_module(struct page *page, const char *name, const char *path, const char *kind);
