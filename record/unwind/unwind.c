#include "record/unwind/cfi/evaluate.h"
#include "record/unwind/rule.h"

/* A compact step whose registers, but for the stack and frame pointers, are yet to be restored. */
struct pending_step {
    const struct rule *rule;
    uint64_t return_slot;
};

struct unwinder {
    ARRAY(struct pending_step) pending;
};

struct walk {
    const struct cpu *cpu;
    const struct unwind_input *input;
    struct snapshot snapshot;
    struct registers registers;
    enum rule_role role;
    struct pending_step *pending;
    size_t pending_count;
};

struct unwinder *unwinder_create(void)
{
    return NEW(struct unwinder);
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (unwinder)
        free(unwinder->pending.items);
    free(unwinder);
}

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
    uint32_t kept = register_bit(cpu->sp) | register_bit(cpu->fp);
    for (size_t i = 1; i < cpu->kept.count; i++) {
        kept |= register_bit(cpu->kept.numbers[i]);
        for (size_t step = 0; step < walk->pending_count; step++)
            restore(walk, cpu->kept.numbers[i], walk->pending[step].return_slot,
                    walk->pending[step].rule->slots[i]);
    }
    if (walk->pending_count)
        walk->registers.known &= kept;
    walk->pending_count = 0;
}

static enum trace_truncation step_compact(struct walk *walk, const struct rule *rule)
{
    const struct cpu *cpu = walk->cpu;
    struct registers *registers = &walk->registers;
    if (rule->frame_register != cpu->sp && rule->frame_register != cpu->fp)
        catch_up(walk);
    if (!registers_have(registers, rule->frame_register))
        return TRACE_TRUNCATED_NO_REGISTER;
    uint64_t frame = registers->value[rule->frame_register] + rule->frame_offset;
    uint64_t return_slot = frame + rule->return_offset;
    if (rule->returns_by_link) {
        if (!registers_have(registers, cpu->link))
            return TRACE_TRUNCATED_NO_REGISTER;
        registers->pc = registers->value[cpu->link];
    } else if (!snapshot_read(&walk->snapshot, return_slot, &registers->pc)) {
        return TRACE_TRUNCATED_SNAPSHOT_END;
    } else if (frame <= registers->value[cpu->sp]) {
        return TRACE_TRUNCATED_BAD_FRAME;
    }
    restore(walk, cpu->fp, return_slot, rule->slots[0]);
    registers_set(registers, cpu->sp, frame);
    walk->pending[walk->pending_count++] = (struct pending_step){rule, return_slot};
    walk->role = ROLE_CALLER;
    return TRACE_STACK_WHOLE;
}

static enum trace_truncation step_general(struct walk *walk, const struct code_site *site)
{
    struct cfi_row row;
    struct address_range function;
    if (!unwind_table_row(site->table, site->address, &row, &function))
        return TRACE_TRUNCATED_NO_RULE;
    catch_up(walk);
    walk->role = row.is_signal_frame ? ROLE_INTERRUPTED : ROLE_CALLER;
    return cfi_evaluate(walk->cpu, &row, &walk->snapshot, &walk->registers);
}

enum trace_truncation unwind_stack(struct unwinder *unwinder, const struct unwind_input *input,
                                   uint32_t *frames, size_t capacity, size_t *count)
{
    ARRAY_RESERVE(&unwinder->pending, capacity);
    struct walk walk = {
        .cpu = cpu_of_machine(input->registers->machine),
        .input = input,
        .snapshot = snapshot_over(input->stack, input->stack_size, registers_sp(input->registers)),
        .registers = *input->registers,
        .role = ROLE_INTERRUPTED,
        .pending = unwinder->pending.items};
    for (*count = 0; *count < capacity;) {
        struct code_site *site =
            input->find_site(input->context, walk.registers.pc - (walk.role == ROLE_CALLER));
        if (!site)
            return TRACE_TRUNCATED_UNMAPPED;
        frames[(*count)++] = site->frame;
        if (!walk.cpu)
            return TRACE_TRUNCATED_NO_REGISTER;
        const struct rule *rule = rule_of(walk.cpu, site, walk.role);
        if (rule->kind == RULE_ROOT)
            return TRACE_STACK_WHOLE;
        enum trace_truncation failure = rule->kind == RULE_COMPACT   ? step_compact(&walk, rule)
                                        : rule->kind == RULE_GENERAL ? step_general(&walk, site)
                                        : rule->kind == RULE_UNREAD  ? TRACE_TRUNCATED_UNREAD_MODULE
                                                                     : TRACE_TRUNCATED_NO_RULE;
        if (failure)
            return input->stack_size ? failure : TRACE_TRUNCATED_NO_SNAPSHOT;
        walk.registers.pc &= walk.cpu->address_mask;
    }
    return TRACE_TRUNCATED_TOO_DEEP;
}
