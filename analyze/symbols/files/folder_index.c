#include "analyze/symbols/files/folder_index.h"

#include "common/elf/elf_file.h"
#include "common/text/text.h"

#include <fts.h>

enum {
    MAX_ENTRIES = 100000
};

uint64_t folder_index_key(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static void add_key(struct folder_index *index, const char *path, uint64_t key)
{
    uint32_t *newest = map_entry(&index->newest_by_key, key);
    ARRAY_PUSH(&index->files,
               {string_pool_text(&index->paths, string_pool_add(&index->paths, path)), *newest});
    *newest = index->files.count;
}

static void add_file(struct folder_index *index, const char *path)
{
    struct elf_file *file;
    error_free(elf_file_open(path, &file));
    if (!file)
        return;
    AUTO_FREE char *build_id = text_hex(file->build_id.bytes, file->build_id.size);
    add_key(index, path, folder_index_key(basename(path)));
    if (*build_id || file->header.e_type != ET_REL)
        add_key(index, path, *build_id ? folder_index_key(build_id) : elf_file_content_hash(file));
    elf_file_close(file);
}

/* Links to files count, but links to folders are not followed. */
void folder_index_fill(struct folder_index *index, const name_array *folders,
                       struct warnings *warnings)
{
    AUTO_ARRAY name_array roots = {};
    ARRAY_APPEND(&roots, folders->items, folders->count);
    ARRAY_PUSH(&roots, nullptr);
    FTS *walk = folders->count
                    ? fts_open(roots.items, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, nullptr)
                    : nullptr;
    size_t entries = 0;
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (++entries > MAX_ENTRIES) {
            warnings_add(warnings,
                         "--module-search-path holds over %d files, and the rest were not "
                         "searched; name smaller folders",
                         MAX_ENTRIES);
            break;
        }
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            add_file(index, entry->fts_path);
        else if (entry->fts_info == FTS_D && entry->fts_level &&
                 text_equal(entry->fts_name, ".git"))
            fts_set(walk, entry, FTS_SKIP);
    }
    if (walk)
        fts_close(walk);
}

void folder_index_deinit(struct folder_index *index)
{
    string_pool_deinit(&index->paths);
    free(index->files.items);
    map_deinit(&index->newest_by_key);
}

void folder_index_add_paths(const struct folder_index *index, uint64_t key, name_array *paths)
{
    for (uint32_t number = map_get(&index->newest_by_key, key); number;
         number = index->files.items[number - 1].next)
        ARRAY_PUSH(paths, text_copy(index->files.items[number - 1].path));
}
