/* Where a trace's bytes go: one file, a pipe, or a numbered series of files. */
#pragma once

#include "common/error.h"

struct destination {
    const char *path;   /* as the user gave it */
    char *current_path; /* of the file that is open, or was last */
    /* Until it is published, bytes go to a nameless file, which proves that they fit. */
    bool is_staged;
    byte_array held; /* for a stream: what its reader has not taken yet */
    int fd;
    bool is_stream;
    uint64_t file_bytes, total_bytes;
    uint64_t next_number;
    ARRAY(char *) series; /* oldest first */
};

/* An older trace is safe until destination_publish. */
[[nodiscard]] struct error *destination_init(struct destination *destination, const char *path,
                                             bool is_series);
void destination_deinit(struct destination *destination);

[[nodiscard]] struct error *destination_write(struct destination *destination, const void *bytes,
                                              size_t size);
/* Passes on what a stream can take without waiting. */
[[nodiscard]] struct error *destination_pump(struct destination *destination);
/* Gives the file its name. What had that name becomes NAME.old. */
[[nodiscard]] struct error *destination_publish(struct destination *destination);
[[nodiscard]] struct error *destination_close(struct destination *destination);
/* Closes the file and begins the next of the series. */
[[nodiscard]] struct error *destination_advance(struct destination *destination);
/* Deletes all but the newest `keep` files of the series. Other runs' files are never touched. */
void destination_prune(struct destination *destination, size_t keep);
/* What the disk can take while it keeps `reserve` free. A reserve of UINT64_MAX is the default. */
uint64_t destination_room(const struct destination *destination, uint64_t reserve);

/* What the names of a series at this path start with. The caller frees it. */
char *series_stem(const char *path);
