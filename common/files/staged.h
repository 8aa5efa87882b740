/*
 * A file that is written without a name, in the folder where it will get one. However the program
 * ends before that, nothing is left behind and what had the name is unharmed. The caller owns the
 * descriptor.
 */
#pragma once

#include "common/error.h"

#include <sys/stat.h>

/* A device, a pipe or a link to an open descriptor: it is written to, and must not be replaced. */
bool path_names_stream(const char *path);

/* `mode` is exact: the umask does not apply. */
[[nodiscard]] struct error *staged_open(const char *path, mode_t mode, int *fd);
/* Puts the finished file in place of whatever is at the path, in one step. */
[[nodiscard]] struct error *staged_replace(int fd, const char *path);
/* For a file that will grow: creates `path` with the bytes so far, and makes `fd` that file. */
[[nodiscard]] struct error *staged_continue_as(int *fd, const char *path);
