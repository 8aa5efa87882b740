/* Packs rows into rules. */
#include "record/unwind/rule.h"

void rule_signal_row(const struct cpu *cpu, struct cfi_row *row)
{
    *row = (struct cfi_row){.frame = {PLACE_IN_REGISTER, cpu->sp},
                            .frame_offset = cpu->signal_context_offset,
                            .return_column = PC_COLUMN,
                            .is_signal_frame = true};
    for (size_t i = 0; i < cpu->signal_context.count; i++)
        row->places[cpu->signal_context.numbers[i]] =
            (struct cfi_place){PLACE_AT_OFFSET, (int32_t)i * WORD_BYTES};
}

static bool fit_slot(const struct cfi_row *row, struct cfi_place place, int32_t return_offset,
                     int8_t *slot)
{
    int64_t distance = (int64_t)place.value - return_offset, words = distance / WORD_BYTES;
    if (place.kind != PLACE_AT_OFFSET) {
        *slot = place.kind == PLACE_SAME ? SLOT_SAME : SLOT_LOST;
        return place.kind == PLACE_SAME || place.kind == PLACE_UNDEFINED;
    }
    /* The stack pointer has never covered it: it is in the red zone, which no snapshot has. */
    bool is_in_red_zone = place.value < -(int64_t)row->deepest_offset;
    *slot = is_in_red_zone ? SLOT_LOST : (int8_t)words;
    return distance % WORD_BYTES == 0 && words != SLOT_SAME && words > SLOT_LOST &&
           words <= INT8_MAX;
}

static bool fit_compact(const struct cpu *cpu, const struct cfi_row *row, struct rule *rule)
{
    struct cfi_place sp = row->places[cpu->sp], returns = row->places[row->return_column];
    if (returns.kind == PLACE_SAME && row->return_column == cpu->link)
        returns = (struct cfi_place){PLACE_IN_REGISTER, cpu->link};
    rule->returns_by_register = returns.kind == PLACE_IN_REGISTER &&
                                (uint32_t)returns.value < REGISTER_COUNT &&
                                rule->role == ROLE_INTERRUPTED;
    if (rule->returns_by_register)
        rule->return_register = TAKE_LEAVING(returns.value, 0);
    if (row->is_signal_frame || row->frame.kind != PLACE_IN_REGISTER ||
        (uint32_t)row->frame.value >= REGISTER_COUNT ||
        (sp.kind != PLACE_SAME && (sp.kind != PLACE_IS_OFFSET || sp.value != 0)) ||
        (returns.kind != PLACE_AT_OFFSET && !rule->returns_by_register))
        return false;
    rule->frame_register = row->frame.value;
    rule->frame_offset = row->frame_offset;
    rule->return_offset = returns.value;
    for (size_t i = 0; i < cpu->kept.count; i++) {
        if (fit_slot(row, row->places[cpu->kept.numbers[i]], returns.value, &rule->slots[i]))
            continue;
        if (!rule->is_inferred) /* only a table's row can be evaluated later */
            return false;
        rule->slots[i] = SLOT_LOST;
    }
    return true;
}

/* aarch64 code goes on addressing its frame by the stack pointer after it has made the record. */
static bool shows_frame_record(const struct cpu *cpu, const struct cfi_row *row)
{
    struct cfi_place fp = row->places[cpu->fp], returns = row->places[row->return_column];
    return row->has_frame_record ||
           (fp.kind == PLACE_AT_OFFSET && returns.kind == PLACE_AT_OFFSET &&
            (int64_t)returns.value - fp.value == WORD_BYTES &&
            (cpu->link != NO_REGISTER ||
             (row->frame.value == cpu->fp && (int64_t)row->frame_offset + fp.value == 0)));
}

enum rule_kind rule_from_row(const struct cpu *cpu, const struct cfi_row *row, struct rule *rule)
{
    rule->is_signed = row->is_signed;
    rule->has_frame_record = shows_frame_record(cpu, row);
    if (cfi_row_is_root(row))
        return RULE_ROOT;
    return fit_compact(cpu, row, rule) ? RULE_COMPACT : RULE_GENERAL;
}

/* The kind, or RULE_FRAME_POINTER if the row does not fit a rule. */
static enum rule_kind pack_inferred(const struct cpu *cpu, const struct cfi_row *row,
                                    enum rule_kind kind, struct rule *rule)
{
    if (rule_from_row(cpu, row, rule) != RULE_COMPACT)
        return RULE_FRAME_POINTER;
    if (!row->is_frame_saved)
        return kind;
    if (kind != RULE_COMPACT || rule->return_offset != -WORD_BYTES)
        return RULE_FRAME_POINTER;
    rule->return_offset += row->saved_frame_addend;
    rule->has_frame_record = false;
    return RULE_SAVED_FRAME;
}

bool rule_infer(struct inferrer *inferrer, const struct inference *inference, struct rule *rule)
{
    static const uint8_t kinds[] = {
        [INFERRED_NOTHING] = RULE_FRAME_POINTER,   [INFERRED_NO_RECORD] = RULE_NONE,
        [INFERRED_IF_ALIGNED] = RULE_IF_ALIGNED,   [INFERRED_IF_TAIL_CALL] = RULE_IF_TAIL_CALL,
        [INFERRED_IF_PROLOGUE] = RULE_IF_PROLOGUE, [INFERRED_RECORD] = RULE_RECORD,
        [INFERRED_FRAME_MAKER] = RULE_FRAME_MAKER, [INFERRED_ROW] = RULE_COMPACT};
    struct cfi_row row;
    enum inferred outcome = infer_row(inferrer, inference, &row);
    struct rule made = {
        .role = rule->role, .kind = kinds[outcome], .call = rule->call, .is_inferred = true};
    if (outcome > INFERRED_NO_RECORD && outcome != INFERRED_RECORD)
        made.kind = pack_inferred(inference->cpu, &row, made.kind, &made);
    if (made.kind == RULE_FRAME_POINTER)
        return false;
    *rule = made;
    return true;
}
