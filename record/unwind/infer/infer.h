/*
 * Rows for code that has no table: PLT stubs, start-up code, assembly, JIT prologues. The code is
 * followed to a return, with each register as a formula over its present value. Where the return
 * address would come from then is where it is now.
 */
#pragma once

#include "record/unwind/cfi/row.h"

struct inference {
    const struct cpu *cpu;
    struct code code;
    uint64_t address;
    bool follows_call;
    uint64_t entry; /* if not 0, the code is followed from this function's start to the address */
    uint64_t resolver_jump; /* where a PLT leaves for the lazy binder, with two more words on the
                               stack */
    bool may_await_frame; /* a call with nothing pushed may be to a function that makes the frame */
};

/* From the weakest finding to the strongest. */
enum inferred {
    INFERRED_NOTHING,
    INFERRED_NO_RECORD, /* no row, and the frame pointer is still the caller's */
    /*
     * The code calls without a frame. Assembly does so, but a call that never returns looks the
     * same when the next function follows it. Only the former leaves the frame address aligned.
     */
    INFERRED_IF_ALIGNED,
    INFERRED_IF_TAIL_CALL, /* the row holds if an indirect jump leaves the function */
    INFERRED_IF_PROLOGUE,  /* it holds if the frame record that lies ahead is the first push */
    INFERRED_RECORD,       /* no row, but the code pops a frame record */
    INFERRED_FRAME_MAKER,  /* it is to make its caller's record, as V8's shared prologue does */
    INFERRED_ROW,
};

struct inferrer;
struct inferrer *inferrer_create();
void inferrer_destroy(struct inferrer *inferrer);

enum inferred infer_row(struct inferrer *inferrer, const struct inference *inference,
                        struct cfi_row *row);

/*
 * From the stack pointer to the frame address, given an entry. False where it varies, as by alloca.
 */
bool infer_frame_size(struct inferrer *inferrer, const struct inference *inference, int32_t *size);

/* Code that runs from one address on without a branch, within one function. */
struct straight_run {
    struct address_range range;
    uint64_t last; /* instruction */
    enum flow last_flow;
    bool calls, moves_stack;
};

struct straight_run infer_straight_run(struct inferrer *inferrer, const struct cpu *cpu,
                                       const struct code *code, uint64_t address);
