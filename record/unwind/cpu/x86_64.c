#include "record/unwind/cpu/cpu.h"

#include <capstone/capstone.h>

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

static const uint8_t system_call[] = {0x0f, 0x05};
/* mov %eax, %edi; xor %eax, %eax; mov $SYS_exit, %al; syscall */
static const uint8_t thread_exit[] = {0x89, 0xc7, 0x31, 0xc0, 0xb0, 0x3c, 0x0f, 0x05};
/* mov %rbx, %rsp */
static const uint8_t context_exit[] = {0x48, 0x89, 0xdc};
/* mov 160(%rdx), %rsp */
static const uint8_t context_switch[] = {0x48, 0x8b, 0xa2, 0xa0, 0, 0, 0};

static const uint8_t signal_context[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,      RDI,
                                         RSI, RBP, RBX, RDX, RAX, RCX, RSP, PC_COLUMN};

/* Of a ModRM byte and what it brings with it. At least that byte is available. */
static size_t operand_size(const uint8_t *code, size_t available)
{
    unsigned mode = code[0] >> 6, base = code[0] & 7;
    if (mode == 3)
        return 1;
    bool has_index = base == 4;
    if (has_index && available > 1)
        base = code[1] & 7;
    return 1 + has_index + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static bool follows_call(const struct code *code, uint64_t address, uint64_t *target)
{
    *target = 0;
    const uint8_t *bytes = code_at(code, address - 5, 5);
    if (bytes && bytes[0] == 0xe8) {
        int32_t distance;
        memcpy(&distance, bytes + 1, sizeof distance);
        *target = address + distance;
        return true;
    }
    for (size_t size = 2; size <= 7 && (bytes = code_at(code, address - size, size)); size++)
        if (bytes[0] == 0xff && (bytes[1] >> 3 & 7) == 2 &&
            operand_size(bytes + 1, size - 1) == size - 1)
            return true;
    return false;
}

/* Each register under all its names, the 64-bit one first. */
#define LETTERED(letter)                                                                           \
    {X86_REG_R##letter##X, X86_REG_E##letter##X, X86_REG_##letter##X, X86_REG_##letter##L,         \
     X86_REG_##letter##H}
#define NAMED(name) {X86_REG_R##name, X86_REG_E##name, X86_REG_##name, X86_REG_##name##L}
#define NUMBERED(name) {X86_REG_##name, X86_REG_##name##D, X86_REG_##name##W, X86_REG_##name##B}
static const uint16_t names[RIP][5] = {LETTERED(A),   LETTERED(D),   LETTERED(C),   LETTERED(B),
                                       NAMED(SI),     NAMED(DI),     NAMED(BP),     NAMED(SP),
                                       NUMBERED(R8),  NUMBERED(R9),  NUMBERED(R10), NUMBERED(R11),
                                       NUMBERED(R12), NUMBERED(R13), NUMBERED(R14), NUMBERED(R15)};

static uint8_t number_of(unsigned name, size_t names_to_try)
{
    for (size_t form = 0; name != X86_REG_INVALID && form < names_to_try; form++)
        for (unsigned number = 0; number < RIP; number++)
            if (names[number][form] == name)
                return number;
    return NO_REGISTER;
}

static uint8_t whole_register(const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG ? number_of(operand->reg, 1) : NO_REGISTER;
}

/* Of an operand of the form offset(%base). */
static uint8_t base_register(const cs_x86_op *operand)
{
    bool is_plain = operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
                    operand->mem.segment == X86_REG_INVALID;
    return is_plain ? number_of(operand->mem.base, 1) : NO_REGISTER;
}

static void add_pop(struct instruction *instruction, uint8_t popped)
{
    instruction_add_move(instruction, MOVE_LOAD, popped, RSP, 0);
    if (popped != RSP)
        instruction_add_move(instruction, MOVE_ADD, RSP, RSP, WORD_BYTES);
}

/* False for an instruction that does none of the things that moves describe. */
static bool describe_moves(const cs_insn *decoded, struct instruction *instruction)
{
    const cs_x86_op *to = &decoded->detail->x86.operands[0], *from = to + 1;
    uint8_t target = whole_register(to);
    switch (decoded->id) {
    case X86_INS_PUSH:
    case X86_INS_PUSHFQ:
        if (decoded->id == X86_INS_PUSH && to->type == X86_OP_MEM)
            instruction_add_move(instruction, MOVE_COPY, RSP, base_register(to), to->mem.disp);
        else
            instruction_add_move(instruction, MOVE_STORE, target, RSP, -WORD_BYTES);
        instruction_add_move(instruction, MOVE_ADD, RSP, RSP, -WORD_BYTES);
        return true;
    case X86_INS_POP:
    case X86_INS_POPFQ:
        add_pop(instruction, target);
        return true;
    case X86_INS_LEAVE:
        instruction_add_move(instruction, MOVE_ADD, RSP, RBP, 0);
        add_pop(instruction, RBP);
        return true;
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (target == NO_REGISTER || from->type != X86_OP_IMM)
            return false;
        instruction_add_move(instruction, MOVE_ADD, target, target,
                             decoded->id == X86_INS_ADD ? from->imm : -(int64_t)(int32_t)from->imm);
        return true;
    case X86_INS_LEA:
        instruction_add_move(instruction, MOVE_ADD, target, base_register(from), from->mem.disp);
        return target != NO_REGISTER;
    case X86_INS_MOV:
        if (to->type == X86_OP_MEM)
            instruction_add_move(instruction, MOVE_STORE, whole_register(from), base_register(to),
                                 to->mem.disp);
        else if (from->type == X86_OP_MEM)
            instruction_add_move(instruction, MOVE_LOAD, target, base_register(from),
                                 from->mem.disp);
        else
            instruction_add_move(instruction, MOVE_ADD, target, whole_register(from), 0);
        return to->type == X86_OP_MEM || target != NO_REGISTER;
    default:
        return false;
    }
}

static enum flow flow_of(csh capstone, const cs_insn *decoded)
{
    const cs_x86_op *target = &decoded->detail->x86.operands[0];
    switch (decoded->id) {
    case X86_INS_CALL:
        return FLOW_CALL;
    case X86_INS_RET:
        return FLOW_RETURN;
    case X86_INS_JMP:
        if (target->type == X86_OP_IMM)
            return FLOW_JUMP;
        return target->type == X86_OP_MEM && target->mem.base == X86_REG_RIP ? FLOW_TAIL_CALL
                                                                             : FLOW_INDIRECT;
    case X86_INS_HLT:
    case X86_INS_INT3:
    case X86_INS_UD2:
    case X86_INS_LJMP:
    case X86_INS_RETF:
    case X86_INS_RETFQ:
    case X86_INS_IRETQ:
        return FLOW_TRAP;
    default:
        return cs_insn_group(capstone, decoded, X86_GRP_BRANCH_RELATIVE) ? FLOW_BRANCH : FLOW_NEXT;
    }
}

/*
 * The size of an instruction with a VEX or EVEX prefix, or 0. Capstone 4 knows only some of them,
 * and none touches the stack pointer.
 */
static size_t vector_instruction_size(const uint8_t *code, size_t available)
{
    size_t prefix = code[0] == 0xc5 ? 2 : code[0] == 0xc4 ? 3 : code[0] == 0x62 ? 4 : 0;
    if (!prefix || available <= prefix + 1)
        return 0;
    unsigned map = prefix == 2 ? 1 : code[1] & 7, opcode = code[prefix];
    if (map == 1 && opcode == 0x77) /* vzeroupper */
        return prefix + 1;
    bool has_constant = map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                                  (opcode >= 0xc4 && opcode <= 0xc6)));
    size_t size =
        prefix + 1 + operand_size(code + prefix + 1, available - prefix - 1) + has_constant;
    return size <= available ? size : 0;
}

static bool decode(struct decoder *decoder, const struct code *code, uint64_t address,
                   struct instruction *instruction)
{
    const uint8_t *bytes = code_at(code, address, 1);
    size_t left = code->address + code->size - address;
    if (!bytes)
        return false;
    *instruction = (struct instruction){.size = vector_instruction_size(bytes, left)};
    if (instruction->size)
        return true;
    if (!decoder->decoded) {
        if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->capstone) != CS_ERR_OK)
            return false;
        cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
        decoder->decoded = memory_checked(cs_malloc(decoder->capstone));
    }
    cs_insn *decoded = decoder->decoded;
    if (!cs_disasm_iter(decoder->capstone, &bytes, &left, &address, decoded))
        return false;
    *instruction = (struct instruction){.size = decoded->size,
                                        .flow = flow_of(decoder->capstone, decoded),
                                        .target = decoded->detail->x86.operands[0].imm};
    if (instruction->flow != FLOW_NEXT || describe_moves(decoded, instruction))
        return true;
    cs_regs read, written;
    uint8_t read_count, written_count = 0;
    cs_regs_access(decoder->capstone, decoded, read, &read_count, written, &written_count);
    for (size_t i = 0; i < written_count; i++)
        instruction->clobbered |= register_bit(number_of(written[i], LENGTH_OF(names[0])));
    return true;
}

void decoder_deinit(struct decoder *decoder)
{
    if (!decoder->decoded)
        return;
    cs_free(decoder->decoded, 1);
    cs_close(&decoder->capstone);
}

const struct cpu cpu_x86_64 = {
    .sp = RSP,
    .fp = RBP,
    .link = NO_REGISTER,
    .pc = RIP,
    .kept = {kept, LENGTH_OF(kept)},
    .perf = {perf, LENGTH_OF(perf)},
    .address_mask = UINT64_MAX,
    .signal_return = {signal_return, sizeof signal_return},
    .signal_context = {signal_context, LENGTH_OF(signal_context)},
    .signal_context_offset = 40, /* ucontext_t.uc_mcontext */
    .system_call = {system_call, sizeof system_call},
    .context_exit = {context_exit, sizeof context_exit},
    .thread_exit = {thread_exit, sizeof thread_exit},
    .context_switch = {context_switch, sizeof context_switch},
    .follows_call = follows_call,
    .decode = decode,
};
