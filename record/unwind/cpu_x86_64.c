#include "record/unwind/cpu.h"

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP
};

static const uint8_t kept[] = {RBP, RBX, R12, R13, R14, R15};

/* The gap is the flags and the segment registers. */
static const uint8_t perf[] = {
    RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, PC_COLUMN, [9 ... 15] = NO_REGISTER,
    R8,  R9,  R10, R11, R12, R13, R14, R15};

/* mov $SYS_rt_sigreturn, %rax; syscall */
static const uint8_t signal_return[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};

static const uint8_t signal_context[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,      RDI,
                                         RSI, RBP, RBX, RDX, RAX, RCX, RSP, PC_COLUMN};

/* Of `ff /2`, from its opcode on; 0 for any other instruction. */
static size_t indirect_call_size(const uint8_t *code, size_t available)
{
    unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
    if (code[0] != 0xff || operation != 2)
        return 0;
    size_t size = 2;
    if (mode == 3)
        return size;
    if (base == 4 && available > size)
        base = code[size++] & 7;
    else if (base == 4)
        return 0;
    return size + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static bool ends_with_call(const uint8_t *code, size_t size)
{
    if (size >= 5 && code[size - 5] == 0xe8)
        return true;
    for (size_t length = 2; length <= size; length++)
        if (indirect_call_size(code + size - length, length) == length)
            return true;
    return false;
}

const struct cpu cpu_x86_64 = {
    .sp = RSP,
    .fp = RBP,
    .link = NO_REGISTER,
    .pc = RIP,
    .kept = {kept, LENGTH_OF(kept)},
    .perf = {perf, LENGTH_OF(perf)},
    .address_mask = UINT64_MAX,
    .signal_return = signal_return,
    .signal_return_size = sizeof signal_return,
    .signal_context = {signal_context, LENGTH_OF(signal_context)},
    .signal_context_offset = 40, /* ucontext_t.uc_mcontext */
    .ends_with_call = ends_with_call,
};
