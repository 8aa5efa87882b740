/* The files under some folders, by name and by build, so that a debug file may have any name. */
#pragma once

#include "common/error.h"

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

/* `folders` ends in NULL. Stops, with a warning, after 100,000 entries. */
void folder_index_fill(struct folder_index *index, char *const *folders, struct warnings *warnings);
void folder_index_deinit(struct folder_index *index);

/* A key is a content hash, or this of a base name or of a build-id in hexadecimal. */
uint64_t folder_index_key(const char *text);

static inline const struct indexed_file *folder_index_at(const struct folder_index *index,
                                                         uint32_t number)
{
    return number ? &index->files.items[number - 1] : NULL;
}

#define FOLDER_INDEX_EACH(file, index, key)                                                        \
    for (const struct indexed_file *file =                                                         \
             folder_index_at(index, map_get(&(index)->newest_by_key, key));                        \
         file; file = folder_index_at(index, file->next))
