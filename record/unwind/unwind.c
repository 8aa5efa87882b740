#include "record/unwind/cfi/evaluate.h"
#include "record/unwind/walk.h"

struct unwinder {
    struct inferrer *inferrer;
    ARRAY(struct pending_step) pending; /* the count is what the last walk left */
};

struct unwinder *unwinder_create()
{
    struct unwinder *unwinder = NEW(struct unwinder);
    unwinder->inferrer = inferrer_create();
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    inferrer_destroy(unwinder->inferrer);
    free(unwinder->pending.items);
    free(unwinder);
}

/* A slot below the snapshot is one that an epilogue has popped, or a prologue has yet to fill. */
static inline void restore(struct walk *walk, unsigned number, uint64_t return_slot, int8_t slot)
{
    uint64_t address = return_slot + slot * WORD_BYTES, value;
    if (slot == SLOT_SAME)
        return;
    if (slot != SLOT_LOST && snapshot_read(&walk->snapshot, address, &value))
        registers_set(&walk->registers, number, value);
    else if (slot == SLOT_LOST || address >= walk->snapshot.address)
        walk->registers.known &= ~register_bit(number);
}

static void catch_up(struct walk *walk)
{
    const struct cpu *cpu = walk->cpu;
    for (size_t step = 0; step < walk->pending_count; step++)
        for (size_t i = 1; i < cpu->kept.count; i++)
            restore(walk, cpu->kept.numbers[i], walk->pending[step].return_slot,
                    walk->pending[step].rule->slots[i]);
    walk->pending_count = 0;
}

static inline void finish_step(struct walk *walk, const struct rule *rule, uint64_t return_slot)
{
    restore(walk, walk->cpu->fp, return_slot, rule->slots[0]);
    registers_set(&walk->registers, walk->cpu->sp, return_slot - rule->return_offset);
    walk->pending[walk->pending_count++] = (struct pending_step){rule, return_slot};
    walk->role = ROLE_CALLER;
    walk->is_in_doubt = rule->is_inferred;
}

/* Where the register that the rule starts from is not known. */
static enum trace_truncation step_without_frame_address(struct walk *walk, const struct rule *rule)
{
    if (!rule->has_frame_record || walk->role != ROLE_CALLER)
        return walk->chain_next ? TRACE_TRUNCATED_SNAPSHOT_END : TRACE_TRUNCATED_NO_REGISTER;
    uint64_t return_slot = walk->registers.value[walk->cpu->fp] + WORD_BYTES;
    enum trace_truncation failure = walk_by_record(walk);
    if (!failure && !walk->chain_next) {
        finish_step(walk, rule, return_slot);
        walk->is_in_doubt = true;
    }
    return failure;
}

static inline enum trace_truncation step_compact(struct walk *walk, const struct rule *rule)
{
    const struct cpu *cpu = walk->cpu;
    struct registers *registers = &walk->registers;
    /* Assembly keeps its frame in any register that the helpers which it calls leave alone. */
    bool is_unusual = rule->frame_register != cpu->sp && rule->frame_register != cpu->fp;
    if (is_unusual)
        catch_up(walk);
    if (!registers_have(registers, rule->frame_register))
        return step_without_frame_address(walk, rule);
    uint64_t frame = registers->value[rule->frame_register] + rule->frame_offset;
    uint64_t return_slot = frame + rule->return_offset, returns;
    if (rule->returns_by_register) {
        if (!registers_have(registers, rule->return_register))
            return TRACE_TRUNCATED_NO_REGISTER;
        returns = registers->value[rule->return_register];
    } else if (!snapshot_read(&walk->snapshot, return_slot, &returns)) {
        bool is_at_record = registers_have(registers, cpu->fp) && rule->slots[0] == -1 &&
                            registers->value[cpu->fp] + WORD_BYTES == return_slot;
        return is_at_record ? walk_by_record(walk) : TRACE_TRUNCATED_SNAPSHOT_END;
    } else if (frame <= registers->value[cpu->sp]) {
        return TRACE_TRUNCATED_BAD_FRAME;
    }
    registers->pc = returns;
    finish_step(walk, rule, return_slot);
    walk->is_in_doubt |= is_unusual;
    return TRACE_STACK_WHOLE;
}

static enum trace_truncation step_by_saved_frame(struct walk *walk, const struct rule *rule)
{
    struct registers *registers = &walk->registers;
    uint64_t frame;
    catch_up(walk);
    if (!registers_have(registers, rule->frame_register))
        return TRACE_TRUNCATED_NO_REGISTER;
    if (!snapshot_read(&walk->snapshot, registers->value[rule->frame_register] + rule->frame_offset,
                       &frame) ||
        !snapshot_read(&walk->snapshot, frame + rule->return_offset, &registers->pc))
        return TRACE_TRUNCATED_SNAPSHOT_END;
    finish_step(walk, rule, frame + rule->return_offset);
    registers->value[walk->cpu->sp] = frame + rule->return_offset + WORD_BYTES;
    return TRACE_STACK_WHOLE;
}

enum trace_truncation walk_by_rule(struct walk *walk, const struct rule *rule, enum rule_kind kind)
{
    return kind == RULE_RECORD        ? walk_by_record(walk)
           : kind == RULE_SAVED_FRAME ? step_by_saved_frame(walk, rule)
                                      : step_compact(walk, rule);
}

/* A blocked thread shows only its pc and stack pointer. One step brings back the frame pointer. */
static enum trace_truncation step_by_frame_size(struct walk *walk, const struct code_site *site,
                                                const struct rule *rule)
{
    const struct cpu *cpu = walk->cpu;
    if (rule->frame_register != cpu->fp || !registers_have(&walk->registers, cpu->sp))
        return TRACE_TRUNCATED_NO_REGISTER;
    uint32_t size = rule_frame_size(walk->inferrer, site);
    if (!size)
        return TRACE_TRUNCATED_NO_REGISTER;
    registers_set(&walk->registers, cpu->fp,
                  walk->registers.value[cpu->sp] + size - rule->frame_offset);
    enum trace_truncation failure = walk_by_rule(walk, rule, RULE_COMPACT);
    walk->is_in_doubt = true;
    return failure;
}

static enum trace_truncation step_by_row(struct walk *walk, const struct cfi_row *row)
{
    if (walk->chain_next)
        return TRACE_TRUNCATED_SNAPSHOT_END;
    catch_up(walk);
    if (walk->role == ROLE_CALLER)
        walk->registers.known &= cpu_kept_mask(walk->cpu);
    walk->role = row->is_signal_frame ? ROLE_INTERRUPTED : ROLE_CALLER;
    walk->is_in_doubt = false;
    return cfi_evaluate(walk->cpu, row, &walk->snapshot, &walk->registers);
}

static enum trace_truncation step_uncommon(struct walk *walk, struct code_site *site,
                                           const struct rule *rule)
{
    struct table_row found;
    switch (rule->kind) {
    case RULE_GENERAL:
        return unwind_table_row(site->table, site->address, &found) ? step_by_row(walk, &found.row)
                                                                    : TRACE_TRUNCATED_NO_RULE;
    case RULE_SIGNAL_RETURN:
        rule_signal_row(walk->cpu, &found.row);
        return step_by_row(walk, &found.row);
    case RULE_AFTER_CLONE:
    case RULE_SAVED_FRAME:
        return walk_by_rule(walk, rule, rule->kind);
    case RULE_IF_ALIGNED:
    case RULE_IF_TAIL_CALL:
    case RULE_IF_PROLOGUE:
    case RULE_FRAME_MAKER:
    case RULE_FRAME_POINTER:
        return walk_without_rule(walk, site);
    case RULE_RECORD:
    case RULE_FRAMELESS_SWITCH:
        return walk_by_record(walk);
    case RULE_UNREAD:
        return TRACE_TRUNCATED_UNREAD_MODULE;
    default:
        return TRACE_TRUNCATED_NO_RULE;
    }
}

static struct code_site *site_at(const struct walk *walk, uint64_t address)
{
    return walk->input->find_site(walk->input->context, address);
}

/* A record that led past a frameless function's caller still names it: it is what was called. */
static struct code_site *skipped_caller(const struct walk *walk)
{
    uint64_t returns = walk->registers.pc & walk->cpu->address_mask, target;
    const struct code_site *site = site_at(walk, returns - 1);
    if (!site || !site->table)
        return nullptr;
    struct code code = unwind_table_code(site->table, site->address);
    return walk->cpu->follows_call(&code, site->address + 1, &target) && target
               ? site_at(walk, returns - (site->address + 1) + target)
               : nullptr;
}

static inline struct code_site *present_site(struct walk *walk)
{
    if (walk->is_in_doubt)
        return walk_checked_caller(walk, walk->registers.pc);
    return site_at(walk, walk->registers.pc - (walk->role == ROLE_CALLER));
}

/* A kernel with fewer address bits than the usual leaves more of them to the signature. */
static struct code_site *site_under_wider_signature(struct walk *walk)
{
    static const uint8_t address_bits[] = {47, 42, 39, 36};
    struct code_site *site = nullptr;
    for (size_t i = 0; !site && i < LENGTH_OF(address_bits); i++) {
        walk->registers.pc &= (UINT64_C(1) << address_bits[i]) - 1;
        site = walk_checked_caller(walk, walk->registers.pc);
    }
    return site;
}

static bool is_at_root(const struct walk *walk, const struct rule *rule)
{
    /* Register 0 holds a system call's result on both CPUs. */
    return rule->kind == RULE_ROOT ||
           (rule->kind == RULE_AFTER_CLONE && registers_have(&walk->registers, 0) &&
            walk->registers.value[0] == 0);
}

static enum trace_truncation walk_to_root(struct walk *walk, uint32_t *frames, size_t capacity,
                                          size_t *count)
{
    for (const struct rule *rule = nullptr; *count < capacity;) {
        struct code_site *site = present_site(walk);
        if (!site && rule && rule->is_signed)
            site = site_under_wider_signature(walk);
        if (!site)
            return !walk->is_in_doubt ? TRACE_TRUNCATED_UNMAPPED : TRACE_TRUNCATED_BAD_FRAME;
        rule = rule_of(walk->inferrer, walk->cpu, site, walk->role);
        enum trace_truncation failure;
        if (__builtin_expect(rule->kind == RULE_COMPACT, true)) {
            frames[(*count)++] = site->frame;
            failure = step_compact(walk, rule);
            if (failure == TRACE_TRUNCATED_NO_REGISTER)
                failure = step_by_frame_size(walk, site, rule);
        } else {
            const struct code_site *shown =
                rule->is_planted ? site_at(walk, walk->registers.pc) : site;
            if (rule->kind == RULE_NOT_A_CALLER || !shown)
                return TRACE_TRUNCATED_BAD_FRAME;
            frames[(*count)++] = shown->frame;
            if (is_at_root(walk, rule))
                return TRACE_STACK_WHOLE;
            failure = step_uncommon(walk, site, rule);
            if (!failure && rule->kind == RULE_FRAMELESS_SWITCH && *count < capacity) {
                if (!(shown = skipped_caller(walk)))
                    return TRACE_TRUNCATED_SNAPSHOT_END;
                frames[(*count)++] = shown->frame;
            }
        }
        if (failure)
            return failure;
        walk->registers.pc &= walk->cpu->address_mask;
    }
    return TRACE_TRUNCATED_TOO_DEEP;
}

/*
 * Each return address is found from the one before, so the cache misses in a deep stack would come
 * one after another. But the outer ones mostly lie where they did in the last sample.
 */
static void prefetch_return_slots(const struct unwinder *unwinder, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < unwinder->pending.count; i++) {
        uint64_t offset = unwinder->pending.items[i].return_slot - snapshot->address;
        if (offset < snapshot->word_limit)
            __builtin_prefetch(snapshot->bytes + offset);
    }
}

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_input *input,
                                  uint32_t *frames, size_t capacity)
{
    ARRAY_RESERVE(&unwinder->pending, capacity);
    struct unwind_result result = {TRACE_TRUNCATED_NO_REGISTER};
    struct walk walk = {.cpu = cpu_of_machine(input->registers->machine),
                        .input = input,
                        .inferrer = unwinder->inferrer,
                        .snapshot =
                            snapshot_over(input->stack, input->stack_size,
                                          registers_sp(input->registers), &result.missed_offset),
                        .registers = *input->registers,
                        .role = ROLE_INTERRUPTED,
                        .pending = unwinder->pending.items};
    if (!walk.cpu) {
        const struct code_site *site = capacity ? site_at(&walk, walk.registers.pc) : nullptr;
        if (site)
            frames[result.count++] = site->frame;
        return result;
    }
    prefetch_return_slots(unwinder, &walk.snapshot);
    result.ending = walk_to_root(&walk, frames, capacity, &result.count);
    unwinder->pending.count = walk.pending_count;
    if (result.ending && result.count && !input->stack_size)
        result.ending = TRACE_TRUNCATED_NO_SNAPSHOT;
    return result;
}
