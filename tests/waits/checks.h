/* What the tests of cstack share. */
#pragma once

#include "tests/support/recorded.h"

static inline json_t *rows_of(json_t *report, const char *table)
{
    json_t *rows = json_object_get(json_object_get(report, "tables"), table);
    cr_assert(json_is_array(rows), "there is no table %s", table);
    return rows;
}

static inline const char *text_at(json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    return text ? text : "";
}

static inline bool path_has(json_t *row, const char *function)
{
    json_t *path = json_object_get(row, "path");
    for (size_t i = 0; i < json_array_size(path); i++)
        if (strcmp(json_string_value(json_array_get(path, i)), function) == 0)
            return true;
    return false;
}

/* The first row of primitive_paths in that role whose path has the function. */
static inline json_t *party_with(json_t *report, const char *role, const char *function)
{
    json_t *rows = rows_of(report, "primitive_paths");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (strcmp(text_at(row, "role"), role) == 0 && path_has(row, function))
            return row;
    }
    return nullptr;
}

static inline double inclusive(json_t *report, const char *function, const char *key)
{
    json_t *row = find_row(report, "functions", "function", function);
    cr_assert_not_null(row, "%s is not in the report", function);
    return number_at(row, key);
}

/* A shell's words that start a program as $pid, await its first line, and end it with the shell. */
#define IN_BACKGROUND(command)                                                                     \
    SHELL_HELP "mkfifo up; " command " >up & pid=$!; trap 'kill $pid' EXIT; read <up; "
