#include "analyze/compare/gather/stable_names.h"

#include "common/text/text.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

/* The length of one suffix such as ".isra.0" at `text`; 0 if there is none. */
static size_t suffix_length(const char *text)
{
    static const struct {
        const char *word;
        bool needs_number; /* else it could be the name of a Go function */
    } suffixes[] = {
        {".isra", true},  {".constprop", true},   {".part", true},        {".lto_priv", true},
        {".llvm", true},  {".__uniq", true},      {".specialized", true}, {".clone", true},
        {".cold", false}, {".localalias", false}, {".argprom", false},    {".argelim", false},
        {".warm", false}, {".__part", true},
    };
    for (size_t i = 0; i < LENGTH_OF(suffixes); i++) {
        if (!text_starts_with(text, suffixes[i].word))
            continue;
        size_t length = strlen(suffixes[i].word);
        size_t digits = text[length] == '.' ? strspn(text + length + 1, DIGITS) : 0;
        length += digits ? digits + 1 : 0;
        if ((digits || !suffixes[i].needs_number) && strchr(".]", text[length]))
            return length;
    }
    return 0;
}

/* The demangler writes each suffix as " [clone .isra.0]". */
static size_t clone_length(const char *text)
{
    static const char opening[] = " [clone ";
    if (!text_starts_with(text, opening))
        return 0;
    size_t length = strlen(opening) + suffix_length(text + strlen(opening));
    return text[length] == ']' ? length + 1 : 0;
}

static size_t rust_hash_length(const char *text)
{
    return text_starts_with(text, "::h") && strspn(text + 3, HEX_DIGITS) == 16 ? 19 : 0;
}

static size_t version_length(const char *text)
{
    if (*text != '@')
        return 0;
    size_t signs = text[1] == '@' ? 2 : 1;
    return isupper((uint8_t)text[signs]) ? signs + strcspn(text + signs, "@ ") : 0;
}

static size_t unstable_in_function(const char *text, [[maybe_unused]] char before)
{
    switch (*text) {
    case '.':
        return suffix_length(text);
    case ' ':
        return clone_length(text);
    case ':':
        return rust_hash_length(text);
    default:
        return version_length(text);
    }
}

/* "-1.2", ".so.6", "-cpython-311" and "python3.11" hold versions; "libx264" and "b2" do not. */
static size_t unstable_in_module(const char *text, char before)
{
    if (strchr("-.", *text)) {
        size_t hash = strspn(text + 1, HEX_DIGITS), digits = strspn(text + 1, DIGITS);
        if (hash >= 8 && strchr("-.", text[1 + hash]))
            return 1 + hash;
        return digits && strchr("-.", text[1 + digits]) ? 1 + digits : 0;
    }
    size_t digits = isalpha((uint8_t)before) ? strspn(text, DIGITS) : 0;
    return digits && text[digits] == '.' && isdigit((uint8_t)text[digits + 1]) ? digits : 0;
}

/* The first character always stays. */
static char *without(const char *name, size_t (*unstable_length)(const char *text, char before))
{
    char *stable = text_copy(name), *end = stable;
    for (const char *at = name; *at;) {
        size_t length = at > name ? unstable_length(at, at[-1]) : 0;
        if (length)
            at += length;
        else
            *end++ = *at++;
    }
    *end = '\0';
    return stable;
}

char *stable_function_name(const char *name)
{
    return without(name, unstable_in_function);
}

char *stable_module_name(const char *name)
{
    return without(name, unstable_in_module);
}

static char *with_numbers_pooled(const char *name, bool also_within_words)
{
    char *stable = text_copy(name), *end = stable;
    for (const char *at = name; *at;) {
        size_t length =
            text_starts_with(at, "0x") ? 2 + strspn(at + 2, HEX_DIGITS) : strspn(at, DIGITS);
        if (!also_within_words && at > name && (isalnum((uint8_t)at[-1]) || at[-1] == '_'))
            length = 0;
        *end++ = (char)(length ? '#' : *at);
        at += length ? length : 1;
    }
    *end = '\0';
    return stable;
}

char *stable_thread_name(const char *name)
{
    return with_numbers_pooled(name, true);
}

char *stable_object_name(const char *name)
{
    return with_numbers_pooled(name, false);
}
