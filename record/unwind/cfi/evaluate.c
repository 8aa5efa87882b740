#include "record/unwind/cfi/evaluate.h"

#include <dwarf.h>

enum {
    MAX_OPERANDS = 16,
    MAX_OPERATIONS = 256,
    RED_ZONE_BYTES = 128,
};

struct evaluation {
    const struct cpu *cpu;
    const struct cfi_row *row;
    const struct snapshot *snapshot;
    const struct registers *registers;
    uint64_t frame_address;
    uint64_t operands[MAX_OPERANDS];
    size_t depth;
    enum trace_truncation failure; /* the first one; values are 0 after it */
};

static uint64_t fail(struct evaluation *evaluation, enum trace_truncation reason)
{
    if (!evaluation->failure)
        evaluation->failure = reason;
    return 0;
}

static uint64_t register_value(struct evaluation *evaluation, uint64_t number)
{
    if (number == evaluation->cpu->pc)
        return evaluation->registers->pc;
    if (number < REGISTER_COUNT && registers_have(evaluation->registers, number))
        return evaluation->registers->value[number];
    return fail(evaluation, TRACE_TRUNCATED_NO_REGISTER);
}

static uint64_t load(struct evaluation *evaluation, uint64_t address)
{
    uint64_t word;
    return snapshot_read(evaluation->snapshot, address, &word)
               ? word
               : fail(evaluation, TRACE_TRUNCATED_SNAPSHOT_END);
}

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth < MAX_OPERANDS)
        evaluation->operands[evaluation->depth++] = value;
    else
        fail(evaluation, TRACE_TRUNCATED_BAD_FRAME);
}

static uint64_t peek(struct evaluation *evaluation, size_t below_top)
{
    return below_top < evaluation->depth ? evaluation->operands[evaluation->depth - 1 - below_top]
                                         : fail(evaluation, TRACE_TRUNCATED_BAD_FRAME);
}

static uint64_t pop(struct evaluation *evaluation)
{
    uint64_t value = peek(evaluation, 0);
    evaluation->depth -= evaluation->depth > 0;
    return value;
}

static uint64_t combine(struct evaluation *evaluation, uint8_t operation)
{
    uint64_t right = pop(evaluation), left = pop(evaluation);
    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (int64_t)left >> MIN(right, 63);
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(evaluation, TRACE_TRUNCATED_NO_RULE);
    }
}

/* Of the operations that push one value. */
static uint64_t result_of(struct evaluation *evaluation, uint8_t operation, struct cursor *code)
{
    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return operation - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_const8s: {
        unsigned form = operation - DW_OP_const1u;
        return (form % 2 ? cfi_signed : cursor_uint)(code, 1 << form / 2);
    }
    case DW_OP_constu:
        return cursor_varint(code);
    case DW_OP_consts:
        return cfi_signed_varint(code);
    case DW_OP_breg0 ... DW_OP_breg31:
    case DW_OP_bregx: {
        uint64_t number =
            operation == DW_OP_bregx ? cursor_varint(code) : (uint64_t)operation - DW_OP_breg0;
        return register_value(evaluation, number) + cfi_signed_varint(code);
    }
    case DW_OP_dup:
        return peek(evaluation, 0);
    case DW_OP_over:
        return peek(evaluation, 1);
    case DW_OP_pick:
        return peek(evaluation, cursor_uint(code, 1));
    case DW_OP_deref:
        return load(evaluation, pop(evaluation));
    case DW_OP_plus_uconst:
        return pop(evaluation) + cursor_varint(code);
    case DW_OP_neg:
        return -pop(evaluation);
    case DW_OP_not:
        return ~pop(evaluation);
    default:
        return combine(evaluation, operation);
    }
}

static void branch(struct cursor *code, const uint8_t *start, bool is_taken)
{
    uint64_t distance = cfi_signed(code, 2), target = code->at - start + distance;
    if (is_taken && !code->failed) {
        code->at = start;
        cursor_bytes(code, target);
    }
}

static uint64_t run_expression(struct evaluation *evaluation, struct cfi_place place)
{
    struct cursor code = cfi_row_expression(evaluation->row, place);
    const uint8_t *start = code.at;
    for (size_t done = 0; cursor_left(&code) && done < MAX_OPERATIONS; done++) {
        uint8_t operation = cursor_uint(&code, 1);
        if (operation == DW_OP_drop) {
            pop(evaluation);
        } else if (operation == DW_OP_swap) {
            uint64_t top = pop(evaluation), second = pop(evaluation);
            push(evaluation, top);
            push(evaluation, second);
        } else if (operation == DW_OP_skip || operation == DW_OP_bra) {
            branch(&code, start, operation == DW_OP_skip || pop(evaluation));
        } else if (operation != DW_OP_nop) {
            push(evaluation, result_of(evaluation, operation, &code));
        }
    }
    return code.failed || cursor_left(&code) ? fail(evaluation, TRACE_TRUNCATED_BAD_FRAME)
                                             : pop(evaluation);
}

/*
 * Epilogues pop registers without a word in the table. The slot is then below the stack pointer or,
 * where GCC has realigned the stack, is reckoned from what is now the caller's frame pointer.
 */
static bool is_popped(const struct evaluation *evaluation, unsigned column, uint64_t slot)
{
    const struct cfi_row *row = evaluation->row;
    uint64_t sp = evaluation->registers->value[evaluation->cpu->sp];
    if (column == row->return_column || row->is_signal_frame)
        return false;
    if (row->places[column].kind == PLACE_AT_EXPRESSION && row->frame.kind == PLACE_IN_REGISTER)
        return slot < sp || slot >= evaluation->frame_address;
    return evaluation->snapshot->address - slot - 1 < RED_ZONE_BYTES;
}

static uint64_t saved_value(struct evaluation *evaluation, unsigned column, uint64_t slot)
{
    return is_popped(evaluation, column, slot) ? register_value(evaluation, column)
                                               : load(evaluation, slot);
}

static uint64_t column_value(struct evaluation *evaluation, unsigned column)
{
    struct cfi_place place = evaluation->row->places[column];
    evaluation->failure = TRACE_STACK_WHOLE;
    evaluation->depth = 0;
    push(evaluation, evaluation->frame_address);
    switch (place.kind) {
    case PLACE_SAME:
        return column == evaluation->cpu->sp ? evaluation->frame_address
                                             : register_value(evaluation, column);
    case PLACE_AT_OFFSET:
        return saved_value(evaluation, column, evaluation->frame_address + place.value);
    case PLACE_IS_OFFSET:
        return evaluation->frame_address + place.value;
    case PLACE_IN_REGISTER:
        return register_value(evaluation, place.value);
    case PLACE_AT_EXPRESSION:
        return saved_value(evaluation, column, run_expression(evaluation, place));
    case PLACE_IS_EXPRESSION:
        return run_expression(evaluation, place);
    default:
        return fail(evaluation, TRACE_TRUNCATED_NO_REGISTER);
    }
}

enum trace_truncation cfi_evaluate(const struct cpu *cpu, const struct cfi_row *row,
                                   const struct snapshot *snapshot, struct registers *registers)
{
    struct evaluation evaluation = {cpu, row, snapshot, registers};
    evaluation.frame_address =
        row->frame.kind == PLACE_IS_EXPRESSION
            ? run_expression(&evaluation, row->frame)
            : register_value(&evaluation, row->frame.value) + row->frame_offset;
    if (evaluation.failure)
        return evaluation.failure;
    struct registers caller = {.machine = registers->machine};
    caller.pc = column_value(&evaluation, row->return_column);
    if (evaluation.failure)
        return evaluation.failure;

    uint32_t wanted = cpu_kept_mask(cpu);
    for (unsigned column = 0; column < REGISTER_COUNT; column++) {
        bool is_described = row->places[column].kind != PLACE_SAME && column != row->return_column;
        if (!is_described && !(wanted & register_bit(column)))
            continue;
        uint64_t value = column_value(&evaluation, column);
        if (!evaluation.failure)
            registers_set(&caller, column, value);
    }
    *registers = caller;
    return TRACE_STACK_WHOLE;
}
