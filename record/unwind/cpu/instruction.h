/* What an instruction does to the pc, the registers and the stack, in terms that fit any CPU. */
#pragma once

#include "common/base.h"

#include <string.h>

struct code {
    const uint8_t *bytes;
    uint64_t address, size;
};

struct code_pattern {
    const uint8_t *bytes;
    size_t size; /* 0 matches nothing */
};

/* nullptr unless all `size` bytes are there. */
static inline const uint8_t *code_at(const struct code *code, uint64_t address, size_t size)
{
    uint64_t offset = address - code->address;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): code with no bytes has no size */
    return offset < code->size && size <= code->size - offset ? code->bytes + offset : nullptr;
}

static inline bool code_matches(const struct code *code, uint64_t address,
                                struct code_pattern pattern)
{
    const uint8_t *bytes = code_at(code, address, pattern.size);
    return bytes && pattern.size && memcmp(bytes, pattern.bytes, pattern.size) == 0;
}

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to the target or the next instruction */
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_TAIL_CALL, /* through a pointer, as in a PLT stub */
    FLOW_INDIRECT,  /* a switch or a tail call */
    FLOW_TRAP,
};

enum move_kind {
    MOVE_ADD,   /* data = base + offset */
    MOVE_LOAD,  /* data = the word at base + offset */
    MOVE_STORE, /* the reverse */
    MOVE_COPY,  /* the word just below data = the word at base + offset */
};

/* NO_REGISTER stands for anything that is not a whole register. */
struct move {
    enum move_kind kind;
    uint8_t data, base;
    int64_t offset;
};

struct instruction {
    enum flow flow;
    uint8_t size, move_count;
    uint32_t clobbered; /* registers that get, after the moves, a value of no interest */
    uint64_t target;
    struct move moves[3];
};

static inline void instruction_add_move(struct instruction *instruction, enum move_kind kind,
                                        uint8_t data, uint8_t base, int64_t offset)
{
    instruction->moves[instruction->move_count++] = (struct move){kind, data, base, offset};
}

/* Capstone's state, opened on first use. A zeroed one is ready. */
struct decoder {
    size_t capstone;
    struct cs_insn *decoded;
};

void decoder_deinit(struct decoder *decoder);
