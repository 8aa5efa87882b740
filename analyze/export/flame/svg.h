/* A series as a flame graph, with boxes as wide as their cost and coloured by kind of module. */
#pragma once

#include "analyze/model/calls/call_tree.h"

/* The tree is left sorted by name. */
void svg_write(const struct call_tree *tree, const char *title, FILE *out);
