#include "record/pipeline/stacks.h"

#include <sys/uio.h>

enum {
    MAX_KERNEL_FRAMES = 1024,
    /* Leaves room for a precise leaf and the mark of a truncated stack. */
    MAX_FRAMES = TRACE_MAX_STACK_DEPTH - 2,
    SMALLEST_PAGE_BYTES = 4096,
    DEFAULT_CHAIN_LIMIT = 127,
};

struct chain {
    const uint64_t *addresses;
    size_t length;
};

void stacks_init(struct stacks *stacks)
{
    *stacks = (struct stacks){unwinder_create(), DEFAULT_CHAIN_LIMIT,
                              NEW_N(uint32_t, TRACE_MAX_STACK_DEPTH)};
}

void stacks_deinit(struct stacks *stacks)
{
    if (stacks->unwinder)
        unwinder_destroy(stacks->unwinder);
    free(stacks->frames);
    free(stacks->last.items);
    *stacks = (struct stacks){};
}

static uint32_t intern(struct stacks *stacks, struct spool *spool, enum trace_truncation ending)
{
    struct trace_tables *tables = &spool->tables;
    if (ending != TRACE_STACK_WHOLE)
        stacks->frames[stacks->count++] = trace_add_truncation(tables, ending);
    if (stacks->generation != spool->generation)
        stacks->last.count = 0;
    stacks->generation = spool->generation;

    ARRAY_RESERVE(&stacks->last, stacks->count);
    struct trace_stack *last = stacks->last.items;
    const uint32_t *root = stacks->frames + stacks->count - 1;
    size_t depth = 0, shared = MIN(stacks->count, stacks->last.count);
    while (depth < shared && last[depth].frame == *(root - depth))
        depth++;
    uint32_t stack = depth ? last[depth - 1].caller : 0;
    for (; depth < stacks->count; depth++) {
        stack = trace_add_stack(tables, stack, *(root - depth));
        last[depth] = (struct trace_stack){stack, *(root - depth)};
    }
    stacks->last.count = stacks->count;
    return stack;
}

static struct chain chain_part(const struct sample *sample, uint64_t context)
{
    size_t start = 0;
    while (start < sample->chain_length && sample->chain[start++] != context)
        continue;
    size_t end = start;
    while (end < sample->chain_length && sample->chain[end] < (uint64_t)PERF_CONTEXT_MAX)
        end++;
    return (struct chain){end > start ? sample->chain + start : nullptr, end - start};
}

static struct unwind_result unwind(struct stacks *stacks, struct site_view *view,
                                   struct unwind_input *input)
{
    input->find_site = sites_find;
    input->context = view;
    input->pid = view->sites->modules->is_live ? view->thread->tid : 0;
    uint32_t *frames = stacks->frames + stacks->count;
    struct unwind_result result =
        unwind_stack(stacks->unwinder, input, frames, MAX_FRAMES - stacks->count);
    if (!result.count)
        frames[result.count++] = sites_user_frame(view, input->registers->pc);
    stacks->count += result.count;
    return result;
}

/*
 * The kernel copies a stack in an interrupt, and so stops at a page that was never touched. Reading
 * such a page maps the shared page of zeros there, which costs the process no memory, and later
 * copies get past it. What is read is from a later moment, and of no use.
 */
static bool fill_gap(const struct unwind_input *input, uint64_t missed_offset)
{
    uint8_t bytes[UINT16_MAX / SMALLEST_PAGE_BYTES + 2];
    struct iovec local = {bytes, sizeof bytes}, pages[sizeof bytes];
    uint64_t sp = registers_sp(input->registers), end = sp + missed_offset + sizeof(uint64_t);
    size_t count = 0;
    for (uint64_t page = (sp + input->stack_size) & -(uint64_t)SMALLEST_PAGE_BYTES;
         page < end && count < LENGTH_OF(pages); page += SMALLEST_PAGE_BYTES)
        pages[count++] = (struct iovec){(void *)page, 1};
    return input->pid && process_vm_readv(input->pid, &local, 1, pages, count, 0) > 0;
}

/* For a recording without snapshots, the kernel's walk is all there is. */
static enum trace_truncation follow_chain(struct stacks *stacks, struct site_view *view,
                                          struct chain chain, bool is_cut)
{
    for (size_t i = 0; i < chain.length; i++) {
        if (i && !chain.addresses[i])
            return TRACE_STACK_WHOLE;
        if (i && !sites_find(view, chain.addresses[i] - 1))
            return TRACE_TRUNCATED_UNMAPPED;
        stacks->frames[stacks->count++] = sites_user_frame(view, chain.addresses[i] - (i > 0));
    }
    return is_cut ? TRACE_TRUNCATED_TOO_DEEP : TRACE_STACK_WHOLE;
}

static uint16_t machine_of(const struct sample *sample, uint16_t machine)
{
    bool is_narrow = sample->register_abi == PERF_SAMPLE_REGS_ABI_32;
    return is_narrow && machine == EM_X86_64    ? EM_386
           : is_narrow && machine == EM_AARCH64 ? EM_ARM
                                                : machine;
}

static enum trace_truncation add_user_frames(struct stacks *stacks, struct site_view *view,
                                             const struct sample *sample, bool *is_overhead)
{
    struct chain chain = chain_part(sample, PERF_CONTEXT_USER);
    bool is_cut = stacks->count + chain.length >= stacks->chain_limit;
    uint16_t machine = machine_of(sample, view->sites->modules->machine);
    if (!stacks->count && !chain.length)
        chain = (struct chain){&sample->ip, 1};
    if (!sample->registers || !registers_can_unwind(machine) ||
        (!sample->stack && chain.length > 1)) {
        enum trace_truncation ending = follow_chain(stacks, view, chain, is_cut);
        return sample->stack && !ending
                   ? (sample->registers ? TRACE_TRUNCATED_OTHER_CPU : TRACE_TRUNCATED_NO_SNAPSHOT)
                   : ending;
    }
    struct registers registers;
    registers_from_perf(&registers, machine, sample->register_mask, sample->registers);
    /* During an exec the registers are those of a program that has gone. */
    if (stacks->count && !sample->stack_size && !sites_find(view, registers.pc))
        return TRACE_STACK_WHOLE;
    *is_overhead = sites_is_overhead(view, registers.pc);
    if (*is_overhead)
        return TRACE_STACK_WHOLE;
    struct unwind_input input = {.registers = &registers,
                                 .stack = sample->stack,
                                 .stack_size = sample->stack_size,
                                 .chain = chain.addresses,
                                 .chain_length = chain.length,
                                 .chain_is_cut = is_cut};
    struct unwind_result result = unwind(stacks, view, &input);
    if (result.ending != TRACE_TRUNCATED_SNAPSHOT_END || !result.missed_offset ||
        result.missed_offset + sizeof(uint64_t) > sample->stack_room)
        return result.ending;
    /* Under kernel frames it is mostly the page whose fault is being served. */
    stacks->has_filled_gap |=
        fill_gap(&input, result.missed_offset) && stacks->count == result.count;
    return TRACE_TRUNCATED_ABSENT_PAGE;
}

/* A precise event's address is from a moment before the registers, maybe in another function. */
static enum trace_truncation put_precise_leaf(struct stacks *stacks,
                                              const struct trace_tables *tables, uint32_t leaf,
                                              enum trace_truncation ending)
{
    for (size_t at = 0; at < MIN(stacks->count, 2); at++) {
        if (tables->frames.items[stacks->frames[at]].symbol != tables->frames.items[leaf].symbol)
            continue;
        stacks->count -= at;
        memmove(stacks->frames, stacks->frames + at, stacks->count * sizeof *stacks->frames);
        stacks->frames[0] = leaf;
        return ending;
    }
    stacks->frames[0] = leaf;
    stacks->count = 1;
    return TRACE_TRUNCATED_NO_SNAPSHOT;
}

uint32_t stacks_of_sample(struct stacks *stacks, struct site_view *view,
                          const struct sample *sample)
{
    struct spool *spool = view->sites->spool;
    struct chain kernel = chain_part(sample, PERF_CONTEXT_KERNEL);
    bool is_in_kernel = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (is_in_kernel && !kernel.length)
        kernel = (struct chain){&sample->ip, 1};
    stacks->count = MIN(kernel.length, MAX_KERNEL_FRAMES);
    for (size_t i = 0; i < stacks->count; i++)
        stacks->frames[i] = sites_kernel_frame(view, kernel.addresses[i] - (i > 0));

    bool is_overhead = false;
    enum trace_truncation ending = add_user_frames(stacks, view, sample, &is_overhead);
    if (is_overhead)
        return 0;
    if ((sample->misc & PERF_RECORD_MISC_EXACT_IP) && sample->ip) {
        uint32_t leaf = (is_in_kernel ? sites_kernel_frame : sites_user_frame)(view, sample->ip);
        ending = put_precise_leaf(stacks, &spool->tables, leaf, ending);
    }
    return intern(stacks, spool, ending);
}

uint32_t stacks_of_snapshot(struct stacks *stacks, struct site_view *view,
                            const struct registers *registers, const uint8_t *stack,
                            size_t stack_size)
{
    stacks->count = 0;
    struct unwind_input input = {.registers = registers, .stack = stack, .stack_size = stack_size};
    return intern(stacks, view->sites->spool, unwind(stacks, view, &input).ending);
}
