#include "common/text/name_list.h"

#include "common/text/text.h"

#include <fnmatch.h>

bool name_list_matches(const char *list, const char *separators,
                       bool (*matches)(const char *wanted, const char *name), const char *name)
{
    AUTO_FREE char *copy = text_copy(list);
    for (char *rest = copy, *item; (item = strsep(&rest, separators));) {
        item = text_trim(item);
        if (*item && matches(item, name))
            return true;
    }
    return *list && matches(list, name);
}

bool name_matches(const char *wanted, const char *name)
{
    return text_equal(wanted, name) || fnmatch(wanted, name, 0) == 0;
}

bool name_matches_module(const char *wanted, const char *path)
{
    if (text_ends_with(wanted, "/"))
        return text_starts_with(path, wanted);
    if (*wanted == '/')
        return name_matches(wanted, path);
    const char *name = basename(path);
    AUTO_FREE char *bracketed = text_format("[%s]", wanted), *tail = text_format("/%s", wanted);
    return text_equal(name, bracketed) || text_ends_with(path, tail) ||
           (text_starts_with(name, wanted) && name[strlen(wanted)] == '.') ||
           text_equal(wanted, name) || (*wanted != '[' && name_matches(wanted, name));
}
