/*
 * The one error convention: a call that can fail returns a `struct error *`, nullptr on success,
 * and the caller owns it. A message is one line: the object, the cause and, after "; ", the cure.
 * Only the command layer prints.
 */
#pragma once

#include "common/containers/string_pool.h"

#include <errno.h>

enum error_kind {
    ERROR_SYSTEM, /* see os_error */
    ERROR_USAGE,
    ERROR_MISSING,
    ERROR_CORRUPT,
    ERROR_TRUNCATED,
    ERROR_UNSUPPORTED,
    ERROR_LIMIT,
};

struct error {
    enum error_kind kind;
    int os_error;
    char *message;
};

#define ERROR_MAKER [[nodiscard, gnu::returns_nonnull]]
ERROR_MAKER PRINTF_LIKE(2) struct error *error_new(enum error_kind kind, const char *format, ...);
/* "TEXT: strerror", with the usual cure for causes that have one, such as a full disk. */
ERROR_MAKER PRINTF_LIKE(2) struct error *error_os(int os_error, const char *format, ...);
/* Puts "TEXT: " before the message. Passes nullptr through. */
[[nodiscard]] PRINTF_LIKE(2) struct error *error_context(struct error *error, const char *format,
                                                         ...);
/* Keeps the first of two outcomes that is an error. */
[[nodiscard]] struct error *error_first(struct error *first, struct error *second);
void error_free(struct error *error);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *failure_ = (call);                                                           \
        if (failure_)                                                                              \
            return failure_;                                                                       \
    } while (0)

/* What went wrong without stopping the work. A message is kept once. A zeroed list is ready. */
struct warnings {
    struct string_pool messages;
    uint32_t printed;
};

PRINTF_LIKE(2) void warnings_add(struct warnings *warnings, const char *format, ...);
/* Consumes the error, if there is one, and says whether there was. */
bool warnings_take(struct warnings *warnings, struct error *error);
void warnings_deinit(struct warnings *warnings);

/* For the command layer: one line on standard error, after the program's name. */
PRINTF_LIKE(1) void print_message(const char *format, ...);
/* Prints those that are new since the last call. */
void print_warnings(struct warnings *warnings);
