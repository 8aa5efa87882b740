/* The words for what modules lack. */
#pragma once

#include "analyze/symbols/module.h"

/* A sentence on what it lacked and how to supply that, which the caller frees; or nullptr. */
char *gap_of_module(const struct debug_module *module);
/*
 * Those of all the modules, of which any may be nullptr. Where many merely have no debug file,
 * those that missed it least share one sentence.
 */
name_array gaps_of_modules(struct debug_module *const *modules, size_t count);
