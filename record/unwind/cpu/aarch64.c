/* Instructions are decoded here: Capstone 4 knows neither signed returns nor SVE. */
#include "record/unwind/cpu/cpu.h"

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

static const uint8_t system_call[] = {0x01, 0, 0, 0xd4};
/* mov x0, x19 */
static const uint8_t context_exit[] = {0xe0, 0x03, 0x13, 0xaa};
/* mov x8, #SYS_exit; svc #0 */
static const uint8_t thread_exit[] = {0xa8, 0x0b, 0x80, 0xd2, 0x01, 0, 0, 0xd4};

static uint32_t field(uint32_t word, unsigned lowest, unsigned width)
{
    return word >> lowest & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return (field(word, lowest, width) ^ sign) - sign;
}

/* In most fields, 31 is the zero register. */
static uint8_t data_register(uint32_t word, unsigned lowest)
{
    return field(word, lowest, 5) == SP ? NO_REGISTER : field(word, lowest, 5);
}

static void describe_branch(uint32_t word, uint64_t address, struct instruction *instruction)
{
    int64_t distance = 0;
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        distance = signed_field(word, 0, 26);
    } else if ((word & 0x7c000000) == 0x34000000 || word >> 24 == 0x54) { /* cbz, tbz, b.cond */
        instruction->flow = FLOW_BRANCH;
        distance = signed_field(word, 5, field(word, 25, 1) ? 14 : 19);
    } else if ((word & 0xfe9ff000) == 0xd61f0000) { /* br, blr, ret; also authenticated */
        unsigned operation = field(word, 21, 2), through = field(word, 5, 5);
        bool is_stub = through == 16 || through == 17; /* the registers of PLTs and veneers */
        bool is_return = operation == 2 && through >= LR;
        instruction->flow = operation == 1 ? FLOW_CALL
                            : is_return    ? FLOW_RETURN
                            : is_stub      ? FLOW_TAIL_CALL
                                           : FLOW_INDIRECT;
        return;
    } else if ((word & 0xfff00000) == 0xd5300000) { /* mrs */
        instruction->clobbered = register_bit(data_register(word, 0));
    } else if ((word & 0xffe0001f) == 0xd4000001) { /* svc */
        instruction->clobbered = register_bit(0);
    } else if (word >> 24 != 0xd5) { /* no hint or barrier either */
        instruction->flow = FLOW_TRAP;
    }
    instruction->target = address + distance * INSTRUCTION_BYTES;
}

struct access {
    bool is_load, is_whole_register, writes_back, is_post_indexed;
    unsigned count;
    int64_t offset;
};

static void describe_access(uint32_t word, struct access access, struct instruction *instruction)
{
    uint8_t base = field(word, 5, 5);
    bool is_vector = field(word, 26, 1);
    for (unsigned i = 0; i < access.count && !is_vector; i++) {
        uint8_t data = data_register(word, 10 * i);
        int64_t offset = (access.is_post_indexed ? 0 : access.offset) + i * WORD_BYTES;
        if (access.is_whole_register && !(access.is_load && data == base))
            instruction_add_move(instruction, access.is_load ? MOVE_LOAD : MOVE_STORE, data, base,
                                 offset);
        else if (access.is_load)
            instruction->clobbered |= register_bit(data);
    }
    if (access.writes_back)
        instruction_add_move(instruction, MOVE_ADD, base, base, access.offset);
}

static void describe_load_or_store(uint32_t word, struct instruction *instruction)
{
    unsigned size = field(word, 30, 2);
    bool is_vector = field(word, 26, 1);
    struct access access = {
        .count = 1, .is_load = field(word, 22, 2) != 0, .is_whole_register = size == 3};
    if ((word & 0x3a000000) == 0x28000000) { /* a pair */
        unsigned mode = field(word, 23, 2);
        access = (struct access){.is_load = field(word, 22, 1),
                                 .is_whole_register = size == 2,
                                 .writes_back = mode & 1,
                                 .is_post_indexed = mode == 1,
                                 .count = 2,
                                 .offset = signed_field(word, 15, 7) *
                                           (4 << (is_vector ? size : size / 2))};
    } else if ((word & 0xffc00000) == 0xf9800000) { /* prfm */
        return;
    } else if ((word & 0x3b000000) == 0x39000000) { /* an unsigned offset */
        access.offset = field(word, 10, 12) << size;
    } else if ((word & 0x3b200000) == 0x38000000) { /* a signed one */
        access.offset = signed_field(word, 12, 9);
        access.writes_back = field(word, 10, 1);
        access.is_post_indexed = field(word, 10, 2) == 1;
    } else { /* literal, indexed, atomic, or a vector structure */
        access.is_whole_register = false;
        access.is_load |= (word & 0x3b200c00) != 0x38200800;
        if ((word & 0xbe800000) == 0x0c800000)
            instruction->clobbered = register_bit(field(word, 5, 5));
    }
    describe_access(word, access, instruction);
}

static void describe_arithmetic(uint32_t word, struct instruction *instruction)
{
    bool sets_flags = field(word, 29, 1);
    if ((word & 0xbf800000) == 0x91000000) { /* add or sub of a constant */
        int64_t amount = field(word, 10, 12) << 12 * field(word, 22, 1);
        instruction_add_move(instruction, MOVE_ADD, field(word, 0, 5), field(word, 5, 5),
                             field(word, 30, 1) ? -amount : amount);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        instruction_add_move(instruction, MOVE_ADD, data_register(word, 0), data_register(word, 16),
                             0);
    } else if (word >> 16 == 0xdac1) { /* signs or authenticates: it is the same address */
        return;
    } else if ((word & 0x1fe00000) != 0x1a400000) { /* ccmp has flags where others have a result */
        bool is_extended_sum = (word & 0x1f200000) == 0x0b200000 && !sets_flags;
        bool is_mask = (word & 0x1f800000) == 0x12000000 && field(word, 29, 2) != 3;
        instruction->clobbered =
            register_bit(is_extended_sum || is_mask ? field(word, 0, 5) : data_register(word, 0));
    }
}

static bool decode(struct decoder *, const struct code *code, uint64_t address,
                   struct instruction *instruction)
{
    uint32_t word;
    const uint8_t *bytes = code_at(code, address, sizeof word);
    if (!bytes || address % INSTRUCTION_BYTES)
        return false;
    memcpy(&word, bytes, sizeof word);
    *instruction = (struct instruction){.size = INSTRUCTION_BYTES};
    unsigned group = field(word, 25, 4);
    if ((group & 0xe) == 0xa)
        describe_branch(word, address, instruction);
    else if ((group & 0x5) == 0x4)
        describe_load_or_store(word, instruction);
    else if ((group & 0xe) == 0x8 || (group & 0x7) == 0x5)
        describe_arithmetic(word, instruction);
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
        instruction->clobbered = register_bit(field(word, 0, 5));
    else if (group == 0)
        instruction->flow = FLOW_TRAP;
    return true;
}

static bool follows_call(const struct code *code, uint64_t address, uint64_t *target)
{
    struct instruction before = {};
    decode(nullptr, code, address - INSTRUCTION_BYTES, &before);
    *target = before.target;
    return before.flow == FLOW_CALL;
}

const struct cpu cpu_aarch64 = {
    .sp = SP,
    .fp = FP,
    .link = LR,
    .pc = PC_COLUMN,
    .kept = {kept, LENGTH_OF(kept)},
    .perf = {all, LENGTH_OF(all)},
    .address_mask = (UINT64_C(1) << 48) - 1,
    .signal_return = {signal_return, sizeof signal_return},
    .signal_context = {all, LENGTH_OF(all)},
    .signal_context_offset = 128 + 176 + 8, /* siginfo_t, ucontext_t.uc_mcontext, its regs */
    .system_call = {system_call, sizeof system_call},
    .context_exit = {context_exit, sizeof context_exit},
    .thread_exit = {thread_exit, sizeof thread_exit},
    .follows_call = follows_call,
    .decode = decode,
};
