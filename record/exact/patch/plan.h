/*
 * The patches of one module, wherever it is loaded.
 *
 * The one tool is the detour: a run of instructions gives way to a jump to their copy among the
 * stubs. A function's first instructions get one, with the count before the copy. So does any jump
 * that must lead elsewhere: one into a detour's middle, a loop back to a function's first
 * instruction, which must pass the count by, and a tail call, whose caller the stack does not show.
 */
#pragma once

#include "record/exact/patch/survey.h"

struct detour {
    uint64_t start;
    uint64_t island;   /* padding that holds the jump, where a short one must lead there first */
    uint32_t function; /* 1 + its position, if this is a function's entry */
    uint8_t size;      /* of the instructions */
    uint8_t claimed;   /* the same, or more with the padding after them */
    uint8_t hook;      /* 1 + an enum agent_hook, or 0 */
};

/* A site is a function's position, or the number of functions plus a tail call's. */
struct tail_call {
    uint64_t address;
    uint32_t callee;
};

/* From `offset` in the stubs up to the next piece. */
struct stub_piece {
    uint64_t address; /* in the module: an instruction at which the stack looks the same, or 0 */
    uint32_t offset;
    bool is_overhead; /* else it is that instruction's copy */
};

/* What the loader makes of the file. */
struct loading {
    uint64_t dynamic; /* the address of the dynamic section */
    uint64_t static_tls_size;
    bool has_text_relocations;
};

struct patch_plan {
    struct loading loading;
    struct survey survey;
    enum counting counting;
    enum obstacle obstacle;          /* of the whole module */
    ARRAY(struct code_range) ranges; /* the segments of code */
    ARRAY(struct detour) detours;
    ARRAY(struct tail_call) tail_calls;
    struct map tail_call_at; /* to 1 + a position */
    struct map copy_at;      /* from a moved instruction to its offset in the stubs */
    u32_array count_offsets; /* by site */
    ARRAY(struct stub_piece) pieces;
    ARRAY(struct moved_instruction) moved;
    uint32_t hooked;     /* a bit for each enum agent_hook that is in place */
    uint32_t site_count; /* 0 if nothing is counted */
    size_t stubs_size, patch_count;
};

struct patch_request {
    enum counting counting;
    uint32_t hooks; /* a bit for each enum agent_hook, where this is the C library */
    uint32_t max_sites;
};

/* For a file of x86-64 or aarch64, which must outlive the plan. */
struct patch_plan *patch_plan_create(const struct elf_file *file, struct patch_request request);
void patch_plan_destroy(struct patch_plan *plan);

struct placement {
    uint64_t bias;
    uint64_t stubs; /* run-time address, at the start of a page */
    uint32_t first_site;
    const struct stub_links *links;
};

struct patch_image {
    byte_array stubs;
    ARRAY(struct code_patch) patches;
};

/* False if the stubs lie too far from the module. The caller frees the arrays either way. */
bool patch_plan_assemble(const struct patch_plan *plan, const struct placement *placement,
                         struct patch_image *image);
const struct stub_piece *patch_plan_piece(const struct patch_plan *plan, uint64_t offset);

/* The steps of patch_plan_create that have a file of their own. */

/* On failure nothing has changed. */
enum obstacle patch_detour_entry(struct patch_plan *plan, const struct function *function);
/* Sees to it that the jump at `address` is in a detour. */
bool patch_detour_jump(struct patch_plan *plan, uint64_t address);
void patch_lay_out_stubs(struct patch_plan *plan);
