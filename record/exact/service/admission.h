/* Which programs the agent can enter, and which of their modules are counted. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/*
 * Why the agent cannot enter a program when these real ids run it, as the rest of a sentence about
 * it; nullptr if it can. `fd` is -1 for a file that could not be opened.
 */
const char *admission_obstacle(int fd, uid_t user, gid_t group);

struct module_choice {
    ARRAY(const char *) included, excluded; /* lists, as typed */
};

/* A module answers to the name by which it was loaded, and to its real path. */
bool admission_counts(const struct module_choice *choice, const char *name, const char *path);
bool admission_is_listed(const char *list, const char *name, const char *path);
bool admission_is_c_library(const char *name);
