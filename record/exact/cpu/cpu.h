/*
 * What patching needs of an instruction set. Every instruction of a module is read before the
 * program may start, so the decoders tell only lengths, control flow and addresses.
 */
#pragma once

#include "common/containers/array.h"
#include "record/exact/protocol.h"

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH,
    FLOW_CALL,
    FLOW_INDIRECT_CALL,
    FLOW_JUMP, /* from here on, the next instruction is not reached */
    FLOW_INDIRECT_JUMP,
    FLOW_END,
};

enum reference {
    REFERENCE_NONE,
    REFERENCE_CONSTANT, /* an operand that could be an absolute address */
    REFERENCE_ADDRESS,  /* computed from the pc */
    REFERENCE_MEMORY,   /* read or written, relative to the pc */
};

struct instruction {
    uint64_t address;
    uint64_t target; /* of a direct jump or call, else of the reference */
    const uint8_t *bytes;
    uint8_t size;
    uint8_t flow, reference;
    uint8_t operand_at; /* x86-64: the position of the ModRM byte, or of a jump's opcode */
    bool is_padding;
    bool is_unmovable;
    bool opens_frame;   /* it lowers the stack pointer */
    bool closes_frame;  /* it raises it */
    bool meets_scratch; /* it uses memory under the stack pointer that stubs use too */
};

static inline bool instruction_is_jump(const struct instruction *instruction)
{
    return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

static inline bool instruction_stops(const struct instruction *instruction)
{
    return instruction->flow >= FLOW_JUMP;
}

/* What earlier instructions left in registers. Zero it at the start of a run of code. */
struct decoder {
    uint64_t pages[32];
};

/* Addresses are link-time addresses of the module, also those of its stubs. */
struct assembler {
    byte_array code;
    uint64_t start; /* of code */
    uint64_t bias;
    const struct stub_links *links;
    bool out_of_reach;
};

static inline uint64_t assembler_here(const struct assembler *out)
{
    return out->start + out->code.count;
}

struct counting_site {
    enum counting counting;
    uint32_t number;
    uint64_t entry;   /* for first calls: the function */
    uint64_t restore; /* and what the agent is to put back there */
};

/* Compilers' jump tables hold offsets from the table, or from a label in the function. */
struct table_form {
    uint8_t width, shift;
    bool is_signed;
};

struct patch_cpu {
    uint8_t alignment;        /* of instructions; above 1, it is also the size of each */
    uint8_t jump_size;        /* of a jump that reaches the stubs */
    uint8_t short_jump_size;  /* of one that reaches 128 bytes; 0 if there is none */
    uint8_t stack_register;   /* by DWARF number */
    uint8_t entry_frame_size; /* the frame address minus the stack pointer, after a call */
    uint64_t reach;
    const struct table_form *table_forms; /* up to a width of 0 */

    /* False if the bytes are no instruction. */
    bool (*decode)(struct decoder *decoder, const uint8_t *bytes, size_t available,
                   uint64_t address, struct instruction *instruction);

    /* Keeps every register and flag. Returns where the count begins, in what it has written. */
    uint64_t (*count)(struct assembler *out, const struct counting_site *site);
    /* Goes to the agent's hook, with the address of what is written next as sixth argument. */
    void (*hook)(struct assembler *out, enum agent_hook hook);
    /* The same effect from another place. A jump or call goes to `target`. */
    void (*move)(struct assembler *out, const struct instruction *instruction, uint64_t target);
    void (*jump)(struct assembler *out, uint64_t target);
    void (*short_jump)(struct assembler *out, uint64_t target);
};

extern const struct patch_cpu patch_cpu_x86_64, patch_cpu_aarch64;

bool x86_64_decode(struct decoder *decoder, const uint8_t *bytes, size_t available,
                   uint64_t address, struct instruction *instruction);
bool aarch64_decode(struct decoder *decoder, const uint8_t *bytes, size_t available,
                    uint64_t address, struct instruction *instruction);

/* Stubs keep registers at the far end of the red zone, from here down to 128 bytes under rsp. */
enum {
    X86_64_SCRATCH_TOP = -108
};
