/* Steps out of code of which no table tells: by frame pointer, with checks. Declared in walk.h. */
#include "record/unwind/walk.h"

enum {
    STACK_ALIGNMENT = 16,
    LARGEST_STACK_BYTES = 8 << 20,
    MAX_SEARCHED_BYTES = 16384,
    MAX_SEARCHED_SITES = 256, /* in one unwind: each takes room in the cache */
};

struct code_site *walk_checked_caller(const struct walk *walk, uint64_t return_address)
{
    struct code_site *site = walk->input->find_site(walk->input->context, return_address - 1);
    if (!site)
        return nullptr;
    const struct rule *rule = rule_of(walk->inferrer, walk->cpu, site, ROLE_CALLER);
    if (rule->kind == RULE_NOT_A_CALLER)
        return nullptr;
    if (!site->table || rule->kind == RULE_UNREAD || rule->kind == RULE_ROOT || rule->is_planted)
        return site;
    return rule_call_kind(site) != CALL_NONE ? site : nullptr;
}

/* The position in the chain of the return address that the present frame record holds, or 0. */
static size_t join_chain(const struct walk *walk)
{
    const struct unwind_input *input = walk->input;
    uint64_t record = input->registers->value[walk->cpu->fp], returns;
    if (!registers_have(input->registers, walk->cpu->fp))
        return 0;
    for (size_t at = 1; at < input->chain_length; at++) {
        if (record == walk->registers.value[walk->cpu->fp])
            return at;
        if (!snapshot_read(&walk->snapshot, record + WORD_BYTES, &returns) ||
            (returns ^ input->chain[at]) & walk->cpu->address_mask ||
            !snapshot_read(&walk->snapshot, record, &record))
            break;
    }
    return 0;
}

enum trace_truncation walk_by_record(struct walk *walk)
{
    const struct cpu *cpu = walk->cpu;
    struct registers *registers = &walk->registers;
    uint64_t record = registers->value[cpu->fp], next_record, returns;
    if (!walk->chain_next && !registers_have(registers, cpu->fp))
        return TRACE_TRUNCATED_NO_REGISTER;
    if (!walk->chain_next && snapshot_read(&walk->snapshot, record, &next_record) &&
        snapshot_read(&walk->snapshot, record + WORD_BYTES, &returns)) {
        /* Only where a call pushes its return address is the record at the frame's top. */
        registers->known = cpu->link == NO_REGISTER ? register_bit(cpu->sp) : 0;
        registers->value[cpu->sp] = record + 2 * WORD_BYTES;
        registers_set(registers, cpu->fp, next_record);
        registers->pc = returns;
    } else {
        size_t at = walk->chain_next ? walk->chain_next : join_chain(walk);
        if (!at)
            return TRACE_TRUNCATED_SNAPSHOT_END;
        if (at == walk->input->chain_length)
            return walk->input->chain_is_cut ? TRACE_TRUNCATED_TOO_DEEP
                                             : TRACE_TRUNCATED_SNAPSHOT_END;
        registers->known = 0;
        registers->pc = walk->input->chain[at];
        walk->chain_next = at + 1;
    }
    walk->pending_count = 0;
    walk->role = ROLE_CALLER;
    walk->is_in_doubt = true;
    return TRACE_STACK_WHOLE;
}

/* Whether the frame pointer may still, or again, be the caller's, so that its record skips it. */
static bool may_have_no_record(const struct walk *walk, const struct rule *rule)
{
    const struct cpu *cpu = walk->cpu;
    const struct registers *registers = &walk->registers;
    uint64_t sp = registers->value[cpu->sp], fp = registers->value[cpu->fp], word = 0;
    if (cpu->link != NO_REGISTER) {
        snapshot_read(&walk->snapshot, fp + WORD_BYTES, &word);
        return word != registers->value[cpu->link];
    }
    if (rule->returns_by_register)
        return true;
    snapshot_read(&walk->snapshot, sp, &word);
    if (word == fp) /* just pushed */
        snapshot_read(&walk->snapshot, sp + WORD_BYTES, &word);
    return sp != fp && walk_checked_caller(walk, word);
}

/*
 * The word that a tail call would return to could also be a stale one, in the frame of a function
 * that is at a switch. A function that was called directly shows which, from its start.
 */
static bool confirms_tail_call(const struct walk *walk, struct code_site *site,
                               struct code_site *caller)
{
    struct rule *rule = (struct rule *)site->rule;
    if (walk->cpu->link == NO_REGISTER &&
        rule->returns_by_register) /* no switch follows such a push */
        return true;
    if (!caller->table || rule_call_kind(caller) != CALL_DIRECT)
        return true;
    if (caller->table != site->table)
        return false;
    struct inference inference = {walk->cpu, unwind_table_code(site->table, site->address),
                                  site->address + (walk->role == ROLE_CALLER)};
    walk->cpu->follows_call(&inference.code, caller->address + 1, &inference.entry);
    struct rule from_start = *rule;
    if (!inference.entry || !rule_infer(walk->inferrer, &inference, &from_start) ||
        from_start.frame_register != rule->frame_register ||
        from_start.frame_offset != rule->frame_offset)
        return false;
    rule->kind = RULE_COMPACT;
    return true;
}

/* Takes the step only if it passes the checks. */
static bool try_rule(struct walk *walk, struct code_site *site, enum rule_kind kind)
{
    struct walk trial = *walk;
    if (kind == RULE_FRAME_POINTER || kind == RULE_NONE ||
        walk_by_rule(&trial, (const struct rule *)site->rule, kind))
        return false;
    struct code_site *caller =
        walk_checked_caller(walk, trial.registers.pc & walk->cpu->address_mask);
    if (!caller || (kind == RULE_FRAME_MAKER && caller->table) ||
        (kind == RULE_IF_ALIGNED && trial.registers.value[walk->cpu->sp] % STACK_ALIGNMENT) ||
        (kind == RULE_IF_TAIL_CALL && !confirms_tail_call(walk, site, caller)))
        return false;
    *walk = trial;
    walk->has_no_frame = kind == RULE_FRAME_MAKER;
    return true;
}

/* If the record at `end` is a caller's, a return address into that caller lies below it. */
static bool may_hold_return_address(struct walk *walk, uint64_t start, uint64_t end)
{
    for (uint64_t address = start, word; address < end; address += WORD_BYTES) {
        if (address - start > MAX_SEARCHED_BYTES || !snapshot_read(&walk->snapshot, address, &word))
            return true;
        word &= walk->cpu->address_mask;
        const struct code_site *site = walk->input->find_site(walk->input->context, word - 1);
        if (site && (++walk->searched_sites > MAX_SEARCHED_SITES ||
                     (site->table && walk_checked_caller(walk, word))))
            return true;
    }
    return false;
}

static enum trace_truncation walk_by_frame_pointer(struct walk *walk, const struct code_site *site)
{
    const struct cpu *cpu = walk->cpu;
    uint64_t sp = walk->registers.value[cpu->sp], fp = walk->registers.value[cpu->fp];
    if (!walk->chain_next && (fp % WORD_BYTES || fp - sp > LARGEST_STACK_BYTES))
        return TRACE_TRUNCATED_NO_RULE;
    struct walk trial = *walk;
    enum trace_truncation failure = walk_by_record(&trial);
    if (failure)
        return failure;
    struct code_site *caller = walk_checked_caller(walk, trial.registers.pc & cpu->address_mask);
    if (!caller)
        return TRACE_TRUNCATED_NO_RULE;
    /* A runtime's JIT code and stubs keep frame pointers among themselves, or none at all. */
    const struct rule *rule = (const struct rule *)caller->rule;
    bool is_within_runtime =
        !site->table && (!caller->table || rule->is_inferred || rule->kind == RULE_FRAME_POINTER);
    if (!is_within_runtime && (walk->chain_next || may_hold_return_address(&trial, sp, fp)))
        return walk->chain_next ? TRACE_TRUNCATED_SNAPSHOT_END : TRACE_TRUNCATED_NO_RULE;
    *walk = trial;
    return TRACE_STACK_WHOLE;
}

static enum trace_truncation walk_by_return(struct walk *walk)
{
    uint64_t *sp = &walk->registers.value[walk->cpu->sp];
    if (!snapshot_read(&walk->snapshot, *sp, &walk->registers.pc))
        return TRACE_TRUNCATED_SNAPSHOT_END;
    *sp += WORD_BYTES;
    walk->is_in_doubt = true;
    return TRACE_STACK_WHOLE;
}

enum trace_truncation walk_without_rule(struct walk *walk, struct code_site *site)
{
    struct rule *rule = (struct rule *)site->rule;
    if (TAKE_LEAVING(walk->has_no_frame, false))
        return walk_by_return(walk);
    if (try_rule(walk, site, rule->kind))
        return TRACE_STACK_WHOLE;
    if (!site->table && walk->role == ROLE_INTERRUPTED && !rule->is_glanced_at)
        walk_glance_at_jit_code(walk, rule);
    enum trace_truncation failure = walk->role == ROLE_INTERRUPTED && may_have_no_record(walk, rule)
                                        ? TRACE_TRUNCATED_NO_RULE
                                        : walk_by_frame_pointer(walk, site);
    if (!failure || site->table)
        return failure;
    if (!rule->jit_kind)
        walk_infer_jit_rule(walk, rule);
    return try_rule(walk, site, rule->jit_kind - 1) ? TRACE_STACK_WHOLE : failure;
}
