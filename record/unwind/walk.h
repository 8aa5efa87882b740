/* One unwind in progress, and the steps that take it from a frame to its caller. */
#pragma once

#include "record/unwind/rule.h"
#include "record/unwind/snapshot.h"

/* A compact step whose registers, but for the stack and frame pointers, are yet to be restored. */
struct pending_step {
    const struct rule *rule;
    uint64_t return_slot;
};

/* What the last step rests on, and so what the code before its return address must be. */
enum evidence {
    BY_TABLE,
    BY_INFERENCE, /* a call */
    BY_TAIL_CALL, /* an indirect call */
};

struct walk {
    const struct cpu *cpu;
    const struct unwind_input *input;
    struct inferrer *inferrer;
    struct snapshot snapshot;
    struct registers registers; /* of the present frame */
    enum rule_role role;
    enum evidence evidence;
    struct pending_step *pending;
    size_t pending_count;
    struct rule *passing_rule; /* room for one that no site holds */
    size_t searched_sites;
    size_t chain_next; /* not 0 once the walk has joined the kernel's chain */
};

/* A step gives TRACE_STACK_WHOLE on success, and leaves the frame as it was on failure. */
enum trace_truncation walk_by_rule(struct walk *walk, const struct rule *rule);
/* Through the record at the frame pointer, in the snapshot or else in the kernel's chain. */
enum trace_truncation walk_by_record(struct walk *walk);
/* For RULE_FRAME_POINTER and RULE_IF_TAIL_CALL. */
enum trace_truncation walk_without_rule(struct walk *walk, const struct code_site *site);

/* The site of a return address that meets the evidence, with its rule made; else NULL. */
struct code_site *walk_checked_caller(const struct walk *walk, uint64_t return_address,
                                      enum evidence evidence);
