/* Stubs work in x0 to x2, which they keep on the stack, and use nothing that sets the flags. */
#include "record/exact/cpu/aarch64.h"

/* Opcodes, with registers and offsets of 0. */
enum {
    ADD = 0x8b000000,
    ADD_IMMEDIATE = 0x91000000,
    ADR = 0x10000000,
    ADRP = 0x90000000,
    B = 0x14000000,
    CBNZ = 0xb5000000,
    CBZ = 0xb4000000,
    EOR = 0xca000000,
    LDR = 0xf9400000,
    LDR_32 = 0xb9400000,
    LDRSW = 0xb9800000,
    MOVK = 0xf2800000,
    MOVZ = 0xd2800000,
    UBFM = 0xd3400000,
};

enum {
    LINK_REGISTER = 30
};

#define LOAD_LINK(out, to, member) load_link(out, to, offsetof(struct stub_links, member))

static void emit(struct assembler *out, uint32_t word)
{
    ARRAY_APPEND(&out->code, &word, sizeof word);
}

static uint32_t registers(unsigned to, unsigned first, unsigned second)
{
    return to | first << 5 | second << 16;
}

static uint32_t field(struct assembler *out, int64_t value, unsigned bits)
{
    out->out_of_reach |= value < -(INT64_C(1) << (bits - 1)) || value >= INT64_C(1) << (bits - 1);
    return (uint32_t)value & ((1u << bits) - 1);
}

static uint32_t distance_to(struct assembler *out, uint64_t target, unsigned bits)
{
    return field(out, (int64_t)(target - assembler_here(out)) / 4, bits);
}

static void jump(struct assembler *out, uint64_t target)
{
    emit(out, B | distance_to(out, target, 26));
}

static void branch(struct assembler *out, uint32_t opcode, unsigned tested, uint64_t target)
{
    emit(out, opcode | distance_to(out, target, 19) << 5 | tested);
}

/* Makes the branch at `from`, whose offset starts at bit `low`, lead here. */
static void land(struct assembler *out, uint64_t from, unsigned low)
{
    uint32_t word;
    memcpy(&word, out->code.items + (from - out->start), sizeof word);
    word |= (uint32_t)(assembler_here(out) - from) / 4 << low;
    memcpy(out->code.items + (from - out->start), &word, sizeof word);
}

static void load_constant(struct assembler *out, unsigned to, uint64_t value, unsigned bits)
{
    for (unsigned part = 0; part < bits / 16; part++)
        emit(out, (part ? MOVK : MOVZ) | part << 21 |
                      (uint32_t)(uint16_t)(value >> 16 * part) << 5 | to);
}

static void load_page(struct assembler *out, unsigned to, uint64_t address)
{
    int64_t pages = ((int64_t)address >> 12) - ((int64_t)assembler_here(out) >> 12);
    uint32_t value = field(out, pages, 21);
    emit(out, ADRP | (value & 3) << 29 | value >> 2 << 5 | to);
}

static void load_address(struct assembler *out, unsigned to, uint64_t address)
{
    load_page(out, to, address);
    emit(out, ADD_IMMEDIATE | (uint32_t)(address % A64_PAGE_SIZE) << 10 | registers(to, to, 0));
}

static void load(struct assembler *out, unsigned to, unsigned base, size_t offset)
{
    emit(out, LDR | (uint32_t)offset / 8 << 10 | registers(to, base, 0));
}

static void load_link(struct assembler *out, unsigned to, size_t offset)
{
    load_page(out, to, out->start);
    load(out, to, to, offset);
}

/* With arguments in x0 and x1, and the result in x0. */
static void call_agent(struct assembler *out)
{
    LOAD_LINK(out, 2, slow_path);
    emit(out, 0xf9000ffe); /* str x30, [sp, #24] */
    emit(out, 0xd63f0040); /* blr x2 */
    emit(out, 0xf9400ffe); /* ldr x30, [sp, #24] */
}

static void unless_member_is(struct assembler *out, size_t offset, unsigned value, uint64_t target)
{
    load(out, 2, 0, offset);
    emit(out, EOR | registers(2, 2, value));
    branch(out, CBNZ, 2, target);
}

/* Leaves the arc's counter in x0. `miss` is where to go without one, with the site in x1. */
static void find_arc(struct assembler *out, uint32_t site, uint64_t miss)
{
    load_constant(out, 1, site, 32);
    load_constant(out, 0, arc_bucket(0, site), 32);
    emit(out, ADD | registers(0, 0, LINK_REGISTER));
    emit(out, UBFM | (64 - 3) << 16 | (ARC_BUCKET_BITS - 1) << 10); /* ubfiz x0, x0, #3, #bits */
    LOAD_LINK(out, 2, arc_cache);
    emit(out, ADD | registers(0, 0, 2));
    uint64_t next = assembler_here(out);
    load(out, 0, 0, offsetof(struct cached_arc, next));
    branch(out, CBZ, 0, miss);
    unless_member_is(out, offsetof(struct cached_arc, return_address), LINK_REGISTER, next);
    unless_member_is(out, offsetof(struct cached_arc, site), 1, next);
    load(out, 0, 0, offsetof(struct cached_arc, counter));
}

/* Of the counter at x0, in this thread's shard. */
static void increment(struct assembler *out)
{
    const struct stub_links *links = out->links;
    unsigned low = links->shard_shift, high = low + links->shard_bits - 1;
    emit(out, 0xd53bd041); /* mrs x1, tpidr_el0 */
    load_constant(out, 2, (uint32_t)links->shard_offset, 32);
    emit(out, 0xb862c821);                                         /* ldr w1, [x1, w2, sxtw] */
    emit(out, UBFM | low << 16 | high << 10 | registers(1, 1, 0)); /* ubfx x1, x1, #low, #bits */
    emit(out, ADD | SHARD_SIZE_BITS << 10 | registers(0, 0, 1));
    uint64_t retry = assembler_here(out);
    emit(out, 0xc85f7c01); /* ldxr x1, [x0] */
    emit(out, 0x91000421); /* add x1, x1, #1 */
    emit(out, 0xc8027c01); /* stxr w2, x1, [x0] */
    branch(out, CBNZ, 2, retry);
}

static void ask_to_restore(struct assembler *out, const struct counting_site *site)
{
    LOAD_LINK(out, 0, may_restore);
    emit(out, 0x39400000); /* ldrb w0, [x0] */
    uint64_t skip = assembler_here(out);
    emit(out, CBZ);
    load_address(out, 0, site->entry);
    load_constant(out, 1, site->restore, 64);
    call_agent(out);
    land(out, skip, 5);
}

static uint64_t count(struct assembler *out, const struct counting_site *site)
{
    uint64_t miss = assembler_here(out);
    if (site->counting == COUNTING_ARCS) {
        emit(out, 0xaa1e03e0); /* mov x0, x30 */
        call_agent(out);
        emit(out, B);
    }
    uint64_t begin = assembler_here(out);
    emit(out, 0xa9be07e0); /* stp x0, x1, [sp, #-32]! */
    emit(out, 0xf9000be2); /* str x2, [sp, #16] */
    if (site->counting == COUNTING_ARCS) {
        find_arc(out, site->number, miss);
        land(out, begin - 4, 0);
    } else {
        load_constant(out, 0, out->links->counters + site->number * sizeof(uint64_t), 64);
    }
    increment(out);
    if (site->restore)
        ask_to_restore(out, site);
    emit(out, 0xf9400be2); /* ldr x2, [sp, #16] */
    emit(out, 0xa8c207e0); /* ldp x0, x1, [sp], #32 */
    return begin;
}

static void hook(struct assembler *out, enum agent_hook number)
{
    load_link(out, 16, offsetof(struct stub_links, hooks) + number * sizeof(uint64_t));
    emit(out, ADR | 2 << 5 | 5); /* adr x5, next */
    emit(out, 0xd61f0200);       /* br x16 */
}

/* Conditional branches are short, so one leads to a jump. */
static void move_branch(struct assembler *out, uint32_t word, uint64_t target)
{
    uint32_t offset_mask = a64_is_test_branch(word) ? 0x3fff : 0x7ffff;
    emit(out, (word & ~(offset_mask << 5)) | 2 << 5);
    emit(out, B | 2);
    jump(out, target);
}

static void move(struct assembler *out, const struct instruction *instruction, uint64_t target)
{
    uint32_t word;
    memcpy(&word, instruction->bytes, sizeof word);
    unsigned to = word & 31;
    if (instruction->flow == FLOW_BRANCH) {
        move_branch(out, word, target);
    } else if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL) {
        if (instruction->flow == FLOW_CALL)
            load_address(out, LINK_REGISTER, instruction->address + sizeof word);
        jump(out, target);
    } else if (a64_is_adrp(word)) {
        load_page(out, to, instruction->target);
    } else if (a64_is_adr(word)) {
        load_address(out, to, instruction->target);
    } else if (a64_is_literal_load(word)) {
        static const uint32_t loads[] = {LDR_32, LDR, LDRSW};
        load_address(out, to, instruction->target);
        emit(out, loads[word >> 30] | registers(to, to, 0));
    } else {
        emit(out, word);
    }
}

const struct patch_cpu patch_cpu_aarch64 = {
    .alignment = 4,
    .jump_size = 4,
    .stack_register = 31,
    .reach = 127 * MIB,
    .table_forms = (const struct table_form[]){{1, 2, true},
                                               {2, 2, true},
                                               {4, 2, true},
                                               {1, 2, false},
                                               {2, 2, false},
                                               {4, 0, true},
                                               {}},
    .decode = aarch64_decode,
    .count = count,
    .hook = hook,
    .move = move,
    .jump = jump,
};
