/* One side may have a run in several files: rotated ones, copies, or merges of those. */
#pragma once

#include "analyze/compare/comparison.h"

/* Drops what a side has twice, and joins the pieces that are no fair windows of their own. */
void pieces_settle(struct comparison *comparison);
