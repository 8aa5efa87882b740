/* What a comparison says besides its figures: the two sides, the basis, and what it cannot know. */
#pragma once

#include "analyze/compare/comparison.h"

/* Fills the document's title, heading and "run", and adds the notes. */
void preface_add(const struct comparison *comparison, const char *const names[SIDES],
                 struct document *document);
/* Notes on what differs between the runs besides the code: CPU models, programs, endings. */
void preface_add_differences(const struct runs *runs, struct document *document);
void preface_add_basis(const struct basis *basis, const char *event, const char *unit,
                       struct document *document);
