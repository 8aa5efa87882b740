#include "analyze/compare/gather/trace_list.h"

#include "common/files/paths.h"
#include "common/text/text.h"

#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>

static void add_path(struct trace_list *list, const char *path)
{
    uint32_t text = string_pool_add(&list->texts, path);
    ARRAY_PUSH(&list->paths, string_pool_text(&list->texts, text));
}

static int is_trace_name(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcasecmp(dot, ".clt") == 0;
}

static struct error *add_folder(struct trace_list *list, const char *folder)
{
    AUTO_FREE struct dirent **entries = nullptr;
    int count = scandir(folder, &entries, is_trace_name, versionsort);
    if (count < 0)
        return error_os(errno, "cannot list %s", folder);
    const char *slash = text_ends_with(folder, "/") ? "" : "/";
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = text_format("%s%s%s", folder, slash, entries[i]->d_name);
        add_path(list, path);
        free(entries[i]);
    }
    if (!count)
        return error_new(ERROR_MISSING,
                         "the folder %s holds no *.clt; record into it, or name the traces",
                         folder);
    return nullptr;
}

/* The reader says what is wrong with a path that is no trace. */
static struct error *add_file_or_folder(struct trace_list *list, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_folder(list, path);
    add_path(list, path);
    return nullptr;
}

static struct error *add_pattern(struct trace_list *list, const char *pattern)
{
    AUTO(globfree) glob_t found = {};
    if (access(pattern, F_OK) == 0 || glob(pattern, 0, nullptr, &found))
        return add_file_or_folder(list, pattern);
    for (size_t i = 0; i < found.gl_pathc; i++)
        TRY(add_file_or_folder(list, found.gl_pathv[i]));
    return nullptr;
}

struct error *trace_list_add(struct trace_list *list, const char *word)
{
    AUTO(name_array_free) name_array patterns = {};
    paths_add_from_option(&patterns, word, ",");
    if (!patterns.count)
        return error_new(ERROR_USAGE, "'%s' names no trace; give a trace or a folder", word);
    ARRAY_EACH (pattern, &patterns)
        TRY(add_pattern(list, *pattern));
    return nullptr;
}

void trace_list_deinit(struct trace_list *list)
{
    ARRAY_FREE(&list->paths);
    string_pool_deinit(&list->texts);
}
