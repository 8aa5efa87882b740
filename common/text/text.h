/* String helpers. A `char *` result belongs to the caller. */
#pragma once

#include "common/memory.h"

#include <stdarg.h>
#include <string.h>

[[gnu::returns_nonnull]] char *text_copy(const char *text);
[[gnu::returns_nonnull]] PRINTF_LIKE(1) char *text_format(const char *format, ...);
[[gnu::returns_nonnull, gnu::format(printf, 1, 0)]] char *text_format_list(const char *format,
                                                                           va_list arguments);

/* In a variadic function: the text that `format` and the arguments after it make. */
#define TEXT_OF_ARGUMENTS(format)                                                                  \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = text_format_list(format, arguments_);                                        \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

/* Lengthens `*text`, which may be nullptr. The separator goes in unless that is still empty. */
PRINTF_LIKE(3) void text_append(char **text, const char *separator, const char *format, ...);
/* In place. Gives the part without the white space around it. */
char *text_trim(char *text);
/* In place, and ASCII only. Gives the text back. */
char *text_lower(char *text);

/* Of the printable ASCII at its start. */
size_t text_plain_length(const char *text);
/* Valid UTF-8 that cannot steer a terminal: controls and stray bytes become \xNN. */
[[gnu::returns_nonnull]] char *text_printable(const char *text);
[[gnu::returns_nonnull]] char *text_hex(const void *bytes, size_t size);

/* Quoted for a shell, if it needs that. */
[[gnu::returns_nonnull]] char *text_shell_word(const char *text);

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && text_equal(text + size - suffix_size, suffix);
}
