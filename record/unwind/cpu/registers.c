/* Registers as the kernel hands them over. Declared in unwind.h. */
#include "record/unwind/cpu/cpu.h"

bool registers_can_unwind(uint16_t machine)
{
    return cpu_of_machine(machine);
}

uint64_t registers_perf_mask(uint16_t machine)
{
    const struct cpu *cpu = cpu_of_machine(machine);
    uint64_t mask = 0;
    for (size_t bit = 0; cpu && bit < cpu->perf.count; bit++)
        if (cpu->perf.numbers[bit] != NO_REGISTER)
            mask |= UINT64_C(1) << bit;
    return mask;
}

void registers_from_perf(struct registers *registers, uint16_t machine, uint64_t mask,
                         const void *values)
{
    const struct cpu *cpu = cpu_of_machine(machine);
    registers->machine = machine;
    registers->known = 0;
    registers->pc = 0;
    for (const uint8_t *next = values; cpu && mask; mask &= mask - 1, next += WORD_BYTES) {
        size_t bit = __builtin_ctzll(mask);
        uint64_t value;
        memcpy(&value, next, sizeof value);
        if (bit < cpu->perf.count)
            registers_set(registers, cpu->perf.numbers[bit], value);
    }
}

void registers_from_pc_and_sp(struct registers *registers, uint16_t machine, uint64_t pc,
                              uint64_t sp)
{
    const struct cpu *cpu = cpu_of_machine(machine);
    *registers = (struct registers){.machine = machine, .pc = pc};
    if (cpu)
        registers_set(registers, cpu->sp, sp);
}

uint64_t registers_sp(const struct registers *registers)
{
    const struct cpu *cpu = cpu_of_machine(registers->machine);
    return cpu && registers_have(registers, cpu->sp) ? registers->value[cpu->sp] : 0;
}
