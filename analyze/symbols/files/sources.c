#include "analyze/symbols/files/sources.h"

#include "common/text/text.h"
#include "format/streams/packed.h"

#include <fcntl.h>
#include <lzma.h>
#include <md5.h>
#include <sys/stat.h>

enum {
    MAX_SOURCE_BYTES = 64 * MIB,
    MAX_LINE_BYTES = 1024,
    TAB_STOP = 8,
};

struct source {
    struct source_text text;
    bool was_sought, was_found;
    bool is_in_debug_file;
    const uint8_t *md5;
    uint64_t packed_hash;
    u32_array packed_pieces; /* strings */
};

struct sources {
    const struct trace_tables *tables;
    const struct symbol_options *options;
    struct debug_search *search;
    struct warnings *warnings;
    ARRAY(struct source *) all;
    struct map by_module_and_file;
};

char *source_line(const struct source_text *text, uint32_t line)
{
    if (!line || line > source_line_count(text))
        return nullptr;
    ARRAY(char) shown = {};
    const uint8_t *end = text->bytes.items + text->bytes.count;
    for (const uint8_t *at = text->bytes.items + text->line_starts.items[line - 1];
         at < end && *at != '\n' && shown.count < MAX_LINE_BYTES; at++) {
        do
            ARRAY_PUSH(&shown, *at == '\t' ? ' ' : (char)*at);
        while (*at == '\t' && shown.count % TAB_STOP);
    }
    while (shown.count && (ARRAY_LAST(&shown) == '\r' || ARRAY_LAST(&shown) == ' '))
        shown.count--;
    ARRAY_PUSH(&shown, '\0');
    return shown.items;
}

/* Cuts "OLD=NEW" in two and gives NEW, or nullptr. Caliper's users write a comma. */
static char *split_rule(char *rule)
{
    char *separator = strchr(rule, '=') ? strchr(rule, '=') : strchr(rule, ',');
    if (!separator)
        return nullptr;
    *separator = '\0';
    for (char *end = separator; end > rule && end[-1] == '/';)
        *--end = '\0';
    return separator + 1;
}

struct error *source_path_map_check(const char *map)
{
    AUTO_FREE char *rules = text_copy(map);
    for (char *rest = rules, *rule; (rule = strtok_r(rest, ":", &rest));)
        if (!split_rule(rule))
            return error_new(ERROR_USAGE,
                             "--source-path-map: '%s' is not a pair of folders; write OLD=NEW, and "
                             "join pairs with colons",
                             rule);
    return nullptr;
}

/* The path by each rule that fits it, in order. An empty OLD fits every path. */
static name_array mapped_paths(const struct symbol_options *options, const char *path)
{
    name_array paths = {};
    for (const char *const *map = options->source_path_maps; *map; map++) {
        AUTO_FREE char *rules = text_copy(*map);
        for (char *rest = rules, *old; (old = strtok_r(rest, ":", &rest));) {
            const char *new = split_rule(old);
            size_t size = strlen(old);
            if (!new || !text_starts_with(path, old) || (size && path[size] && path[size] != '/'))
                continue;
            AUTO_FREE char *folder = path_from_option(*new ? new : ".");
            ARRAY_PUSH(&paths,
                       text_format("%s%s%s", folder, size || *path == '/' ? "" : "/", path + size));
        }
    }
    return paths;
}

struct sources *sources_create(const struct trace_tables *tables,
                               const struct symbol_options *options, struct debug_search *search,
                               struct warnings *warnings)
{
    struct sources *sources = NEW(struct sources);
    *sources = (struct sources){tables, options, search, warnings};
    return sources;
}

void sources_destroy(struct sources *sources)
{
    if (!sources)
        return;
    ARRAY_EACH (source, &sources->all) {
        free((*source)->text.bytes.items);
        free((*source)->text.line_starts.items);
        free((*source)->packed_pieces.items);
        free(*source);
    }
    free(sources->all.items);
    map_deinit(&sources->by_module_and_file);
    free(sources);
}

static struct source *source_of(struct sources *sources, uint32_t module, uint32_t file)
{
    return *MAP_ITEM(&sources->by_module_and_file, map_pair(module, file), &sources->all,
                     NEW(struct source));
}

void sources_take_batch(struct sources *sources, const struct trace_batch *batch)
{
    const uint64_t *const *columns = batch->columns;
    for (size_t row = 0; row < batch->rows; row++) {
        struct source *source = source_of(sources, columns[PACKED_SOURCE_MODULE][row],
                                          columns[PACKED_SOURCE_FILE][row]);
        uint64_t hash = columns[PACKED_SOURCE_HASH][row], piece = columns[PACKED_SOURCE_PIECE][row];
        uint32_t text = columns[PACKED_SOURCE_TEXT][row];
        if (TAKE_LEAVING(source->packed_hash, hash) != hash)
            source->packed_pieces.count = 0;
        if (!text || piece >= MAX_SOURCE_BYTES / TRACE_MAX_STRING_BYTES)
            continue;
        ARRAY_EXTEND(&source->packed_pieces, piece + 1);
        source->packed_pieces.items[piece] = text;
    }
}

void sources_note(struct sources *sources, uint32_t module, uint32_t file, const uint8_t *md5)
{
    struct source *source = source_of(sources, module, file);
    source->is_in_debug_file = true;
    source->md5 = md5 ? md5 : source->md5;
}

static bool read_text(const char *path, byte_array *bytes, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode) || !status->st_size ||
        status->st_size > MAX_SOURCE_BYTES)
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bytes->count = status->st_size;
    ARRAY_RESERVE(bytes, bytes->count);
    return fd >= 0 && read(fd, bytes->items, bytes->count) == status->st_size;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool is_newer_than_build(const struct stat *source, const struct module_files *files)
{
    struct stat built;
    ARRAY_EACH (file, &files->opened)
        if (stat((*file)->path, &built) == 0 && is_later(source->st_mtim, built.st_mtim))
            return true;
    return false;
}

static bool has_checksum(const struct source *source)
{
    const byte_array *bytes = &source->text.bytes;
    if (!source->md5)
        return lzma_crc64(bytes->items, bytes->count, 0) == source->packed_hash;
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, bytes->items, bytes->count);
    MD5Final(digest, &context);
    return memcmp(digest, source->md5, sizeof digest) == 0;
}

/*
 * A path that only the trace gives is read if the text has the packed hash, or lies in a folder
 * that the user mapped: else a trace could put any of its reader's files into a report. GCC writes
 * no checksums, so there the time decides; a mapped file is a copy, whose time proves nothing.
 */
static bool try_file(struct sources *sources, struct source *source, const char *path,
                     bool is_mapped, const struct module_files *files)
{
    struct stat status;
    bool can_check = source->md5 || source->packed_hash;
    bool is_named = source->is_in_debug_file || (is_mapped && !strstr(path, "/../"));
    if (!(can_check || is_named) || !read_text(path, &source->text.bytes, &status))
        return false;
    const char *module = basename(files->path);
    if (can_check ? has_checksum(source) : !is_newer_than_build(&status, files))
        return true;
    if (!can_check && is_mapped) {
        warnings_add(sources->warnings,
                     "%s is newer than %s, which has no checksum of it; if it has changed, its "
                     "lines are out of step",
                     path, module);
        return true;
    }
    warnings_add(sources->warnings,
                 "%s has changed since %s was built, so its text is left out; give the folder of "
                 "the right version with --source-path-map OLD=NEW",
                 path, module);
    return false;
}

static bool find_text(struct sources *sources, struct source *source, const char *path,
                      const struct module_files *files)
{
    const struct string_pool *strings = &sources->tables->strings;
    ARRAY_EACH (piece, &source->packed_pieces)
        ARRAY_APPEND(&source->text.bytes, string_pool_text(strings, *piece),
                     string_pool_size(strings, *piece));
    if (source->text.bytes.count)
        return true;
    AUTO(name_array_free) name_array mapped = mapped_paths(sources->options, path);
    ARRAY_EACH (other, &mapped)
        if (try_file(sources, source, *other, true, files))
            return true;
    const struct found_file *dwarf = files->of[FILE_WITH_DWARF];
    bool is_served = dwarf && dwarf->is_from_server && *path == '/';
    AUTO_FREE char *fetched =
        symbol_servers_fetch(is_served ? debug_search_servers(sources->search) : nullptr,
                             REQUEST_SOURCE, files->build_id, path);
    return (fetched && read_text(fetched, &source->text.bytes, &(struct stat){})) ||
           try_file(sources, source, path, false, files);
}

const struct source_text *sources_read(struct sources *sources, uint32_t module, uint32_t file,
                                       const struct module_files *files)
{
    struct source *source = source_of(sources, module, file);
    struct source_text *text = &source->text;
    if (!TAKE_LEAVING(source->was_sought, true)) {
        source->was_found = find_text(sources, source, trace_string(sources->tables, file), files);
        for (size_t at = 0; source->was_found && at < text->bytes.count;) {
            ARRAY_PUSH(&text->line_starts, at);
            const uint8_t *end = memchr(text->bytes.items + at, '\n', text->bytes.count - at);
            at = end ? (size_t)(end + 1 - text->bytes.items) : text->bytes.count;
        }
    }
    return source->was_found ? text : nullptr;
}
