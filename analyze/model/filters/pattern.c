/*
 * Names are full of special characters: "[truncated]" as an expression matches nearly everything.
 * The text alone decides which it is, or a trace that lacks the name would be filtered by that.
 */
#include "analyze/model/filters/pattern.h"

#include "common/text/text.h"

#include <ctype.h>

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool is_bar_of_operator(const char *text, const char *bar)
{
    size_t size = strlen("operator"), before = bar - text;
    return before >= size && text_starts_with(bar - size, "operator") &&
           (before == size || !is_in_word(*(bar - size - 1))) && !is_in_word(bar[1]);
}

static bool has_alternatives(const char *text)
{
    for (const char *bar = text; (bar = strchr(bar, '|')); bar += strspn(bar, "|"))
        if (!is_bar_of_operator(text, bar))
            return true;
    return false;
}

static bool has_range(const char *text)
{
    for (const char *open = text; (open = strchr(open, '[')); open++)
        if (isalnum((unsigned char)open[1]) && open[2] == '-')
            return true;
    return false;
}

/* It may still be an invalid one, as "*name*" is. */
static bool is_plainly_an_expression(const char *text)
{
    return strspn(text, "^*+?") || text_ends_with(text, "$") || strchr(text, '\\') ||
           strstr(text, ".*") || has_alternatives(text) || has_range(text);
}

/* What calrep, C++, Rust and Go put in names, and an expression has no use for. */
static bool has_marks_of_a_name(const char *text)
{
    static const char *const marks[] = {
        "()", "[]", "operator|", " [clone ", "[abi:", "[...]", "[go.shape", "<[", "&[", " mut [",
    };
    for (size_t i = 0; i < LENGTH_OF(marks); i++)
        if (strstr(text, marks[i]))
            return true;
    return *text == '[' && strchr(text, ']') == text + strlen(text) - 1;
}

static bool has_paired_brackets(const char *text)
{
    int open = 0;
    for (; *text && open >= 0; text++)
        open += !!strchr("([{", *text) - !!strchr(")]}", *text);
    return !open;
}

struct error *pattern_init(struct pattern *pattern, const char *option, const char *text)
{
    *pattern = (struct pattern){text};
    bool may_be_name = !is_plainly_an_expression(text) && has_paired_brackets(text);
    if (may_be_name && has_marks_of_a_name(text))
        return nullptr;
    int failure = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);
    pattern->is_compiled = !failure;
    if (!failure || may_be_name)
        return nullptr;
    char reason[128];
    regerror(failure, &pattern->compiled, reason, sizeof reason);
    return error_new(ERROR_USAGE,
                     "%s: cannot use '%s' (%s); give a function's name or an extended regular "
                     "expression, as in '^mem(cpy|set)'",
                     option, text, reason);
}

void pattern_deinit(struct pattern *pattern)
{
    if (pattern->is_compiled)
        regfree(&pattern->compiled);
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    return strstr(name, pattern->text) ||
           (pattern->is_compiled && regexec(&pattern->compiled, name, 0, nullptr, 0) == 0);
}
