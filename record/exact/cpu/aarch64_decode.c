#include "record/exact/cpu/aarch64.h"

enum {
    NOP = 0xd503201f
};

static int64_t signed_field(uint32_t word, unsigned low, unsigned bits)
{
    return (int32_t)(word << (32 - low - bits)) >> (32 - bits);
}

static bool decode_flow(uint32_t word, struct instruction *instruction)
{
    int64_t distance = 0;
    if ((word & 0x7c000000) == 0x14000000) { /* B, BL */
        instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        distance = signed_field(word, 0, 26);
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
        instruction->flow = FLOW_BRANCH; /* B.cond, CBZ, CBNZ */
        distance = signed_field(word, 5, 19);
    } else if (a64_is_test_branch(word)) {
        instruction->flow = FLOW_BRANCH;
        distance = signed_field(word, 5, 14);
    } else if ((word & 0xfe000000) == 0xd6000000) { /* BR, BLR, RET, also with authentication */
        unsigned kind = word >> 21 & 7;
        instruction->flow = kind == 0   ? FLOW_INDIRECT_JUMP
                            : kind == 1 ? FLOW_INDIRECT_CALL
                                        : FLOW_END;
        instruction->is_unmovable = kind == 1;
        return true;
    } else if ((word & 0xff000000) == 0xd4000000 || word >> 16 == 0) { /* SVC, BRK; UDF */
        instruction->flow = (word & 0xffe0001f) == 0xd4000001 ? FLOW_NEXT : FLOW_END;
        instruction->is_unmovable = instruction->flow == FLOW_NEXT;
        return true;
    } else {
        return false;
    }
    instruction->target = instruction->address + distance * 4;
    return true;
}

static void decode_reference(struct decoder *decoder, uint32_t word,
                             struct instruction *instruction)
{
    uint64_t page = decoder->pages[word >> 5 & 31];
    if (a64_is_adr(word)) {
        int64_t distance = signed_field(word, 5, 19) * 4 + (word >> 29 & 3);
        if (a64_is_adrp(word)) {
            instruction->target =
                (instruction->address & -(uint64_t)A64_PAGE_SIZE) + distance * A64_PAGE_SIZE;
            decoder->pages[word & 31] = instruction->target;
        } else {
            instruction->target = instruction->address + distance;
            instruction->reference = REFERENCE_ADDRESS;
        }
    } else if (a64_is_literal_load(word)) {
        instruction->target = instruction->address + signed_field(word, 5, 19) * 4;
        instruction->reference = REFERENCE_MEMORY;
        /* Into a vector register, or a prefetch: no register is free to hold the address. */
        instruction->is_unmovable = word >> 26 & 1 || word >> 30 == 3 || (word & 31) == 31;
    } else if ((word & 0xffc00000) == 0x91000000 && page) { /* ADD, after ADRP */
        instruction->target = page + (word >> 10 & 0xfff);
        instruction->reference = REFERENCE_ADDRESS;
    }
}

static bool lowers_sp(uint32_t word)
{
    return (word & 0xff8003ff) == 0xd10003ff || /* SUB sp, sp, #n */
           (word & 0x3be003e0) == 0x29a003e0 || /* STP ..., [sp, #-n]! */
           (word & 0x3b700fe0) == 0x38100fe0;   /* STR ..., [sp, #-n]! */
}

static bool raises_sp(uint32_t word)
{
    return (word & 0xff8003ff) == 0x910003ff || /* ADD sp, sp, #n */
           (word & 0x3be003e0) == 0x28c003e0 || /* LDP ..., [sp], #n */
           (word & 0x3b700fe0) == 0x384007e0;   /* LDR ..., [sp], #n */
}

bool aarch64_decode(struct decoder *decoder, const uint8_t *bytes, size_t available,
                    uint64_t address, struct instruction *instruction)
{
    uint32_t word;
    if (available < sizeof word || address % sizeof word)
        return false;
    memcpy(&word, bytes, sizeof word);
    *instruction = (struct instruction){address,
                                        .bytes = bytes,
                                        .size = sizeof word,
                                        .is_padding = word == NOP || !word,
                                        .opens_frame = lowers_sp(word),
                                        .closes_frame = raises_sp(word)};
    if (!decode_flow(word, instruction))
        decode_reference(decoder, word, instruction);
    return true;
}
