/* A run through code, with each register as a formula over the registers at the run's start. */
#pragma once

#include "record/unwind/cfi/row.h"

enum {
    PATH_MAX_STORES = 24
};

enum formula_kind {
    FORMULA_UNKNOWN,
    FORMULA_SUM,    /* a register's value at the start, plus the offset */
    FORMULA_LOADED, /* the word that was at such a sum at the start */
};

struct formula {
    uint8_t kind, base;
    int32_t offset;
};

struct path {
    const struct cpu *cpu;
    uint64_t address;
    struct formula registers[REGISTER_COUNT];
    struct formula highest_call; /* the stack pointer at a call on the way */
    struct formula saved_sp;     /* what the stack pointer was loaded from, to undo an alignment */
    bool has_called;
    size_t store_count;
    struct path_store {
        struct formula place, value;
    } stores[PATH_MAX_STORES];
};

struct path path_from(const struct cpu *cpu, uint64_t address);
/* Its moves; the flow is the caller's to follow. */
void path_apply(struct path *path, const struct instruction *instruction);
void path_return_from_call(struct path *path);

bool path_has_moved_stack(const struct path *path);
/* Whether the stack pointer is no longer at a known offset from what it was. */
bool path_has_left_stack(const struct path *path);
/* Or from any other register. */
bool path_has_lost_stack(const struct path *path);
/* Whether the frame pointer has been loaded from where it pointed. */
bool path_has_popped_record(const struct path *path);
/* Whether the frame pointer points at a push of itself that was made on the way. */
bool path_has_made_record(const struct path *path);
/* Whether a call on the way was made with nothing on the stack that is not there now. */
bool path_has_called_without_frame(const struct path *path);

/* The row at the path's start, if the path were to return now. */
bool path_row_at_start(const struct path *path, struct cfi_row *row);
/* After path_has_made_record: likewise, if it were to return through that record. */
bool path_row_before_record(const struct path *path, struct cfi_row *row);
/* Or if it were to return as it does, but with that record and all below it taken off. */
bool path_row_without_record(const struct path *path, struct cfi_row *row);
/* The row at the path's end, if it began at a function's entry. */
bool path_row_at_end(const struct path *path, struct cfi_row *row);
