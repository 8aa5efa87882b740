/*
 * What a report builds: a document of typed tables. Sorting, percent columns, cutoffs and every
 * output format are written once, over these. Cells and notes are copied into the document, and may
 * hold any bytes: the renderers make them safe. Keys and titles are copied too.
 */
#pragma once

#include "common/error.h"

#include <jansson.h>

/* How a column's numbers are shown to people. JSON and CSV get them plain. */
enum column_type {
    COLUMN_TEXT,
    COLUMN_INTEGER,
    COLUMN_REAL,
    COLUMN_PERCENT, /* 0 to 100 */
    COLUMN_SECONDS,
    COLUMN_ADDRESS, /* an integer, in every format as text: "0x4f0" */
    COLUMN_BOOLEAN,
    COLUMN_LIST, /* of texts, one a line: a call path, say */
};

enum column_flag {
    COLUMN_DATA_ONLY = 1,    /* left out of text and Markdown */
    COLUMN_DISPLAY_ONLY = 2, /* left out of JSON and CSV */
    COLUMN_INDENTED = 4,     /* by the row's depth */
    COLUMN_SIGNED = 8,       /* a change: shown with its + */
    COLUMN_CODE = 16,        /* cut at its end to fit a terminal; names lose their middle */
    COLUMN_WHOLE = 32,       /* never cut to fit */
    COLUMN_OPTIONAL = 64,    /* left out where a terminal has too little room for the names */
    COLUMN_LEADING = 128,    /* people see it ahead of the others */
    COLUMN_IDENTITY = 256,   /* with the others so marked, it names the row for `calrep diff` */
    COLUMN_COMPARED = 512,   /* `calrep diff` compares this amount, in tables with an identity */
    COLUMN_EXACT = 1024,     /* it is counted, not sampled or timed, so it has no noise */
};

struct column {
    const char *key;
    const char *title; /* a newline makes it two lines */
    enum column_type type;
    unsigned flags;
};

enum value_kind {
    VALUE_BLANK,       /* does not apply to this row: empty, and null in JSON */
    VALUE_UNAVAILABLE, /* could not be measured: "n/a", and null in JSON */
    VALUE_TEXT,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_LIST,
};

struct value {
    enum value_kind kind;
    union {
        uint32_t count; /* of a list, whose texts lie end to end, each with its NUL */
        bool is_kept;   /* of a text: see document_kept_value */
    };
    union {
        const char *text;
        int64_t integer;
        double real;
    };
};

#define BLANK_VALUE ((struct value){VALUE_BLANK})
#define UNAVAILABLE_VALUE ((struct value){VALUE_UNAVAILABLE})

static inline struct value text_value(const char *text)
{
    return (struct value){text ? VALUE_TEXT : VALUE_BLANK, .text = text};
}

static inline struct value integer_value(int64_t integer)
{
    return (struct value){VALUE_INTEGER, .integer = integer};
}

/* NaN and infinity, as from a division by 0, are unavailable. */
static inline struct value real_value(double real)
{
    return (struct value){__builtin_isfinite(real) ? VALUE_REAL : VALUE_UNAVAILABLE, .real = real};
}

static inline struct value seconds_value(uint64_t ns)
{
    return real_value((double)ns / NS_PER_SECOND);
}

static inline struct value percent_value(double part, double whole)
{
    return real_value(100 * part / whole);
}

/* 0 for what is not a number. */
static inline double value_number(struct value value)
{
    return value.kind == VALUE_REAL      ? value.real
           : value.kind == VALUE_INTEGER ? (double)value.integer
                                         : 0;
}

enum row_flag {
    ROW_STARTS_GROUP = 1, /* a rule is drawn above it */
    ROW_STRONG = 2,
    ROW_FAINT = 4,
    ROW_DISPLAY_ONLY = 8, /* left out of JSON and CSV, as a mark for omitted code is */
    ROW_CUT = 16,         /* left out by a cutoff */
};

struct row {
    uint64_t id; /* for the builder: in a table of functions, the function */
    double cost; /* what table_rank orders and cuts by */
    uint32_t slot;
    uint16_t depth;
    uint16_t flags;
};

struct table_column {
    struct column is;
    ARRAY(struct value) values; /* by slot; read them with table_get */
};

struct table_scope {
    struct column is;
    struct value value;
};

/*
 * Tables with one key are parts of one table, such as one for each thread. People see each under
 * its title. JSON and CSV join them, and put the part's scope before each row's own columns.
 */
struct table {
    struct document *document;
    const char *key, *title;
    ARRAY(struct table_scope) scopes;
    ARRAY(struct table_column) columns;
    ARRAY(struct row) rows;
    ARRAY(const char *) notes; /* below the table */
    bool data_only;            /* left out of text and Markdown, unless --table names it */

    /* Set by table_rank: people do not see `cut_rows` rows; those that exist are ROW_CUT. */
    size_t cut_rows;
    bool cut_everywhere; /* so do JSON and CSV */
    const char *cut_note;
};

struct heading_line {
    const char *label, *text;
};

/* A zeroed document is ready. It must not move once it has a table. */
struct document {
    const char *report;
    const char *title;
    const char *main_table;             /* what CSV gives by default; if nullptr, "functions" */
    json_t *run;                        /* JSON's "run": see document_run */
    ARRAY(struct heading_line) heading; /* the same for people */
    ARRAY(struct table *) tables;
    ARRAY(const char *) notes; /* at the end */
    struct string_pool strings;
};

void document_deinit(struct document *document);
/* A copy that lives as long as the document. */
PRINTF_LIKE(2) const char *document_text(struct document *document, const char *format, ...);
/* For a text that will fill many cells of this document: it is copied now, and not for each. */
struct value document_kept_value(struct document *document, const char *text);
json_t *document_run(struct document *document);
/* A JSON string of any bytes. */
json_t *document_json_text(const char *text);
/* An empty label continues the line before. */
PRINTF_LIKE(3)
void document_add_heading(struct document *document, const char *label, const char *format, ...);
/* A note is kept once. */
PRINTF_LIKE(2) void document_add_note(struct document *document, const char *format, ...);
PRINTF_LIKE(3)
struct table *document_add_table(struct document *document, const char *key, const char *title,
                                 ...);
/*
 * Makes the tables from position `first` on into parts of larger ones: puts `prefix` before their
 * keys and `title` after their titles. Either may be empty.
 */
void document_mark_parts(struct document *document, size_t first, const char *prefix,
                         const char *title);
/* Gives those tables a scope, ahead of any that they have. */
void document_add_scope(struct document *document, size_t first, const char *key,
                        struct value value);
/* The first with that key, or nullptr. */
struct table *document_find_table(const struct document *document, const char *key);

/* Columns can be added at any time; earlier rows are blank in them. Gives the column's position. */
size_t table_add_column(struct table *table, struct column column);
void table_insert_column(struct table *table, size_t position, struct column column);
void table_add_columns(struct table *table, const struct column *columns, size_t count);
/* -1 if there is none. */
int table_find_column(const struct table *table, const char *key);
void table_add_scope(struct table *table, const char *key, struct value value);
PRINTF_LIKE(2) void table_add_note(struct table *table, const char *format, ...);

/* Optional, once it has its columns: it will have this many rows. */
void table_expect_rows(struct table *table, size_t count);
/* Values for the first `count` columns. The result is valid until the next row is added. */
struct row *table_add_row(struct table *table, const struct value *values, size_t count);
void table_set(struct table *table, size_t row, size_t column, struct value value);
struct value table_list_value(struct table *table, const char *const *texts, size_t count);

#define TABLE_COLUMNS(table, ...)                                                                  \
    table_add_columns(table, (const struct column[]){__VA_ARGS__},                                 \
                      LENGTH_OF(((const struct column[]){__VA_ARGS__})))
#define TABLE_ROW(table, ...)                                                                      \
    table_add_row(table, (const struct value[]){__VA_ARGS__},                                      \
                  LENGTH_OF(((const struct value[]){__VA_ARGS__})))

static inline struct value table_get(const struct table *table, size_t row, size_t column)
{
    const struct table_column *from = &table->columns.items[column];
    uint32_t slot = table->rows.items[row].slot;
    return slot < from->values.count ? from->values.items[slot] : BLANK_VALUE;
}
