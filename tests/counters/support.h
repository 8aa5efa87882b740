/* What the tests of counters share. */
#pragma once

#include "common/text/text.h"
#include "tests/support/support.h"

/* A recording from real hardware. These are kept outside the source tree; without it, skips. */
static inline const char *reference_recording(const char *name)
{
    const char *path = keep(text_format("%s/%s", source_path("../shared/perfdata"), name));
    if (access(path, R_OK) != 0)
        cr_skip_test("%s is absent", path);
    return path;
}

static inline json_t *table_of(json_t *report, const char *key)
{
    json_t *table = json_object_get(json_object_get(report, "tables"), key);
    cr_assert_not_null(table, "there is no table '%s'", key);
    return table;
}

static inline double cell_of(json_t *report, const char *table, const char *key_column,
                             const char *key, const char *column)
{
    json_t *row = find_row(report, table, key_column, key);
    cr_assert_not_null(row, "'%s' has no row '%s'", table, key);
    return number_at(row, column);
}
