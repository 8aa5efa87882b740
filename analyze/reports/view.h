/* A series as the options want it shown: what fprof's and scgprof's table builders work from. */
#pragma once

#include "analyze/command/report.h"
#include "analyze/model/functions.h"

/* Columns that are not sums over samples, such as exact calls. */
struct view_extension {
    /* Called for each table before it is ranked. The builders' headers say what a row's id is. */
    void (*extend)(void *context, const struct view *view, struct table *table);
    void *context;
    const char *const *sort_keys; /* those of its columns that --sort-by may name, then nullptr */
};

struct view {
    struct analysis *analysis;
    const struct report_options *options;
    struct profile *profile;
    struct document *document;
    const struct series *series;
    unsigned cost;        /* the sum that percentages follow */
    double whole;         /* how much of it is 100% */
    const char *order_by; /* a column, where the order is not that of the cost */
    bool is_part;         /* of one thread or process */
    struct view_extension extension;
};

typedef struct error *view_builder(const struct view *view, void *context);

/* Fails on a bad --sort-by. The extension may be nullptr. */
[[nodiscard]] struct error *view_init(struct view *view, struct analysis *analysis,
                                      const struct series *series,
                                      const struct view_extension *extension,
                                      struct document *document);

/*
 * A whole report: the head sections, then `build` for each series. Where there are several, their
 * tables are parts with the scope "event".
 */
[[nodiscard]] struct error *view_each_series(struct analysis *analysis, const series_array *series,
                                             const struct view_extension *extension,
                                             struct document *document, view_builder *build,
                                             void *context);
/*
 * With --thread: `build` for each thread; with --group-by: for each program or process. Their
 * tables' keys start with "thread_" or "process_". Without those options, nothing.
 */
[[nodiscard]] struct error *view_each_part(const struct view *view, view_builder *build,
                                           void *context);
[[nodiscard]] struct error *view_add_sections(const struct view *view, enum section_place place);

/* A table whose first columns are the series' metrics. Add the others, then the rows. */
struct table *view_add_table(const struct view *view, const char *key, const char *title);
/* `values` are for the columns after the metrics. */
struct row *view_add_row(const struct view *view, struct table *table, uint64_t id,
                         const uint64_t *sums, const struct value *values, size_t count);
#define VIEW_ROW(view, table, id, sums, ...)                                                       \
    view_add_row(view, table, id, sums, (const struct value[]){__VA_ARGS__},                       \
                 LENGTH_OF(((const struct value[]){__VA_ARGS__})))
void view_extend(const struct view *view, struct table *table);
/* Extends and ranks it as the options say. */
void view_rank(const struct view *view, struct table *table, const struct cutoff *cutoff);

/* The same, where rows that the cutoff would hide were never added. */
void view_rank_some(const struct view *view, struct table *table, const struct cutoff *cutoff,
                    size_t unbuilt_rows, double unbuilt_cost);
/* For a table too large to build in vain: whether its readers are programs, which want it uncut. */
bool view_wants_all_rows(const struct view *view, const struct cutoff *cutoff);

static inline double view_percent(const struct view *view, const uint64_t *sums)
{
    return view->whole ? 100 * (double)sums[view->cost] / view->whole : 0;
}
