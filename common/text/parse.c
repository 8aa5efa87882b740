#include "common/text/parse.h"

#include "common/text/name_array.h"
#include "common/text/text.h"

#include <inttypes.h>

struct unit {
    const char *suffix;
    double scale;
};

/* strtod alone would take signs, "nan" and hexadecimal. */
static bool read_scaled(const char *text, const struct unit *units, double highest, double *value)
{
    text += strspn(text, " \t");
    char *end;
    double number = strtod(text, &end);
    if (end == text || *text == '-' || strspn(text, "0123456789.eE+-") < (size_t)(end - text))
        return false;
    end += strspn(end, " ");
    size_t size = strcspn(end, " \t\r\n");
    if (end[size + strspn(end + size, " \t\r\n")])
        return false;
    for (; units->suffix; units++) {
        if (strlen(units->suffix) == size && strncasecmp(end, units->suffix, size) == 0) {
            *value = number * units->scale;
            return *value <= highest;
        }
    }
    return false;
}

struct error *parse_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest,
                            uint64_t *value)
{
    static const struct unit units[] = {{"", 1}, {"k", 1e3}, {}};
    double number;
    if (!read_scaled(text, units, 0x1p53, &number) || number != (double)(uint64_t)number ||
        (uint64_t)number < lowest || (uint64_t)number > highest)
        return error_new(ERROR_USAGE,
                         "%s: '%s' is not valid; give a whole number from %" PRIu64 " to %" PRIu64,
                         option, text, lowest, highest);
    *value = (uint64_t)number;
    return nullptr;
}

struct error *parse_number(const char *option, const char *text, double highest, double *value)
{
    static const struct unit units[] = {{"", 1}, {"%", 1}, {}};
    if (!read_scaled(text, units, highest, value))
        return error_new(ERROR_USAGE, "%s: '%s' is not valid; give a number from 0 to %g", option,
                         text, highest);
    return nullptr;
}

struct error *parse_duration(const char *option, const char *text, uint64_t *ns)
{
    static const struct unit units[] = {{"", 1e9},     {"ns", 1},   {"us", 1e3},   {"ms", 1e6},
                                        {"s", 1e9},    {"m", 60e9}, {"min", 60e9}, {"h", 3600e9},
                                        {"d", 864e11}, {}};
    double number;
    if (!read_scaled(text, units, 0x1p62, &number))
        return error_new(ERROR_USAGE, "%s: '%s' is not a time; write it like 1.5, 200ms, 10m or 2h",
                         option, text);
    *ns = (uint64_t)(number + 0.5);
    return nullptr;
}

struct error *parse_size(const char *option, const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},  {"kib", 0x1p10},
        {"m", 0x1p20},   {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30},   {"gb", 0x1p30},
        {"gib", 0x1p30}, {"t", 0x1p40},  {"tb", 0x1p40},  {"tib", 0x1p40}, {}};
    double number;
    if (!read_scaled(text, units, 0x1p62, &number))
        return error_new(ERROR_USAGE, "%s: '%s' is not a size; write it like 500K, 100M or 2G",
                         option, text);
    *bytes = (uint64_t)number;
    return nullptr;
}

struct error *parse_choice(const char *option, const char *text, const char *const *choices,
                           int *index)
{
    int begun = 0;
    for (int i = 0; choices[i] && *text; i++) {
        if (strncasecmp(choices[i], text, strlen(text)) != 0)
            continue;
        *index = i;
        if (!choices[i][strlen(text)])
            return nullptr;
        begun++;
    }
    if (begun == 1)
        return nullptr;
    struct error *error = error_new(ERROR_USAGE, "%s: '%s' is %s; choose from", option, text,
                                    begun ? "ambiguous" : "not valid");
    for (int i = 0; choices[i]; i++)
        text_append(&error->message, i ? ", " : " ", "%s", choices[i]);
    return error;
}

struct error *parse_choices(const char *option, const char *text, const char *const *choices,
                            unsigned *chosen)
{
    AUTO(name_array_free) name_array words = names_split(text, ":,");
    if (!words.count)
        ARRAY_PUSH(&words, text_copy("")); /* to be refused */
    *chosen = 0;
    ARRAY_EACH (word, &words) {
        int index = 0;
        TRY(parse_choice(option, *word, choices, &index));
        *chosen |= text_equal(choices[index], "all") ? ~0U : 1U << index;
    }
    return nullptr;
}
