/* The files under some folders, by name and by build, so that a debug file may have any name. */
#pragma once

#include "common/error.h"
#include "common/text/name_array.h"

struct indexed_file {
    const char *path;
    uint32_t next; /* 1 + the position of another with the same key, or 0 */
};

/* A zeroed one is empty. */
struct folder_index {
    struct string_pool paths;
    ARRAY(struct indexed_file) files;
    struct map newest_by_key;
};

/* Stops, with a warning, after 100,000 entries. */
void folder_index_fill(struct folder_index *index, const name_array *folders,
                       struct warnings *warnings);
void folder_index_deinit(struct folder_index *index);

/* A key is a content hash, or this of a base name or of a build-id in hexadecimal. */
uint64_t folder_index_key(const char *text);
void folder_index_add_paths(const struct folder_index *index, uint64_t key, name_array *paths);
