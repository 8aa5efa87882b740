/* How to get from one address to its caller, in the few bytes that a code_site has for it. */
#pragma once

#include "record/unwind/infer/infer.h"
#include "record/unwind/table.h"

enum rule_kind {
    RULE_COMPACT,       /* the fields of the rule say it all */
    RULE_GENERAL,       /* the table's row must be evaluated */
    RULE_SIGNAL_RETURN, /* the kernel's signal frame is on top of the stack */
    RULE_ROOT,
    RULE_AFTER_CLONE, /* a root in the new thread; compact in the old one */
    RULE_SAVED_FRAME, /* compact, but the register and offset give where the frame address is */
    RULE_IF_ALIGNED,  /* compact, on the conditions of `enum inferred` */
    RULE_IF_TAIL_CALL,
    RULE_IF_PROLOGUE,
    RULE_FRAME_MAKER,      /* compact, to JIT code that has nothing on the stack yet */
    RULE_FRAME_POINTER,    /* nothing else is known about the code */
    RULE_RECORD,           /* the frame pointer is known to point at this frame's record */
    RULE_FRAMELESS_SWITCH, /* it moves to another stack, where its caller has the last record */
    RULE_NONE,
    RULE_UNREAD,
    RULE_NOT_A_CALLER, /* nothing returns here */
};

/* A site is reached as the instruction that was to run next, or as a return address minus 1. */
enum rule_role {
    ROLE_INTERRUPTED = 1,
    ROLE_CALLER,
};

/* What comes before a return address. */
enum call_kind {
    CALL_UNCHECKED,
    CALL_NONE,
    CALL_INDIRECT,
    CALL_DIRECT,
};

enum {
    SLOT_SAME = 0,
    SLOT_LOST = INT8_MIN,
};

struct [[gnu::may_alias]] rule {
    uint8_t role : 2; /* 0 until the rule is made */
    uint8_t return_register : 5;
    bool is_glanced_at : 1; /* of JIT code */
    uint8_t kind;
    uint8_t frame_register;
    uint8_t jit_kind; /* what JIT code showed when it was read, plus 1; 0 until then */
    int32_t frame_offset;
    int32_t return_offset;            /* from the frame address */
    int8_t slots[MAX_KEPT_REGISTERS]; /* of cpu->kept, in words from the return address */
    bool returns_by_register : 1;     /* the return address is not on the stack */
    bool has_frame_record : 1;        /* the frame pointer points just below the return address */
    bool is_inferred : 1;             /* from the code: what it leads to must be checked */
    bool is_signed : 1;
    bool is_planted : 1; /* a return address that no call has made, so the code is after it */
    uint8_t call : 2;
};

static_assert(sizeof(struct rule) <= sizeof((struct code_site){}.rule), "a site holds a rule");

void rule_make(struct inferrer *inferrer, const struct cpu *cpu, struct code_site *site,
               enum rule_role role);
/* Fills in a rule that has its role, but for the kind, which it gives. */
enum rule_kind rule_from_row(const struct cpu *cpu, const struct cfi_row *row, struct rule *rule);
/* Fills in a rule that has its role, by following the code. False if that shows nothing. */
bool rule_infer(struct inferrer *inferrer, const struct inference *inference, struct rule *rule);
/* The row of a RULE_SIGNAL_RETURN. */
void rule_signal_row(const struct cpu *cpu, struct cfi_row *row);

/*
 * Of a caller's site that has a table and a rule. It reads the code, so it is asked only in doubt.
 */
enum call_kind rule_call_kind(struct code_site *site);

/*
 * Of a site whose table reckons from the frame pointer, for when that is not known. 0 if it varies.
 */
uint32_t rule_frame_size(struct inferrer *inferrer, const struct code_site *site);

static inline struct rule *rule_of(struct inferrer *inferrer, const struct cpu *cpu,
                                   struct code_site *site, enum rule_role role)
{
    struct rule *rule = (struct rule *)site->rule;
    if (__builtin_expect(rule->role != role, false))
        rule_make(inferrer, cpu, site, role);
    return rule;
}
