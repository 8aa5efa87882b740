/* Steps out of code of which no table tells: by frame pointer, with checks. Declared in walk.h. */
#include "record/unwind/walk.h"

#include <sys/uio.h>

enum {
    CODE_PAGE_BYTES = 4096,
    LARGEST_STACK_BYTES = 8 << 20,
    MAX_SEARCHED_BYTES = 16384,
    MAX_SEARCHED_SITES = 256, /* in one unwind: each takes room in the cache */
};

struct code_site *walk_checked_caller(const struct walk *walk, uint64_t return_address,
                                      enum evidence evidence)
{
    struct code_site *site = walk->input->find_site(walk->input->context, return_address - 1);
    if (!site)
        return NULL;
    const struct rule *rule = rule_of(walk->inferrer, walk->cpu, site, ROLE_CALLER);
    if (rule->kind == RULE_NOT_A_CALLER)
        return NULL;
    if (!site->table || rule->kind == RULE_UNREAD || rule->kind == RULE_ROOT || rule->is_planted)
        return site;
    enum call_kind call = rule_call_kind(site);
    return call == CALL_INDIRECT || (call == CALL_DIRECT && evidence != BY_TAIL_CALL) ? site : NULL;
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
    walk->evidence = BY_INFERENCE;
    return TRACE_STACK_WHOLE;
}

/* Whether the frame pointer may still, or again, be the caller's, so that its record skips it. */
static bool may_have_no_record(const struct walk *walk)
{
    const struct cpu *cpu = walk->cpu;
    const struct registers *registers = &walk->registers;
    uint64_t sp = registers->value[cpu->sp], fp = registers->value[cpu->fp], word = 0;
    if (cpu->link != NO_REGISTER) {
        snapshot_read(&walk->snapshot, fp + WORD_BYTES, &word);
        return word != registers->value[cpu->link];
    }
    snapshot_read(&walk->snapshot, sp, &word);
    if (word == fp) /* just pushed */
        snapshot_read(&walk->snapshot, sp + WORD_BYTES, &word);
    return sp != fp && walk_checked_caller(walk, word, BY_INFERENCE);
}

/* JIT code changes, so the rule serves this sample alone. */
static bool infer_from_process(const struct walk *walk, struct rule *rule)
{
    uint8_t bytes[2 * CODE_PAGE_BYTES];
    uint64_t start = walk->registers.pc & -(uint64_t)CODE_PAGE_BYTES;
    struct iovec local = {bytes, sizeof bytes};
    struct iovec pages[] = {{(void *)start, CODE_PAGE_BYTES},
                            {(void *)(start + CODE_PAGE_BYTES), CODE_PAGE_BYTES}};
    ssize_t size = walk->input->pid
                       ? process_vm_readv(walk->input->pid, &local, 1, pages, LENGTH_OF(pages), 0)
                       : 0;
    struct inference inference = {walk->cpu, {bytes, start, MAX(size, 0)}, walk->registers.pc};
    *rule = (struct rule){.role = ROLE_INTERRUPTED};
    return rule_infer(walk->inferrer, &inference, rule);
}

/* Takes the step only if its return address passes the checks. */
static bool try_rule(struct walk *walk, const struct rule *rule)
{
    struct walk trial = *walk;
    enum evidence evidence = rule->kind == RULE_IF_TAIL_CALL ? BY_TAIL_CALL : BY_INFERENCE;
    if (rule->kind == RULE_NONE ||
        (rule->kind == RULE_RECORD ? walk_by_record(&trial) : walk_by_rule(&trial, rule)) ||
        !walk_checked_caller(walk, trial.registers.pc & walk->cpu->address_mask, evidence))
        return false;
    *walk = trial;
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
                     (site->table && walk_checked_caller(walk, word, BY_INFERENCE))))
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
    struct code_site *caller =
        walk_checked_caller(walk, trial.registers.pc & cpu->address_mask, BY_INFERENCE);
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

enum trace_truncation walk_without_rule(struct walk *walk, const struct code_site *site)
{
    const struct rule *rule = (const struct rule *)site->rule;
    if (rule->kind == RULE_IF_TAIL_CALL && try_rule(walk, rule))
        return TRACE_STACK_WHOLE;
    if (walk->role == ROLE_CALLER || !may_have_no_record(walk))
        return walk_by_frame_pointer(walk, site);
    return !site->table && infer_from_process(walk, walk->passing_rule) &&
                   try_rule(walk, walk->passing_rule)
               ? TRACE_STACK_WHOLE
               : TRACE_TRUNCATED_NO_RULE;
}
