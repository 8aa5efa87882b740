/* The tables of one history. */
#pragma once

#include "analyze/compare/trend/history.h"
#include "analyze/table/table.h"

struct trend_point {
    const char *name, *trace, *start;
};

struct trend_view {
    const struct history *history;
    const struct trend_point *points;
    const char *const *names, *const *modules; /* by item; a module may be nullptr */
    enum column_type type;
    size_t top;
};

/* Gives the number of steps. */
size_t trend_tables_add(const struct trend_view *view, struct document *document);
