#include "record/unwind/cfi/row.h"

#include "common/containers/sorted.h"

#include <dwarf.h>

enum {
    MAX_REMEMBERED_ROWS = 16,
    MAX_COMMON_PROGRAM_BYTES = 1024,
    MAX_EXPRESSION_BYTES = 1024,
    BOOKMARK_SPACING_BYTES = 4096,
    /* A bookmark needs a moment at which no row is remembered. */
    MAX_UNMARKED_BYTES = 256 * 1024,
};

struct bookmark {
    const uint8_t *at;
    uint64_t address;
    struct cfi_row row;
};

struct cfi_bookmark_list {
    ARRAY(struct bookmark) marks;
};

struct machine {
    const struct cpu *cpu;
    const struct cfi_common *common;
    struct cursor program;
    uint64_t address;
    struct cfi_row *row;
    const struct cfi_row *initial; /* nullptr while the common program runs */
    struct cfi_row *remembered;
    size_t remembered_count;
};

static int32_t narrow(struct machine *machine, uint64_t value)
{
    if ((uint64_t)(int32_t)value != value)
        cursor_fail(&machine->program);
    return (int32_t)value;
}

static uint64_t next_unsigned(struct machine *machine)
{
    return cursor_varint(&machine->program);
}

static uint64_t next_offset(struct machine *machine, bool is_signed)
{
    return (is_signed ? cfi_signed_varint(&machine->program) : next_unsigned(machine)) *
           machine->common->data_factor;
}

static uint64_t next_expression(struct machine *machine)
{
    uint64_t position = machine->program.at - machine->row->program;
    uint64_t size = next_unsigned(machine);
    cursor_bytes(&machine->program, size <= MAX_EXPRESSION_BYTES ? size : UINT64_MAX);
    return position;
}

/* Columns beyond the pc's are vector registers. */
static void set_place(struct machine *machine, uint64_t column, enum cfi_place_kind kind,
                      uint64_t value)
{
    if (column <= PC_COLUMN)
        machine->row->places[column] = (struct cfi_place){kind, narrow(machine, value)};
}

static void restore_place(struct machine *machine, uint64_t column)
{
    machine->row->has_had_epilogue = true;
    if (column <= PC_COLUMN && machine->initial)
        machine->row->places[column] = machine->initial->places[column];
}

static void set_frame(struct machine *machine, enum cfi_place_kind kind, uint64_t value)
{
    machine->row->frame = (struct cfi_place){kind, narrow(machine, value)};
    if (kind != PLACE_IN_REGISTER || value != machine->cpu->sp)
        machine->row->deepest_offset = INT32_MAX;
}

static void set_frame_offset(struct machine *machine, uint64_t offset)
{
    struct cfi_row *row = machine->row;
    row->frame_offset = narrow(machine, offset);
    row->deepest_offset = MAX(row->deepest_offset, row->frame_offset);
}

static void advance(struct machine *machine, uint64_t units)
{
    if (ckd_add(&machine->address, machine->address, units * machine->common->code_factor))
        cursor_fail(&machine->program);
}

/* The operations whose first operand is a column. */
static void run_column_operation(struct machine *machine, uint8_t operation)
{
    uint64_t column = next_unsigned(machine);
    switch (operation) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_place(machine, column, PLACE_AT_OFFSET,
                  next_offset(machine, operation == DW_CFA_offset_extended_sf));
        break;
    case DW_CFA_GNU_negative_offset_extended:
        set_place(machine, column, PLACE_AT_OFFSET, -next_offset(machine, false));
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_place(machine, column, PLACE_IS_OFFSET,
                  next_offset(machine, operation == DW_CFA_val_offset_sf));
        break;
    case DW_CFA_restore_extended:
        restore_place(machine, column);
        break;
    case DW_CFA_undefined:
        set_place(machine, column, PLACE_UNDEFINED, 0);
        break;
    case DW_CFA_same_value:
        set_place(machine, column, PLACE_SAME, 0);
        break;
    case DW_CFA_register:
        set_place(machine, column, PLACE_IN_REGISTER, next_unsigned(machine));
        break;
    case DW_CFA_expression:
        set_place(machine, column, PLACE_AT_EXPRESSION, next_expression(machine));
        break;
    case DW_CFA_val_expression:
        set_place(machine, column, PLACE_IS_EXPRESSION, next_expression(machine));
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        set_frame(machine, PLACE_IN_REGISTER, column);
        set_frame_offset(machine, operation == DW_CFA_def_cfa ? next_unsigned(machine)
                                                              : next_offset(machine, true));
        break;
    case DW_CFA_def_cfa_register:
        set_frame(machine, PLACE_IN_REGISTER, column);
        break;
    default:
        cursor_fail(&machine->program);
    }
}

static void run_extended_operation(struct machine *machine, uint8_t operation)
{
    switch (operation) {
    case DW_CFA_nop:
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, cursor_uint(&machine->program, 1 << (operation - DW_CFA_advance_loc1)));
        break;
    case DW_CFA_def_cfa_offset:
        set_frame_offset(machine, next_unsigned(machine));
        break;
    case DW_CFA_def_cfa_offset_sf:
        set_frame_offset(machine, next_offset(machine, true));
        break;
    case DW_CFA_def_cfa_expression:
        set_frame(machine, PLACE_IS_EXPRESSION, next_expression(machine));
        break;
    case DW_CFA_remember_state:
        if (machine->remembered_count < MAX_REMEMBERED_ROWS)
            machine->remembered[machine->remembered_count++] = *machine->row;
        else
            cursor_fail(&machine->program);
        break;
    case DW_CFA_restore_state:
        if (machine->remembered_count)
            *machine->row = machine->remembered[--machine->remembered_count];
        else
            cursor_fail(&machine->program);
        machine->row->has_had_epilogue = true;
        break;
    case DW_CFA_AARCH64_negate_ra_state:
        machine->row->is_signed = !machine->row->is_signed;
        break;
    case DW_CFA_GNU_args_size:
        next_unsigned(machine);
        break;
    default:
        run_column_operation(machine, operation);
    }
}

/* Until the row of `address` is complete, or about `budget` bytes are used. */
static void run(struct machine *machine, uint64_t address, size_t budget)
{
    const uint8_t *stop = machine->program.at + MIN(budget, cursor_left(&machine->program));
    while (machine->program.at < stop && machine->address <= address) {
        uint8_t operation = *machine->program.at++, operand = operation & 0x3f;
        if (operation >= DW_CFA_restore)
            restore_place(machine, operand);
        else if (operation >= DW_CFA_offset)
            set_place(machine, operand, PLACE_AT_OFFSET, next_offset(machine, false));
        else if (operation >= DW_CFA_advance_loc)
            advance(machine, operand);
        else
            run_extended_operation(machine, operation);
    }
}

/* Runs a copy of the machine through the whole program. */
static struct cfi_bookmark_list *make_bookmarks(struct machine machine)
{
    struct cfi_bookmark_list *list = NEW(struct cfi_bookmark_list);
    struct cfi_row row = *machine.row;
    machine.row = &row;
    while (cursor_left(&machine.program)) {
        ARRAY_PUSH(&list->marks, {machine.program.at, machine.address, row});
        run(&machine, UINT64_MAX, BOOKMARK_SPACING_BYTES);
        while (machine.remembered_count && cursor_left(&machine.program))
            run(&machine, UINT64_MAX, 1);
    }
    return list;
}

static void resume_near(struct machine *machine, struct cfi_bookmarks *bookmarks, uint64_t address)
{
    const struct cfi_bookmark_list *list =
        *MAP_ITEM(&bookmarks->list_of, (uintptr_t)machine->program.at, &bookmarks->lists,
                  make_bookmarks(*machine));
    const struct bookmark *mark = list->marks.items;
    mark += PARTITION_POINT(list->marks.count - 1, at, mark[at + 1].address <= address);
    machine->program.at = mark->at;
    machine->address = mark->address;
    *machine->row = mark->row;
}

void cfi_bookmarks_deinit(struct cfi_bookmarks *bookmarks)
{
    ARRAY_EACH (list, &bookmarks->lists) {
        free((*list)->marks.items);
        free(*list);
    }
    free(bookmarks->lists.items);
    map_deinit(&bookmarks->list_of);
}

bool cfi_row_at(const struct cpu *cpu, const struct cfi_entry *entry, uint64_t address,
                struct cfi_bookmarks *bookmarks, struct cfi_row *row)
{
    const struct cfi_common *common = &entry->common;
    if (common->return_column > PC_COLUMN)
        return false;
    *row = (struct cfi_row){.return_column = common->return_column,
                            .is_signal_frame = common->is_signal_frame,
                            .program = entry->program.at};
    struct cfi_row remembered[MAX_REMEMBERED_ROWS];
    struct machine machine = {cpu, common, common->program, .row = row, .remembered = remembered};
    run(&machine, UINT64_MAX, MAX_COMMON_PROGRAM_BYTES);
    if (machine.program.failed || cursor_left(&machine.program))
        return false;

    const struct cfi_row initial = *row;
    machine = (struct machine){cpu, common,   entry->program, entry->range.start,
                               row, &initial, remembered};
    if (cursor_left(&machine.program) > BOOKMARK_SPACING_BYTES)
        resume_near(&machine, bookmarks, address);
    run(&machine, address, MAX_UNMARKED_BYTES);
    bool is_complete = machine.address > address || !cursor_left(&machine.program);
    return is_complete && !machine.program.failed && row->frame.kind != PLACE_SAME;
}

struct cursor cfi_row_expression(const struct cfi_row *row, struct cfi_place place)
{
    /* next_expression has checked the size, and the bytes that it promises. */
    struct cursor expression = cursor_over(row->program + place.value, 10);
    uint64_t size = cursor_varint(&expression);
    return cursor_over(expression.at, size);
}
