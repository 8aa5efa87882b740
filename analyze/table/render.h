/* Writes a document. The caller checks the stream for errors. */
#pragma once

#include "analyze/table/table.h"

struct render_options {
    const char *tables; /* keys joined by commas, or "all"; nullptr for the format's default */
    unsigned width;     /* of the terminal; with 0 nothing is shortened */
    bool colour;
};

void render_text(const struct document *document, const struct render_options *options, FILE *out);
void render_markdown(const struct document *document, const struct render_options *options,
                     FILE *out);
void render_csv(const struct document *document, const struct render_options *options, FILE *out);
void render_json(const struct document *document, const struct render_options *options, FILE *out);

/* An error, with the keys that there are, if `tables` names one that the document lacks. */
[[nodiscard]] struct error *render_check_tables(const struct document *document,
                                                const char *tables);

/* What the renderers share. */

enum audience {
    FOR_PEOPLE,
    FOR_PROGRAMS,
};

bool render_wants_table(const struct table *table, const char *tables, enum audience audience);
bool render_wants_column(const struct column *column, enum audience audience);
/* The positions of the columns that people see. The caller frees the items. */
u32_array render_column_order(const struct table *table);
/*
 * The steps by which a cell is indented. It is bounded, as a chain of execs can be of any length.
 */
size_t render_indent(const struct column *column, const struct row *row);
bool render_wants_row(const struct table *table, size_t row, enum audience audience);
/*
 * Calls `write` for the table's rows, a range at a time. A long table takes longer to write than to
 * build, so two ranges are written at once, and `write` must not change what `context` leads to.
 */
void render_in_blocks(const struct table *table,
                      void (*write)(const void *context, size_t first, size_t end, FILE *out),
                      const void *context, FILE *out);
/* Printable, and the caller's. The items of a list are joined by `separator`. */
char *render_value(struct value value, const struct column *column, enum audience audience,
                   const char *separator);
/* "1,234,567", in a buffer that lives to the end of the enclosing block. */
#define GROUPED(number) render_grouped(number, (char[32]){})
const char *render_grouped(uint64_t number, char buffer[static 32]);
