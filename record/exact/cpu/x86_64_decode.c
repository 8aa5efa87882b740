#include "record/exact/cpu/cpu.h"

/*
 * What follows each opcode, as in the opcode maps of the Intel and AMD manuals:
 *   .  nothing        m  ModRM             x  not valid in 64-bit mode   p  a prefix
 *   b  8 bits         B  ModRM, 8 bits     w  16 bits                    r  REX
 *   z  16 or 32 bits  Z  ModRM, the same   v  16, 32 or 64 bits          e  24 bits
 *   j  8-bit jump     J  32-bit jump       o  an address                 *  another map
 *   g  ModRM, and for TEST an immediate    c  ModRM that is always a register
 */
static const char ONE_BYTE_MAP[] = "mmmmbzxxmmmmbzx*"
                                   "mmmmbzxxmmmmbzxx"
                                   "mmmmbzpxmmmmbzpx"
                                   "mmmmbzpxmmmmbzpx"
                                   "rrrrrrrrrrrrrrrr"
                                   "................"
                                   "xx*mppppzZbB...."
                                   "jjjjjjjjjjjjjjjj"
                                   "BZxBmmmmmmmmmmm*"
                                   "..........x....."
                                   "oooo....bz......"
                                   "bbbbbbbbvvvvvvvv"
                                   "BBw.**BZe.w..bx."
                                   "mmmmxxx.mmmmmmmm"
                                   "jjjjbbbbJJxj...."
                                   "p.pp..gg......mm";
static const char TWO_BYTE_MAP[] = "mmmmx.....x.xm.B"
                                   "mmmmmmmmmmmmmmmm"
                                   "ccccxxxxmmmmmmmm"
                                   "......x.*x*xxxxx"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "BBBBmmm.xmxxmmmm"
                                   "JJJJJJJJJJJJJJJJ"
                                   "mmmmmmmmmmmmmmmm"
                                   "...mBmmm...mBmmm"
                                   "mmmmmmmmmmBmmmmm"
                                   "mmBmBBBm........"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm";

enum {
    MAX_SIZE = 15,
    LOOKAHEAD = 32, /* more than can be read before the size is checked */
    REX_B = 1,
    REX_W = 8,
    RSP = 4,
    MAP_0F = 0x100,
    OTHER_MAP = 0x200, /* no opcode there changes the flow */
};

struct parse {
    const uint8_t *bytes;
    unsigned at, opcode;
    uint8_t rex, modrm;
    bool short_operand, short_address;
    bool is_pc_relative, is_stack_relative;
    int64_t displacement;
};

static int64_t take_signed(struct parse *parse, unsigned size)
{
    int64_t value;
    memcpy(&value, parse->bytes + parse->at, sizeof value);
    parse->at += size;
    unsigned unused = 64 - 8 * size;
    return (int64_t)((uint64_t)value << unused) >> unused;
}

static char take_prefixes_and_opcode(struct parse *parse)
{
    while (parse->at < MAX_SIZE) {
        uint8_t byte = parse->bytes[parse->at++];
        char form = ONE_BYTE_MAP[byte];
        if (form != 'p' && form != 'r') {
            parse->opcode = byte;
            return form;
        }
        parse->rex = form == 'r' ? byte : 0;
        parse->short_operand |= byte == 0x66;
        parse->short_address |= byte == 0x67;
    }
    return 'x';
}

/* After a VEX, EVEX or XOP prefix of `size` more bytes. */
static char take_vector_opcode(struct parse *parse, unsigned size, unsigned map)
{
    uint8_t opcode = parse->bytes[parse->at + size];
    parse->at += size + 1;
    parse->opcode = OTHER_MAP;
    switch (map) {
    case 1:
        return opcode == 0x77 ? '.' : TWO_BYTE_MAP[opcode] == 'B' ? 'B' : 'm';
    case 2:
    case 5:
    case 6:
    case 9:
        return 'm';
    case 3:
    case 8:
        return 'B';
    case 10:
        return 'Z';
    default:
        return 'x';
    }
}

static char take_escape(struct parse *parse)
{
    uint8_t next = parse->bytes[parse->at];
    switch (parse->opcode) {
    case 0x0f:
        parse->at++;
        parse->opcode = MAP_0F | next;
        if (TWO_BYTE_MAP[next] != '*')
            return TWO_BYTE_MAP[next];
        return take_vector_opcode(parse, 0, next == 0x38 ? 2 : 3);
    case 0xc5:
        return take_vector_opcode(parse, 1, 1);
    case 0x62:
        return take_vector_opcode(parse, 3, next & 7);
    default: /* three-byte VEX; XOP, which shares its opcode with POP */
        if (parse->opcode == 0x8f && (next & 31) < 8)
            return 'm';
        return take_vector_opcode(parse, 2, next & 31);
    }
}

static void take_modrm(struct parse *parse)
{
    parse->modrm = parse->bytes[parse->at++];
    unsigned mode = parse->modrm >> 6, base = parse->modrm & 7;
    if (mode == 3)
        return;
    parse->is_pc_relative = mode == 0 && base == 5;
    if (base == 4) {
        base = parse->bytes[parse->at++] & 7;
        parse->is_stack_relative = base == RSP && !(parse->rex & REX_B);
    }
    if (mode || base == 5)
        parse->displacement = take_signed(parse, mode == 1 ? 1 : 4);
}

static unsigned modrm_digit(const struct parse *parse)
{
    return parse->modrm >> 3 & 7;
}

static unsigned immediate_size(const struct parse *parse, char form)
{
    unsigned word = parse->short_operand && !(parse->rex & REX_W) ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
    case 'Z':
    case 'J':
        return word;
    case 'v':
        return parse->rex & REX_W ? 8 : word;
    case 'o':
        return parse->short_address ? 4 : 8;
    case 'g':
        return modrm_digit(parse) > 1 ? 0 : parse->opcode == 0xf6 ? 1 : word;
    default:
        return 0;
    }
}

static void classify_group_5(const struct parse *parse, struct instruction *instruction)
{
    unsigned digit = modrm_digit(parse);
    if (digit < 2 || digit > 5)
        return;
    instruction->flow = digit < 4 ? FLOW_INDIRECT_CALL : FLOW_INDIRECT_JUMP;
    bool uses_stack = parse->is_stack_relative || (parse->modrm == 0xd4 && !(parse->rex & REX_B));
    instruction->is_unmovable |= digit & 1 || (digit == 2 && uses_stack);
}

static void classify(const struct parse *parse, int64_t immediate, struct instruction *instruction)
{
    switch (parse->opcode) {
    case 0x50 ... 0x57:
        instruction->opens_frame = true;
        break;
    case 0x58 ... 0x5f:
    case 0xc9: /* LEAVE */
        instruction->closes_frame = true;
        break;
    case 0x81:
    case 0x83:
        instruction->opens_frame = parse->rex == 0x48 && parse->modrm == 0xec && immediate > 0;
        instruction->closes_frame = parse->rex == 0x48 && parse->modrm == 0xc4 && immediate > 0;
        break;
    case 0x70 ... 0x7f:
    case MAP_0F + 0x80 ... MAP_0F + 0x8f:
        instruction->flow = FLOW_BRANCH;
        break;
    case 0xe0 ... 0xe3: /* LOOP and JRCXZ have no long form */
        instruction->flow = FLOW_BRANCH;
        instruction->is_unmovable = true;
        break;
    case 0xc7:
        if (parse->modrm == 0xf8) { /* XBEGIN */
            instruction->flow = FLOW_BRANCH;
            instruction->is_unmovable = true;
        }
        break;
    case 0xe8:
        instruction->flow = FLOW_CALL;
        break;
    case 0xe9:
    case 0xeb:
        instruction->flow = FLOW_JUMP;
        break;
    case 0xc2:
    case 0xc3:
    case 0xca:
    case 0xcb:
    case 0xcf:
    case 0xf4:
    case MAP_0F + 0x0b:
        instruction->flow = FLOW_END;
        break;
    case 0xcc:
        instruction->is_padding = instruction->is_unmovable = true;
        break;
    case 0xcd: /* a thread that is cancelled in a system call is unwound from there */
    case MAP_0F + 0x05:
        instruction->is_unmovable = true;
        break;
    case 0x90:
        instruction->is_padding = !(parse->rex & REX_B) && parse->bytes[0] != 0xf3;
        break;
    case MAP_0F + 0x1f:
        instruction->is_padding = true;
        break;
    case 0xff:
        classify_group_5(parse, instruction);
        break;
    default:
        break;
    }
}

static void find_target(const struct parse *parse, int64_t immediate,
                        struct instruction *instruction)
{
    uint64_t next = instruction->address + instruction->size;
    if (instruction_is_jump(instruction) || instruction->flow == FLOW_CALL) {
        instruction->target = next + immediate;
    } else if (parse->is_pc_relative) {
        instruction->target = next + parse->displacement;
        instruction->reference = parse->opcode == 0x8d ? REFERENCE_ADDRESS : REFERENCE_MEMORY;
        instruction->is_unmovable |= parse->short_address;
    } else if ((parse->opcode & ~7u) == 0xb8 || parse->opcode == 0xc7 || parse->opcode == 0x68) {
        instruction->target = immediate;
        instruction->reference = REFERENCE_CONSTANT;
    }
}

bool x86_64_decode(struct decoder *, const uint8_t *bytes, size_t available, uint64_t address,
                   struct instruction *instruction)
{
    uint8_t padded[LOOKAHEAD + sizeof(uint64_t)];
    struct parse parse = {.bytes = bytes};
    if (available < sizeof padded)
        parse.bytes = memcpy(memset(padded, 0, sizeof padded), bytes, available);
    char form = take_prefixes_and_opcode(&parse);
    if (form == '*')
        form = take_escape(&parse);
    *instruction = (struct instruction){address, .bytes = bytes, .operand_at = parse.at - 1};
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'g') {
        instruction->operand_at = parse.at;
        take_modrm(&parse);
    }
    parse.at += form == 'c';
    unsigned size = immediate_size(&parse, form);
    int64_t immediate = size ? take_signed(&parse, size) : 0;
    /* Intel and AMD disagree on what a 16-bit jump is. */
    if (form == 'x' || (form == 'J' && size == 2) || parse.at > MIN(available, MAX_SIZE))
        return false;
    instruction->size = parse.at;
    instruction->meets_scratch = parse.is_stack_relative && parse.displacement < X86_64_SCRATCH_TOP;
    classify(&parse, immediate, instruction);
    find_target(&parse, immediate, instruction);
    return true;
}
