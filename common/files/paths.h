/* File names as users type them in options, and as files refer to each other. */
#pragma once

#include "common/text/name_array.h"

/* With a leading ~ expanded: the shell does that neither after = nor within a list. */
char *path_from_option(const char *text);
/*
 * Appends the paths of a list, without the blanks around them. Text that names an existing file
 * is taken as it is, with any separators and blanks that it has.
 */
void paths_add_from_option(name_array *paths, const char *list, const char *separators);
/* `name` as seen from the folder that really holds the file at `path`. */
char *path_beside(const char *path, const char *name);
