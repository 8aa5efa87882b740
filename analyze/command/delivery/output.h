/* Where a report goes: standard output, a pager, or a file that appears whole or not at all. */
#pragma once

#include "common/error.h"

#include <sys/stat.h>

struct output {
    FILE *file;
    const char *name; /* for messages */
    char *path;       /* that the file will get; nullptr for a stream */
    char *buffer;
    bool is_pager;
};

/* nullptr and "-" are standard output. `mode` is for a new file, and the umask applies. */
[[nodiscard]] struct error *output_open(struct output *output, const char *path, mode_t mode);
/* Standard output through $PAGER, or less; directly where there is none. */
void output_open_pager(struct output *output);
/* Checks that all was written, and puts the file in place. */
[[nodiscard]] struct error *output_commit(struct output *output);
/* Without a commit, whatever was at the path stays. */
void output_deinit(struct output *output);
/* An error if the path holds a trace, which a report must not replace. */
[[nodiscard]] struct error *output_spare_trace(const char *path);
