/* How to get from one address to its caller, in the few bytes that a code_site has for it. */
#pragma once

#include "record/unwind/table.h"

enum rule_kind {
    RULE_COMPACT,       /* the fields of the rule say it all */
    RULE_GENERAL,       /* the row must be evaluated */
    RULE_SIGNAL_RETURN, /* the kernel's signal frame is on top of the stack */
    RULE_ROOT,
    RULE_FRAME_POINTER, /* nothing is known about the code */
    RULE_UNREAD,
    RULE_NOT_A_CALLER, /* no call returns here */
};

/* A site is reached as the instruction that was to run next, or as a return address minus 1. */
enum rule_role {
    ROLE_INTERRUPTED = 1,
    ROLE_CALLER,
};

enum {
    SLOT_SAME = 0,
    SLOT_LOST = INT8_MIN,
};

struct __attribute__((may_alias)) rule {
    uint8_t role; /* 0 until the rule is made */
    uint8_t kind;
    uint8_t frame_register;
    bool returns_by_link : 1; /* the return address is still in the link register */
    bool is_signed : 1;
    bool is_inferred : 1; /* from the code, as there is no table */
    bool is_planted : 1;  /* a return address that no call has made, so it needs no minus 1 */
    bool call_is_checked : 1;
    int32_t frame_offset;
    int32_t return_offset;            /* from the frame address */
    int8_t slots[MAX_KEPT_REGISTERS]; /* of cpu->kept, in words from the return address */
};

_Static_assert(sizeof(struct rule) <= sizeof((struct code_site){0}.rule), "a site holds a rule");

void rule_make(const struct cpu *cpu, struct code_site *site, enum rule_role role);
/* The row of a RULE_SIGNAL_RETURN. */
void rule_signal_row(const struct cpu *cpu, struct cfi_row *row);

static inline struct rule *rule_of(const struct cpu *cpu, struct code_site *site,
                                   enum rule_role role)
{
    struct rule *rule = (struct rule *)site->rule;
    if (__builtin_expect(rule->role != role, false))
        rule_make(cpu, site, role);
    return rule;
}
