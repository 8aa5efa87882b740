/* Tells cost that moved between a caller and its callees, as by inlining, from cost that grew. */
#pragma once

#include "analyze/compare/comparison.h"

/* Turns real verdicts of functions and call paths into VERDICT_MOVED. */
void moves_mark(const struct matching *matching, struct compared_event *event);
