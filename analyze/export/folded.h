/* One line for each distinct stack of names: "root;...;leaf COUNT". */
#pragma once

#include "analyze/model/calls/call_tree.h"

/* `sum` is what COUNT gives. The tree should be CALL_TREE_BY_NAME; it is left sorted by name. */
void folded_write(const struct call_tree *tree, unsigned sum, FILE *out);
