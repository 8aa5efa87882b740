/* One instruction, as the last columns of a table. */
#pragma once

#include "analyze/model/functions.h"

struct code_place {
    uint64_t address;
    struct value module, function;
    struct value source; /* blank if it is not known */
};

/* It may read DWARF. */
struct code_place code_place_of(struct profile *profile, uint32_t frame, struct document *document);
/* "function+0x1c", or without a name "module+0x4f1c". */
const char *code_place_text(struct profile *profile, uint32_t frame, struct document *document);

/* "address", "module", "function" and "source". */
void code_place_add_columns(struct table *table);
/* Fills them in for the table's last row. */
void code_place_fill(struct table *table, struct code_place place);
