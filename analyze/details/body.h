/* One build of one function, with its samples; and what its two listings share. */
#pragma once

#include "analyze/reports/view.h"

enum detail_level {
    DETAILS_NONE = 0,
    DETAILS_STATEMENT = 1,
    DETAILS_INSTRUCTION = 2,
    DETAILS_ALL = 3, /* both, with the source between the instructions too */
};

constexpr uint32_t CONTEXT_WHOLE_FUNCTION = UINT32_MAX;

struct detail_options {
    enum detail_level level;
    uint32_t context; /* lines or instructions on each side of those with samples */
};

struct hit {
    uint64_t address;
    uint32_t frame;
    const uint64_t *sums;
};

struct body {
    uint32_t function; /* the profile's */
    struct named_function named;
    ARRAY(struct hit) hits; /* at least one */
    uint64_t sums[SERIES_MAX_SUMS];
    uint64_t cost; /* the one of them that the view follows */
    uint32_t rank; /* its function's position among those asked for */
};

typedef ARRAY(struct body) body_array;

struct ranked_function {
    uint32_t function;
    uint64_t address;
    double percent;
};

typedef ARRAY(struct ranked_function) function_ranking;

/*
 * The view's real functions outside excluded modules, costliest first. The caller frees the items.
 */
function_ranking bodies_rank_functions(const struct view *view);
/* Of these functions, in their order. A function's costliest build comes first. */
body_array bodies_of(const struct view *view, const struct ranked_function *functions,
                     size_t count);
void bodies_free(body_array *bodies);

/*
 * These append the tables "statements" and "instructions", with the scopes "module" and "function".
 * A table that would be empty is left out.
 */
void body_add_statements(const struct view *view, const struct body *body,
                         struct detail_options options);
void body_add_instructions(const struct view *view, const struct body *body,
                           struct detail_options options);
/* "optimization", for data alone: after the lines, which open the files that it looks at. */
void bodies_add_optimization(const struct view *view, const struct body *bodies, size_t count);
/* "lines", ranked */
void bodies_add_hot_lines(const struct view *view, const struct body *bodies, size_t count);

/* Starts with "percent" and the metrics. */
struct table *listing_add_table(const struct view *view, const struct body *body, const char *key,
                                const char *what);
/* `sums` is nullptr for a row of context. `values` are for the columns after the metrics. */
struct row *listing_add_row(const struct view *view, struct table *table, const uint64_t *sums,
                            const struct value *values, size_t count);
#define LISTING_ROW(view, table, sums, ...)                                                        \
    listing_add_row(view, table, sums, (const struct value[]){__VA_ARGS__},                        \
                    LENGTH_OF(((const struct value[]){__VA_ARGS__})))
/* A row for people alone, with text in the last column. */
void listing_add_remark(struct table *table, const char *text, unsigned flags);

/* Blank where the source is not at hand. */
struct value listing_source(const struct view *view, uint32_t module, struct source_location at);
/* "file.c:12", or blank. */
struct value listing_place(const struct view *view, struct source_location at);

static inline struct value listing_file(const struct view *view, struct source_location at)
{
    return text_value(at.file ? profile_text(view->profile, at.file) : nullptr);
}

static inline struct value listing_line(struct source_location at)
{
    return at.line ? integer_value(at.line) : BLANK_VALUE;
}
