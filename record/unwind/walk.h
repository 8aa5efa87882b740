/* One unwind in progress, and the steps that take it from a frame to its caller. */
#pragma once

#include "record/unwind/rule.h"
#include "record/unwind/snapshot.h"

/* A compact step whose registers, but for the stack and frame pointers, are yet to be restored. */
struct pending_step {
    const struct rule *rule;
    uint64_t return_slot;
};

struct walk {
    const struct cpu *cpu;
    const struct unwind_input *input;
    struct inferrer *inferrer;
    struct snapshot snapshot;
    struct registers registers; /* of the present frame */
    enum rule_role role;
    bool is_in_doubt;  /* no table vouches for the last step, so a call must come before the pc */
    bool has_no_frame; /* the return address is on top of the stack */
    struct pending_step *pending;
    size_t pending_count;
    size_t searched_sites;
    size_t chain_next; /* not 0 once the walk has joined the kernel's chain */
};

/* A step gives TRACE_STACK_WHOLE on success, and leaves the frame as it was on failure. */
enum trace_truncation walk_by_rule(struct walk *walk, const struct rule *rule, enum rule_kind kind);
/* Through the record at the frame pointer, in the snapshot or else in the kernel's chain. */
enum trace_truncation walk_by_record(struct walk *walk);
/* For RULE_FRAME_POINTER and the rules with a condition. */
enum trace_truncation walk_without_rule(struct walk *walk, struct code_site *site);

/* The site of a return address, with its rule made; nullptr if nothing returns there. */
struct code_site *walk_checked_caller(const struct walk *walk, uint64_t return_address);

/* Once for each site. The code may change later, so the rule is always tried with checks. */
void walk_infer_jit_rule(const struct walk *walk, struct rule *rule);
/* Likewise, but only at an epilogue: that may hold its return address in a register. */
void walk_glance_at_jit_code(const struct walk *walk, struct rule *rule);
