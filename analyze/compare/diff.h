/* For the writers of diff's further formats. */
#pragma once

#include "analyze/compare/comparison.h"

/* From the report's state, once it is built. It may have no events, only counts. */
const struct comparison *diff_comparison(const void *state);
