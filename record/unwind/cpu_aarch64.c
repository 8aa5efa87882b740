#include "record/unwind/cpu.h"

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    INSTRUCTION_BYTES = 4,
};

static const uint8_t kept[] = {FP, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28};

/* Samples and signal contexts have the same order. */
static const uint8_t all[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                              11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                              22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC_COLUMN};

/* mov x8, #SYS_rt_sigreturn; svc #0 */
static const uint8_t signal_return[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4};

static bool is_call(uint32_t word)
{
    bool is_bl = (word & 0xfc000000) == 0x94000000;
    bool is_blr = (word & 0xfefff000) == 0xd63f0000; /* with or without authentication */
    return is_bl || is_blr;
}

static bool ends_with_call(const uint8_t *code, size_t size)
{
    uint32_t word = 0;
    if (size >= INSTRUCTION_BYTES)
        memcpy(&word, code + size - INSTRUCTION_BYTES, sizeof word);
    return is_call(word);
}

const struct cpu cpu_aarch64 = {
    .sp = SP,
    .fp = FP,
    .link = LR,
    .pc = PC_COLUMN,
    .kept = {kept, LENGTH_OF(kept)},
    .perf = {all, LENGTH_OF(all)},
    .address_mask = (UINT64_C(1) << 48) - 1,
    .signal_return = signal_return,
    .signal_return_size = sizeof signal_return,
    .signal_context = {all, LENGTH_OF(all)},
    .signal_context_offset = 128 + 176 + 8, /* siginfo_t, ucontext_t.uc_mcontext, its regs */
    .ends_with_call = ends_with_call,
};
