#include "common/error.h"

#include "common/text/text.h"

struct error *error_new(enum error_kind kind, const char *format, ...)
{
    struct error *error = NEW(struct error);
    error->kind = kind;
    error->message = TEXT_OF_ARGUMENTS(format);
    return error;
}

static const char *usual_cure(int os_error)
{
    switch (os_error) {
    case ENOSPC:
    case EDQUOT:
        return "; free some space, or write elsewhere with -o";
    case EFBIG:
        return "; raise `ulimit -f`";
    case EROFS:
        return "; write elsewhere with -o";
    case EMFILE:
        return "; raise `ulimit -n`";
    case EACCES:
        return "; check its owner and mode, or name another path";
    case ENOENT:
    case ENOTDIR:
        return "; check the path";
    case EISDIR:
        return "; name a file";
    default:
        return "";
    }
}

struct error *error_os(int os_error, const char *format, ...)
{
    AUTO_FREE char *what = TEXT_OF_ARGUMENTS(format);
    struct error *error =
        error_new(ERROR_SYSTEM, "%s: %s%s", what, strerror(os_error), usual_cure(os_error));
    error->os_error = os_error;
    return error;
}

struct error *error_context(struct error *error, const char *format, ...)
{
    if (!error)
        return nullptr;
    AUTO_FREE char *context = TEXT_OF_ARGUMENTS(format);
    AUTO_FREE char *cause = error->message;
    error->message = text_format("%s: %s", context, cause);
    return error;
}

struct error *error_first(struct error *first, struct error *second)
{
    if (!first)
        return second;
    error_free(second);
    return first;
}

void error_free(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    AUTO_FREE char *message = TEXT_OF_ARGUMENTS(format);
    string_pool_add(&warnings->messages, message);
}

bool warnings_take(struct warnings *warnings, struct error *error)
{
    if (!error)
        return false;
    string_pool_add(&warnings->messages, error->message);
    error_free(error);
    return true;
}

void warnings_deinit(struct warnings *warnings)
{
    string_pool_deinit(&warnings->messages);
    warnings->printed = 0;
}

void print_message(const char *format, ...)
{
    AUTO_FREE char *message = TEXT_OF_ARGUMENTS(format);
    AUTO_FREE char *printable = text_printable(message);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, printable);
}

void print_warnings(struct warnings *warnings)
{
    while (warnings->printed + 1 < string_pool_count(&warnings->messages))
        print_message("warning: %s", string_pool_text(&warnings->messages, ++warnings->printed));
}
