#include "analyze/symbols/files/debug_search.h"

#include "analyze/symbols/dwarf/sections.h"
#include "analyze/symbols/files/folder_index.h"
#include "common/text/text.h"

#include <glob.h>
#include <libdeflate.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

struct debug_search {
    struct warnings *warnings;
    name_array folders;
    struct folder_index index;
    bool is_indexed;
    struct symbol_servers *servers;
};

static void add_folders(struct debug_search *search, const char *list)
{
    AUTO(name_array_free) name_array folders = {};
    paths_add_from_option(&folders, list, ":");
    ARRAY_EACH (folder, &folders)
        if (access(*folder, R_OK) == 0)
            name_array_add_once(&search->folders, *folder);
        else
            warnings_take(search->warnings,
                          error_os(errno, "--module-search-path: cannot read %s", *folder));
}

struct debug_search *debug_search_create(const struct symbol_options *options,
                                         struct warnings *warnings)
{
    struct debug_search *search = NEW(struct debug_search);
    search->warnings = warnings;
    search->servers = options->offline ? nullptr : symbol_servers_create(warnings);
    for (const char *const *use = options->module_search_paths; *use; use++)
        add_folders(search, *use);
    return search;
}

void debug_search_destroy(struct debug_search *search)
{
    if (!search)
        return;
    name_array_free(&search->folders);
    folder_index_deinit(&search->index);
    symbol_servers_destroy(search->servers);
    free(search);
}

struct symbol_servers *debug_search_servers(const struct debug_search *search)
{
    return search->servers;
}

static const struct folder_index *index_of(struct debug_search *search)
{
    if (!TAKE_LEAVING(search->is_indexed, true))
        folder_index_fill(&search->index, &search->folders, search->warnings);
    return &search->index;
}

void module_files_init(struct module_files *files, const char *path, const char *build_id,
                       uint64_t content_hash)
{
    *files = (struct module_files){text_copy(path), text_copy(build_id), content_hash};
}

void module_files_deinit(struct module_files *files)
{
    ARRAY_EACH (file, &files->opened) {
        elf_file_close((*file)->elf);
        free((*file)->path);
        free(*file);
    }
    free(files->opened.items);
    free(files->path);
    free(files->build_id);
    free(files->other_build);
    free(files->unchecked);
    free(files->unreadable);
}

/* A build-id becomes part of paths and URLs, and the trace is untrusted. */
static bool has_usable_build_id(const struct module_files *files)
{
    size_t digits = strspn(files->build_id, "0123456789abcdef");
    return digits > 2 && digits <= 2 * BUILD_ID_MAX_BYTES && !files->build_id[digits];
}

static bool has_code(const struct elf_file *file)
{
    GElf_Shdr header;
    return !elf_file_section(file, ".text", &header) || header.sh_type != SHT_NOBITS;
}

static bool has_symtab(const struct elf_file *file)
{
    GElf_Shdr header;
    return elf_file_section(file, ".symtab", &header) && header.sh_type == SHT_SYMTAB;
}

/* .gnu_debuglink holds a name and, in its last four bytes, the CRC of that file. */
static const char *debug_link_of(const struct module_files *files, uint32_t *crc)
{
    const struct found_file *binary = files->of[FILE_WITH_CODE];
    struct cursor link =
        binary ? elf_file_section_bytes(binary->elf, ".gnu_debuglink") : (struct cursor){};
    const char *name = cursor_text(&link);
    cursor_bytes(&link, cursor_left(&link) - sizeof *crc);
    *crc = cursor_u32(&link);
    return link.failed ? nullptr : name;
}

static bool is_same_build(const struct module_files *files, const struct elf_file *file)
{
    AUTO_FREE char *build_id = text_hex(file->build_id.bytes, file->build_id.size);
    if (*files->build_id)
        return text_equal(build_id, files->build_id);
    if (has_code(file))
        return files->content_hash ? elf_file_content_hash(file) == files->content_hash
                                   : !files->of[FILE_WITH_CODE];
    uint32_t crc;
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && debug_link_of(files, &crc) && libdeflate_crc32(0, bytes, size) == crc;
}

struct quest {
    struct debug_search *search;
    struct module_files *files;
    bool is_from_server;
};

static void keep_first(char **kept, const char *text)
{
    if (!*kept)
        *kept = text_copy(text);
}

/* Keeps the file for each role that it is the first to fill. */
static void take_file(const struct quest *quest, struct elf_file *file, const char *path)
{
    struct module_files *files = quest->files;
    if (!is_same_build(files, file)) {
        uint32_t crc;
        bool was_checked = *files->build_id || has_code(file) || debug_link_of(files, &crc);
        keep_first(was_checked ? &files->other_build : &files->unchecked, path);
        elf_file_close(file);
        return;
    }
    struct found_file *found = NEW(struct found_file);
    *found = (struct found_file){file, text_copy(path), quest->is_from_server};
    ARRAY_PUSH(&files->opened, found);
    const bool fills[FILE_ROLES] = {has_code(file), has_symtab(file), dwarf_sections_are_in(file)};
    for (int role = 0; role < FILE_ROLES; role++)
        if (fills[role] && !files->of[role])
            files->of[role] = found;
}

PRINTF_LIKE(2) static void try_path(const struct quest *quest, const char *format, ...)
{
    AUTO_FREE char *path = TEXT_OF_ARGUMENTS(format);
    struct module_files *files = quest->files;
    if (files->of[FILE_WITH_CODE] && files->of[FILE_WITH_SYMTAB] && files->of[FILE_WITH_DWARF])
        return;
    ARRAY_EACH (opened, &files->opened)
        if (text_equal((*opened)->path, path))
            return;
    struct elf_file *file;
    struct error *error = elf_file_open(path, &file);
    if (!error && !elf_nextscn(file->elf, nullptr)) {
        error = error_new(ERROR_CORRUPT, "%s is cut short, or has no sections", path);
        elf_file_close(file);
    }
    if (!error)
        take_file(quest, file, path);
    else if (error->kind != ERROR_SYSTEM || error->os_error == EACCES)
        keep_first(&files->unreadable, error->message);
    error_free(error);
}

static bool is_in_file_system(const struct module_files *files)
{
    return *files->path && *files->path != '[';
}

static void try_in_place(const struct quest *quest)
{
    const struct module_files *files = quest->files;
    if (is_in_file_system(files) && module_files_are_checked(files))
        try_path(quest, "%s", files->path);
    else if (text_equal(files->path, "[vdso]") && *files->build_id) {
        struct elf_file *own = elf_file_own_vdso();
        if (own)
            take_file(quest, own, "this kernel's vDSO");
    }
}

static void try_build_id_tree(const struct quest *quest, const char *folder, const char *ending)
{
    const char *id = quest->files->build_id;
    if (has_usable_build_id(quest->files))
        try_path(quest, "%s/.build-id/%.2s/%s%s", folder, id, id + 2, ending);
}

static void try_usual_names(const struct quest *quest)
{
    const struct module_files *files = quest->files;
    static const char *const endings[] = {"", ".debug"};
    for (size_t i = 0; i < LENGTH_OF(endings); i++) {
        ARRAY_EACH (folder, &quest->search->folders) {
            try_build_id_tree(quest, *folder, endings[i]);
            if (!is_in_file_system(files))
                continue;
            try_path(quest, "%s/%s%s", *folder, basename(files->path), endings[i]);
            try_path(quest, "%s/%s%s", *folder, files->path, endings[i]);
        }
        try_build_id_tree(quest, SYSTEM_FOLDER, endings[i]);
    }
    if (is_in_file_system(files) && module_files_are_checked(files)) {
        try_path(quest, "%s.debug", files->path);
        try_path(quest, SYSTEM_FOLDER "%s.debug", files->path);
    }
    AUTO_FREE char *perf_cache = path_from_option("~/.debug");
    try_build_id_tree(quest, perf_cache, "/elf");
}

static void try_debug_link(const struct quest *quest)
{
    const struct module_files *files = quest->files;
    uint32_t crc;
    const char *name = debug_link_of(files, &crc);
    if (!name)
        return;
    AUTO_FREE char *folder = path_beside(files->of[FILE_WITH_CODE]->path, "");
    try_path(quest, "%s%s", folder, name);
    try_path(quest, "%s.debug/%s", folder, name);
    try_path(quest, SYSTEM_FOLDER "%s%s", folder, name);
}

static void try_kernel_images(const struct quest *quest)
{
    glob_t found;
    if (!text_equal(quest->files->path, "[kernel]") || !*quest->files->build_id ||
        glob("{" SYSTEM_FOLDER "/boot/vmlinux-*," SYSTEM_FOLDER "/lib/modules/*/vmlinux,"
             "/lib/modules/*/build/vmlinux,/boot/vmlinux-*}",
             GLOB_BRACE, nullptr, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        try_path(quest, "%s", found.gl_pathv[i]);
    globfree(&found);
}

static void try_key(const struct quest *quest, uint64_t key)
{
    AUTO(name_array_free) name_array paths = {};
    folder_index_add_paths(index_of(quest->search), key, &paths);
    ARRAY_EACH (path, &paths)
        try_path(quest, "%s", *path);
}

static void try_whole_search_path(const struct quest *quest)
{
    const struct module_files *files = quest->files;
    try_key(quest, *files->build_id      ? folder_index_key(files->build_id)
                   : files->content_hash ? files->content_hash
                                         : folder_index_key(basename(files->path)));
    uint32_t crc;
    const char *link = debug_link_of(files, &crc);
    if (link)
        try_key(quest, folder_index_key(link));
}

static void try_server(const struct quest *quest, enum server_request request)
{
    if (!has_usable_build_id(quest->files))
        return;
    AUTO_FREE char *path =
        symbol_servers_fetch(quest->search->servers, request, quest->files->build_id, nullptr);
    if (path)
        try_path(&(struct quest){quest->search, quest->files, true}, "%s", path);
}

const struct found_file *debug_search_find(struct debug_search *search, struct module_files *files,
                                           enum file_role role)
{
    static void (*const steps[])(const struct quest *) = {
        try_in_place, try_usual_names, try_debug_link, try_kernel_images, try_whole_search_path,
    };
    struct quest quest = {search, files};
    while (!files->of[role] && files->steps_taken < LENGTH_OF(steps))
        steps[files->steps_taken++](&quest);
    enum server_request request = role == FILE_WITH_CODE ? REQUEST_BINARY : REQUEST_DEBUG_FILE;
    if (!files->of[role] && !TAKE_LEAVING(files->was_requested[request], true))
        try_server(&quest, request);
    return files->of[role];
}

name_array debug_search_companions(struct debug_search *search, const struct module_files *files,
                                   const char *path)
{
    name_array paths = {};
    ARRAY_PUSH(&paths, text_copy(path));
    ARRAY_EACH (file, &files->opened)
        ARRAY_PUSH(&paths, path_beside((*file)->path, basename(path)));
    folder_index_add_paths(index_of(search), folder_index_key(basename(path)), &paths);
    return paths;
}
