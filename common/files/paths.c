#include "common/files/paths.h"

#include "common/text/text.h"

char *path_from_option(const char *text)
{
    const char *home = getenv("HOME");
    bool is_at_home = home && text[0] == '~' && (!text[1] || text[1] == '/');
    return is_at_home ? text_format("%s%s", home, text + 1) : text_copy(text);
}

static bool add_if_present(name_array *paths, const char *text)
{
    AUTO_FREE char *path = path_from_option(text);
    if (access(path, F_OK) != 0)
        return false;
    ARRAY_PUSH(paths, TAKE(path));
    return true;
}

void paths_add_from_option(name_array *paths, const char *list, const char *separators)
{
    if (add_if_present(paths, list))
        return;
    AUTO_FREE char *copy = text_copy(list);
    for (char *rest = copy, *word; (word = strsep(&rest, separators));)
        if (!add_if_present(paths, word) && *text_trim(word))
            ARRAY_PUSH(paths, path_from_option(text_trim(word)));
}

char *path_beside(const char *path, const char *name)
{
    if (*name == '/')
        return text_copy(name);
    AUTO_FREE char *real = realpath(path, nullptr);
    const char *file = real ? real : path;
    return text_format("%.*s%s", (int)(basename(file) - file), file, name);
}
