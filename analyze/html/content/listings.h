#pragma once

#include "analyze/html/page.h"
#include "analyze/reports/view.h"

/* Annotated source and assembly of the view's costliest functions. */
void html_add_listings(struct page *page, const struct view *view);
