#include "common/text/name_array.h"

#include "common/text/text.h"

void name_array_free(name_array *names)
{
    ARRAY_EACH (name, names)
        free(*name);
    ARRAY_FREE(names);
}

bool name_array_has(const name_array *names, const char *name)
{
    ARRAY_EACH (other, names)
        if (text_equal(*other, name))
            return true;
    return false;
}

void name_array_add_once(name_array *names, const char *name)
{
    if (!name_array_has(names, name))
        ARRAY_PUSH(names, text_copy(name));
}

char *name_array_join(const name_array *names, const char *separator)
{
    char *text = text_copy("");
    ARRAY_EACH (name, names)
        text_append(&text, separator, "%s", *name);
    return text;
}

name_array names_split(const char *text, const char *separators)
{
    name_array names = {};
    while (text && *text) {
        size_t size = 0;
        for (bool inside = false; text[size] && (inside || !strchr(separators, text[size])); size++)
            inside ^= text[size] == '/';
        AUTO_FREE char *name = memory_checked(strndup(text, size));
        if (*text_trim(name))
            ARRAY_PUSH(&names, text_copy(text_trim(name)));
        text += size + (text[size] != 0);
    }
    return names;
}

bool words_contain(const char *words, const char *word)
{
    for (size_t size; words && *words; words += size + (words[size] != 0)) {
        size = strcspn(words, " ");
        if (strncasecmp(words, word, size) == 0 && !word[size])
            return true;
    }
    return false;
}
