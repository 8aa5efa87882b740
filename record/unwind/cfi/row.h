/* Where the caller's registers are at one address: a row of the call-frame table. */
#pragma once

#include "common/containers/map.h"
#include "common/elf/cfi_entries.h"
#include "record/unwind/cpu/cpu.h"

enum cfi_place_kind {
    PLACE_SAME,
    PLACE_UNDEFINED,
    PLACE_AT_OFFSET, /* from the frame address */
    PLACE_IS_OFFSET,
    PLACE_IN_REGISTER,
    PLACE_AT_EXPRESSION,
    PLACE_IS_EXPRESSION,
};

struct cfi_place {
    enum cfi_place_kind kind;
    int32_t value; /* an offset, a register, or an expression for cfi_row_expression */
};

struct cfi_row {
    struct cfi_place frame; /* the frame address: IN_REGISTER, plus the offset, or IS_EXPRESSION */
    int32_t frame_offset;
    int32_t deepest_offset; /* the largest that the frame has been so far, if that is known */
    uint8_t return_column;
    bool is_signal_frame, is_signed;
    bool has_had_epilogue; /* one that the table describes, at a lower address */
    bool has_frame_record; /* known by other means: the frame pointer points into this frame */
    /*
     * Of an inferred row: the frame address is the word at register plus offset, plus the addend.
     */
    bool is_frame_saved;
    int32_t saved_frame_addend;
    struct cfi_place places[PC_COLUMN + 1];
    const uint8_t *program; /* expressions are relative to it */
};

/* Rows from which a long program is resumed, so that none is run from its start again and again. */
struct cfi_bookmarks {
    ARRAY(struct cfi_bookmark_list *) lists;
    struct map list_of; /* by program: its position plus 1 */
};

void cfi_bookmarks_deinit(struct cfi_bookmarks *bookmarks);

/* False if the entry is damaged. */
bool cfi_row_at(const struct cpu *cpu, const struct cfi_entry *entry, uint64_t address,
                struct cfi_bookmarks *bookmarks, struct cfi_row *row);
struct cursor cfi_row_expression(const struct cfi_row *row, struct cfi_place place);

/* The start of a row that comes from no table: the frame address, with every register unchanged. */
static inline struct cfi_row cfi_row_of_frame(const struct cpu *cpu, unsigned base, int32_t offset)
{
    bool has_link = cpu->link != NO_REGISTER;
    return (struct cfi_row){.frame = {PLACE_IN_REGISTER, (int32_t)base},
                            .frame_offset = offset,
                            .deepest_offset = INT32_MAX,
                            .return_column = has_link ? cpu->link : cpu->pc,
                            .is_signed = has_link};
}

static inline bool cfi_row_is_root(const struct cfi_row *row)
{
    return row->places[row->return_column].kind == PLACE_UNDEFINED;
}
