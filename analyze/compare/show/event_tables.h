/* The tables of one compared event. */
#pragma once

#include "analyze/compare/comparison.h"

void event_tables_add(const struct comparison *comparison, const struct compared_event *event,
                      struct document *document);
