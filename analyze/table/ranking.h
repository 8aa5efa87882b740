/* Sorting, percent columns and cutoffs, over any table. */
#pragma once

#include "analyze/table/table.h"

/* percent[,cum_percent[,min_count]] */
struct cutoff {
    const char *option; /* as in "--summary-cutoff" */
    double percent, cumulative;
    uint64_t min_count;
    bool given; /* by the user: only then are JSON and CSV cut too */
};

/* An empty field keeps its value. */
[[nodiscard]] struct error *cutoff_parse(struct cutoff *cutoff, const char *text);
/* Whether the row at this rank, from 0, is shown. The first that is not ends the list. */
bool cutoff_keeps(const struct cutoff *cutoff, size_t rank, double percent, double percent_before);
/* As the option would be typed. */
const char *cutoff_text(const struct cutoff *cutoff, struct document *document);
/* The footer's words for rows that are left out. */
const char *cutoff_note(const struct cutoff *cutoff, struct document *document, size_t rows,
                        double percent);

/* Which of them people see. JSON and CSV always have both. */
enum percent_columns {
    PERCENT_BOTH,
    PERCENT_TOTAL,
    PERCENT_CUMULATIVE,
};

struct ranking {
    double total;                /* the cost that is 100%; if 0, that of all the rows */
    const struct cutoff *cutoff; /* or nullptr */
    enum percent_columns columns;
    const char *order_by; /* a column's key, to order by something else than the cost */
    size_t unbuilt_rows;  /* that would have been cut */
    double unbuilt_cost;
    bool cuts_by_order; /* that column holds percentages, which the cutoff follows */
};

/*
 * Orders the rows by falling cost, puts the columns "percent" and "cumulative_percent" first, and
 * applies the cutoff. No row is removed. It can be called again, after the costs have changed.
 */
void table_rank(struct table *table, struct ranking ranking);
/*
 * Texts and addresses rise, other numbers fall; with nullptr, by cost. Ties go by cost, then texts.
 */
void table_sort(struct table *table, const char *key);
