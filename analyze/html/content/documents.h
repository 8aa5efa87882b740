/* Reports' tables for the page. Cells are worded here, so that they read as in the text report. */
#pragma once

#include "analyze/command/analysis.h"
#include "analyze/html/page.h"

json_t *html_table(const struct table *table);
/* A document's heading, tables and notes, to be shown under the tab `name`. */
json_t *html_document(const struct document *document, const char *name, const char *summary);
/* The same for the command's own document, with its warnings. It gives the page its title. */
void html_add_main_document(struct page *page, const struct document *document,
                            const struct analysis *analysis, const char *name, const char *summary);
