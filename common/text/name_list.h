/* Lists of names as users type them in options, and how a module answers to a name. */
#pragma once

#include "common/containers/array.h"

#define MODULE_LIST_SEPARATORS ":,"

/* Whether `name` matches an item of the list, or the list whole: a name can hold a separator. */
bool name_list_matches(const char *list, const char *separators,
                       bool (*matches)(const char *wanted, const char *name), const char *name);

/* The very text, or a shell pattern. */
bool name_matches(const char *wanted, const char *name);
/* A full path, a folder that ends in "/", a pattern, or a base name up to any of its dots. */
bool name_matches_module(const char *wanted, const char *path);
