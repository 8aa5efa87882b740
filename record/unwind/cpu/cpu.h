/* What the unwinder knows about a CPU. Registers go by their DWARF numbers. */
#pragma once

#include "record/unwind/cpu/instruction.h"
#include "record/unwind/unwind.h"

enum {
    PC_COLUMN = REGISTER_COUNT, /* stands for the pc wherever registers are listed */
    NO_REGISTER = UINT8_MAX,
    MAX_KEPT_REGISTERS = 11,
    WORD_BYTES = 8,
};

struct register_list {
    const uint8_t *numbers;
    size_t count;
};

struct cpu {
    uint8_t sp, fp;
    uint8_t link;              /* NO_REGISTER where a call pushes its return address */
    uint8_t pc;                /* its number in expressions */
    struct register_list kept; /* across a call; the frame pointer is the first */
    struct register_list perf; /* by bit of sample_regs_user */
    uint64_t address_mask;     /* takes the signature off a return address */

    struct code_pattern signal_return; /* what a signal handler returns to */
    struct register_list signal_context;
    int32_t signal_context_offset; /* from the stack pointer */

    struct code_pattern system_call;
    struct code_pattern
        context_exit;                /* what a function started by glibc's makecontext returns to */
    struct code_pattern thread_exit; /* what musl's threads return to */
    struct code_pattern
        context_switch; /* where glibc's rules go on as if the stack were the same */

    /* Whether the code that ends at `address` is a call. `target` is 0 for an indirect one. */
    bool (*follows_call)(const struct code *code, uint64_t address, uint64_t *target);
    /* False where the code ends, or is not understood. */
    bool (*decode)(struct decoder *decoder, const struct code *code, uint64_t address,
                   struct instruction *instruction);
};

extern const struct cpu cpu_x86_64, cpu_aarch64;

/* nullptr for a machine that cannot be unwound. */
static inline const struct cpu *cpu_of_machine(uint16_t machine)
{
    return machine == EM_X86_64 ? &cpu_x86_64 : machine == EM_AARCH64 ? &cpu_aarch64 : nullptr;
}

/* In bytes. */
static inline int32_t cpu_pushed_by_call(const struct cpu *cpu)
{
    return cpu->link == NO_REGISTER ? WORD_BYTES : 0;
}

static inline uint32_t register_bit(unsigned number)
{
    return number < REGISTER_COUNT ? UINT32_C(1) << number : 0;
}

static inline bool registers_have(const struct registers *registers, unsigned number)
{
    return registers->known & register_bit(number);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    if (number == PC_COLUMN)
        registers->pc = value;
    else if (number < REGISTER_COUNT)
        registers->value[number] = value;
    registers->known |= register_bit(number);
}

/* The registers that a caller can count on, the stack pointer included. */
static inline uint32_t cpu_kept_mask(const struct cpu *cpu)
{
    uint32_t mask = register_bit(cpu->sp);
    for (size_t i = 0; i < cpu->kept.count; i++)
        mask |= register_bit(cpu->kept.numbers[i]);
    return mask;
}
