#include "common/text/text.h"

#include "common/containers/array.h"

char *text_copy(const char *text)
{
    return memory_checked(strdup(text));
}

char *text_format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *text_format(const char *format, ...)
{
    return TEXT_OF_ARGUMENTS(format);
}

void text_append(char **text, const char *separator, const char *format, ...)
{
    AUTO_FREE char *before = *text;
    AUTO_FREE char *added = TEXT_OF_ARGUMENTS(format);
    *text = before && *before ? text_format("%s%s%s", before, separator, added) : TAKE(added);
}

char *text_trim(char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    for (char *end = strchr(text, '\0'); end > text && strchr(blanks, end[-1]);)
        *--end = '\0';
    return text;
}

char *text_lower(char *text)
{
    for (char *at = text; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    return text;
}

/* Controls, line separators, and the marks that reorder text. */
static bool steers_display(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The size of the printable character at `text`, or 0. mbrtowc would depend on the locale. */
static size_t printable_size(const uint8_t *text)
{
    static const uint32_t lowest_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return !steers_display(text[0]);
    if (text[0] < 0xc0 || text[0] > 0xf4)
        return 0;
    size_t size = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool valid = code >= lowest_of_size[size] && code <= 0x10ffff && (code >> 11) != 0x1b;
    return valid && !steers_display(code) ? size : 0;
}

size_t text_plain_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

char *text_printable(const char *text)
{
    ARRAY(char) printable = {};
    size_t plain = text_plain_length(text);
    ARRAY_RESERVE(&printable, plain + 1);
    ARRAY_APPEND(&printable, text, plain);
    text += plain;
    while (*text) {
        size_t size = printable_size((const uint8_t *)text);
        char escape[5];
        if (size)
            ARRAY_APPEND(&printable, text, size);
        else
            ARRAY_APPEND(&printable, escape, sprintf(escape, "\\x%02x", (uint8_t)*text));
        text += MAX(size, 1);
    }
    ARRAY_PUSH(&printable, '\0');
    return printable.items;
}

char *text_hex(const void *bytes, size_t size)
{
    char *hex = NEW_N(char, 2 * size + 1);
    for (size_t i = 0; i < size; i++)
        sprintf(hex + 2 * i, "%02x", ((const uint8_t *)bytes)[i]);
    return hex;
}

char *text_shell_word(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:=@";
    bool needs_quotes = !*text || text[strspn(text, plain)];
    ARRAY(char) word = {};
    ARRAY_APPEND(&word, "'", needs_quotes);
    for (; *text; text++)
        ARRAY_APPEND(&word, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    ARRAY_APPEND(&word, "'", needs_quotes);
    ARRAY_PUSH(&word, '\0');
    return word.items;
}
