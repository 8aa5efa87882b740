/*
 * Turns registers and a copy of the stack's top into the chain of callers. The caller of the
 * unwinder knows the address space and caches a code_site for each address.
 */
#pragma once

#include "common/elf/cfi_entries.h"
#include "format/tables.h"

enum {
    REGISTER_COUNT = 32
};

struct registers {
    uint16_t machine; /* EM_X86_64 or EM_AARCH64; any other cannot be unwound */
    uint32_t known;   /* a bit for each of `value` */
    uint64_t pc;
    uint64_t value[REGISTER_COUNT]; /* by DWARF number */
};

bool registers_can_unwind(uint16_t machine);
/* What to ask for in perf_event_attr.sample_regs_user; 0 for a machine that cannot be unwound. */
uint64_t registers_perf_mask(uint16_t machine);
/* `values` has one 64-bit word, maybe unaligned, for each bit of `mask`. */
void registers_from_perf(struct registers *registers, uint16_t machine, uint64_t mask,
                         const void *values);
/* For a thread of which nothing else is known. */
void registers_from_pc_and_sp(struct registers *registers, uint16_t machine, uint64_t pc,
                              uint64_t sp);
uint64_t registers_sp(const struct registers *registers);

/* The call-frame rules of one ELF file, read on first use. The file must outlive the table. */
struct unwind_table;
struct unwind_table *unwind_table_create(const struct elf_file *file);
void unwind_table_destroy(struct unwind_table *table);

/* The bounds of the function at a link-time address, for code without a symbol. */
bool unwind_table_function(struct unwind_table *table, uint64_t address,
                           struct address_range *range);
/* Every function, in order of address. */
size_t unwind_table_function_count(struct unwind_table *table);
struct address_range unwind_table_function_at(struct unwind_table *table, size_t index);

/* One address of code. The rule is the unwinder's own: zeroed at first, filled in when needed. */
struct code_site {
    uint64_t rule[3];
    struct unwind_table *table; /* nullptr for JIT code, and for a file that could not be read */
    uint64_t address;           /* link-time */
    uint32_t frame;             /* in the trace */
    bool is_unread_file;
};

struct unwind_input {
    const struct registers *registers;
    const uint8_t *stack; /* a copy, from the stack pointer up */
    size_t stack_size;
    /* The user part of the kernel's frame-pointer walk, from the pc on; it may be empty. */
    const uint64_t *chain;
    size_t chain_length;
    bool chain_is_cut; /* it has reached the kernel's limit */
    /* nullptr where no code is mapped. Sites stay in place until the unwind returns, which asks
     * for at most 3 for each frame and 300 more. */
    struct code_site *(*find_site)(void *context, uint64_t runtime_address);
    void *context;
    /* The live process, from which a few bytes of JIT code may be read; 0 if there is none. */
    pid_t pid;
};

struct unwinder;
struct unwinder *unwinder_create();
void unwinder_destroy(struct unwinder *unwinder);

struct unwind_result {
    enum trace_truncation ending;
    size_t count; /* of frames: 0 if the pc itself is unmapped */
    /* The furthest word, below 64 KiB, that was wanted but not in the copy of the stack; or 0. */
    uint64_t missed_offset;
};

/* Stores the `frame` of each site, leaf first. A caller's site is its return address minus 1. */
struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_input *input,
                                  uint32_t *frames, size_t capacity);
