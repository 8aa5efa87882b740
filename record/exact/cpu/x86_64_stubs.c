/*
 * Stubs never move rsp on their usual way, and signal handlers respect the red zone in which they
 * keep registers. Callers may hold values in any register, or in the flags, across a call.
 */
#include "record/exact/cpu/cpu.h"

enum {
    SAVED_RAX = 0x80, /* displacements from rsp: -128, -120, -112 */
    SAVED_RCX = 0x88,
    SAVED_FLAGS = 0x90,
    CACHE_LINE = 64,
};

#define EMIT(out, ...)                                                                             \
    emit(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define BYTES_32(value)                                                                            \
    (uint8_t)(value), (uint8_t)((value) >> 8), (uint8_t)((value) >> 16), (uint8_t)((value) >> 24)
#define BYTES_64(value) BYTES_32(value), BYTES_32((value) >> 32)
#define LINK(out, member) ((out)->start + offsetof(struct stub_links, member))

static void emit(struct assembler *out, const uint8_t *bytes, size_t size)
{
    ARRAY_APPEND(&out->code, bytes, size);
}

/* A 32-bit field, `after` bytes before the end of its instruction. */
static void emit_distance(struct assembler *out, uint64_t target, unsigned after)
{
    int64_t distance = (int64_t)(target - (assembler_here(out) + 4 + after));
    out->out_of_reach |= distance != (int32_t)distance;
    EMIT(out, BYTES_32(distance));
}

static void emit_short(struct assembler *out, uint8_t opcode, uint64_t target)
{
    EMIT(out, opcode, (uint8_t)(target - (assembler_here(out) + 2)));
}

/* Makes the short jump that ends at `jump_end` lead here. */
static void land_short(struct assembler *out, uint64_t jump_end)
{
    out->code.items[jump_end - 1 - out->start] = (uint8_t)(assembler_here(out) - jump_end);
}

static void jump(struct assembler *out, uint64_t target)
{
    EMIT(out, 0xe9);
    emit_distance(out, target, 0);
}

static void short_jump(struct assembler *out, uint64_t target)
{
    emit_short(out, 0xeb, target);
}

/* With arguments in rax and rcx, and the result in rax. */
static void call_agent(struct assembler *out)
{
    EMIT(out, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp), %rsp */
    EMIT(out, 0xff, 0x15);                   /* call *slow_path(%rip) */
    emit_distance(out, LINK(out, slow_path), 0);
    EMIT(out, 0x48, 0x8d, 0xa4, 0x24, BYTES_32(128)); /* lea 128(%rsp), %rsp */
}

/* Leaves the arc's counter in rax. `miss` is where to go without one. */
static void find_arc(struct assembler *out, uint32_t site, uint64_t miss)
{
    EMIT(out, 0x48, 0x8b, 0x04, 0x24);                    /* mov (%rsp), %rax */
    EMIT(out, 0x8d, 0x88, BYTES_32(arc_bucket(0, site))); /* lea hash(%rax), %ecx */
    EMIT(out, 0x81, 0xe1, BYTES_32(ARC_BUCKETS - 1));     /* and $mask, %ecx */
    EMIT(out, 0xc1, 0xe1, 3);                             /* shl $3, %ecx */
    EMIT(out, 0x48, 0x03, 0x0d);                          /* add arc_cache(%rip), %rcx */
    emit_distance(out, LINK(out, arc_cache), 0);
    uint64_t next = assembler_here(out);
    EMIT(out, 0x48, 0x8b, 0x09);                                              /* mov (%rcx), %rcx */
    emit_short(out, 0xe3, miss);                                              /* jrcxz miss */
    EMIT(out, 0x48, 0x39, 0x41, offsetof(struct cached_arc, return_address)); /* cmp %rax, */
    emit_short(out, 0x75, next);                                              /* jne next */
    EMIT(out, 0x81, 0x79, offsetof(struct cached_arc, site), BYTES_32(site)); /* cmpl $site, */
    emit_short(out, 0x75, next);                                              /* jne next */
    EMIT(out, 0x48, 0x8b, 0x41, offsetof(struct cached_arc, counter));        /* mov ..., %rax */
}

/* Of the counter at rax, in this thread's shard. */
static void increment(struct assembler *out)
{
    const struct stub_links *links = out->links;
    uint32_t mask = ((1u << links->shard_bits) - 1) << links->shard_shift;
    EMIT(out, 0x64, 0x8b, 0x0c, 0x25, BYTES_32(links->shard_offset)); /* mov %fs:offset, %ecx */
    EMIT(out, 0x81, 0xe1, BYTES_32(mask));                            /* and $mask, %ecx */
    EMIT(out, 0xc1, 0xe1, SHARD_SIZE_BITS - links->shard_shift);      /* shl $bits, %ecx */
    EMIT(out, 0xf0, 0x48, 0xff, 0x04, 0x08);                          /* lock incq (%rax,%rcx) */
}

static void ask_to_restore(struct assembler *out, const struct counting_site *site)
{
    EMIT(out, 0x48, 0x8b, 0x05); /* mov may_restore(%rip), %rax */
    emit_distance(out, LINK(out, may_restore), 0);
    EMIT(out, 0x80, 0x38, 0, 0x74, 0); /* cmpb $0, (%rax); je done */
    uint64_t skip = assembler_here(out);
    EMIT(out, 0x48, 0xb8, BYTES_64(site->entry + out->bias)); /* mov $entry, %rax */
    EMIT(out, 0x48, 0xb9, BYTES_64(site->restore));           /* mov $bytes, %rcx */
    call_agent(out);
    land_short(out, skip);
}

/* Only a store within one cache line is seen whole by a CPU that is fetching there. */
static bool can_restore(const struct counting_site *site)
{
    return site->restore &&
           site->entry % CACHE_LINE + (site->restore >> RESTORE_SIZE_SHIFT) <= CACHE_LINE;
}

static uint64_t count(struct assembler *out, const struct counting_site *site)
{
    uint64_t miss = assembler_here(out);
    if (site->counting == COUNTING_ARCS) {
        EMIT(out, 0xb9, BYTES_32(site->number)); /* mov $site, %ecx */
        call_agent(out);
        EMIT(out, 0xeb, 0); /* jmp found */
    }
    uint64_t begin = assembler_here(out);
    EMIT(out, 0x48, 0x89, 0x44, 0x24, SAVED_RAX); /* mov %rax, -128(%rsp) */
    EMIT(out, 0x48, 0x89, 0x4c, 0x24, SAVED_RCX); /* mov %rcx, -120(%rsp) */
    EMIT(out, 0x9f, 0x0f, 0x90, 0xc0);            /* lahf; seto %al */
    EMIT(out, 0x89, 0x44, 0x24, SAVED_FLAGS);     /* mov %eax, -112(%rsp) */
    if (site->counting == COUNTING_ARCS) {
        find_arc(out, site->number, miss);
        land_short(out, begin);
    } else {
        uint64_t counter = out->links->counters + site->number * sizeof(uint64_t);
        EMIT(out, 0x48, 0xb8, BYTES_64(counter)); /* mov $counter, %rax */
    }
    increment(out);
    if (can_restore(site))
        ask_to_restore(out, site);
    EMIT(out, 0x8b, 0x44, 0x24, SAVED_FLAGS);     /* mov -112(%rsp), %eax */
    EMIT(out, 0x04, 0x7f, 0x9e);                  /* add $127, %al, for overflow; sahf */
    EMIT(out, 0x48, 0x8b, 0x4c, 0x24, SAVED_RCX); /* mov -120(%rsp), %rcx */
    EMIT(out, 0x48, 0x8b, 0x44, 0x24, SAVED_RAX); /* mov -128(%rsp), %rax */
    return begin;
}

static void hook(struct assembler *out, enum agent_hook number)
{
    EMIT(out, 0x4c, 0x8d, 0x0d, BYTES_32(6)); /* lea next(%rip), %r9 */
    EMIT(out, 0xff, 0x25);                    /* jmp *hook(%rip) */
    emit_distance(out, LINK(out, hooks) + number * sizeof(uint64_t), 0);
}

static void copy(struct assembler *out, const struct instruction *instruction)
{
    if (instruction->reference < REFERENCE_ADDRESS) {
        emit(out, instruction->bytes, instruction->size);
        return;
    }
    unsigned before = instruction->operand_at + 1, after = instruction->size - before - 4;
    emit(out, instruction->bytes, before);
    emit_distance(out, instruction->target, after);
    emit(out, instruction->bytes + before + 4, after);
}

/* The callee must see the true return address: exceptions and backtraces go by it. */
static void push_return_address(struct assembler *out, const struct instruction *call)
{
    uint64_t address = call->address + call->size + out->bias;
    EMIT(out, 0x68, BYTES_32(address));                      /* push $low */
    EMIT(out, 0xc7, 0x44, 0x24, 4, BYTES_32(address >> 32)); /* movl $high, 4(%rsp) */
}

static void move(struct assembler *out, const struct instruction *instruction, uint64_t target)
{
    if (instruction_is_call(instruction))
        push_return_address(out, instruction);
    size_t start = out->code.count;
    switch (instruction->flow) {
    case FLOW_BRANCH:
        EMIT(out, 0x0f, 0x80 | (instruction->bytes[instruction->operand_at] & 15));
        emit_distance(out, target, 0);
        break;
    case FLOW_CALL:
    case FLOW_JUMP:
        jump(out, target);
        break;
    case FLOW_INDIRECT_CALL:
        copy(out, instruction);
        out->code.items[start + instruction->operand_at] += (4 - 2) << 3; /* /2 becomes jmp, /4 */
        break;
    default:
        copy(out, instruction);
    }
}

const struct patch_cpu patch_cpu_x86_64 = {
    .alignment = 1,
    .jump_size = 5,
    .short_jump_size = 2,
    .stack_register = 7,
    .entry_frame_size = 8,
    .reach = 1792 * MIB, /* leaves room for the data that moved instructions refer to */
    .table_forms = (const struct table_form[]){{4, 0, true}, {2, 0, true}, {}},
    .decode = x86_64_decode,
    .count = count,
    .hook = hook,
    .move = move,
    .jump = jump,
    .short_jump = short_jump,
};
