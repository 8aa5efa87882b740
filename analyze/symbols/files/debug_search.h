/* Finds the files of one build of a module. A file of another build is never given. */
#pragma once

#include "analyze/symbols/files/debuginfod.h"
#include "analyze/symbols/symbolizer.h"
#include "common/elf/elf_file.h"
#include "common/files/paths.h"

enum file_role {
    FILE_WITH_CODE,
    FILE_WITH_SYMTAB,
    FILE_WITH_DWARF,
    FILE_ROLES,
};

struct found_file {
    struct elf_file *elf;
    char *path;
    bool is_from_server;
};

struct module_files {
    char *path;     /* where it was recorded */
    char *build_id; /* "" where there is none */
    uint64_t content_hash;

    const struct found_file *of[FILE_ROLES];
    char *other_build; /* the path of a namesake that was refused, or nullptr */
    char *unchecked;   /* that of a debug file that nothing ties to the binary, or nullptr */
    char *unreadable;  /* why a file at a likely place could not be used, or nullptr */
    ARRAY(struct found_file *) opened;
    unsigned steps_taken;
    bool was_requested[REQUEST_SOURCE];
};

/* With neither a build-id nor a hash, a namesake in --module-search-path is taken on trust. */
void module_files_init(struct module_files *files, const char *path, const char *build_id,
                       uint64_t content_hash);
void module_files_deinit(struct module_files *files);

static inline bool module_files_are_checked(const struct module_files *files)
{
    return *files->build_id || files->content_hash;
}

struct debug_search;

struct debug_search *debug_search_create(const struct symbol_options *options,
                                         struct warnings *warnings);
void debug_search_destroy(struct debug_search *search);

/* nullptr if there is none. Each place is tried once, the cheapest first, and only as needed. */
const struct found_file *debug_search_find(struct debug_search *search, struct module_files *files,
                                           enum file_role role);
/* nullptr with --offline, or where none is set. */
struct symbol_servers *debug_search_servers(const struct debug_search *search);

/* Where a file that was made at `path` may be: there, beside the module, or in the search path. */
name_array debug_search_companions(struct debug_search *search, const struct module_files *files,
                                   const char *path);
