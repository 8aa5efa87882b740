/* Reports' tables for the page. Cells are worded here, so that they read as in the text report. */
#pragma once

#include "analyze/table/table.h"

/* The document's tables from position `first` on, but for those that are empty or for programs. */
json_t *html_tables(const struct document *document, size_t first);
/* Its heading, tables and notes, to be shown under the tab `name`. */
json_t *html_document(const struct document *document, const char *name, const char *summary);
