/*
 * Opens the very file that a process has mapped. Its path is under that process's control and may
 * by now lead to another file, a FIFO or nowhere, so nothing is read before it has been identified.
 */
#pragma once

#include "record/kernel/decode.h"

#include <sys/stat.h>

/* A name from the kernel, without its mark for a deleted file. The caller frees it. */
char *mapped_path(const char *name);

/* The descriptor, or -1. `parent_pid` may be 0. */
int mapped_file_open(const struct task_event *mapping, const char *path, uint32_t parent_pid,
                     struct stat *status);

/* A regular file at `path`, if `accept` takes its status; else -1. It never waits. */
int open_regular_file(int folder, const char *path, int flags, struct stat *status,
                      bool (*accept)(const struct stat *status, const void *context),
                      const void *context);
/* An `accept` for a struct file_identity with an inode. */
bool is_identified_file(const struct stat *status, const void *identity);
