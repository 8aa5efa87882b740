/*
 * One thread's account. How long it ran, waited for a CPU and was blocked comes from the
 * scheduler's counters; looks and CPU samples only say how each of those is shared among stacks.
 * So the shares add up to the time that has passed, however the looks fell.
 */
#pragma once

#include "format/streams/cstack.h"
#include "record/readings/glance.h"

/* Where a thread is blocked, in the trace's numbers: see format/streams/cstack.h. */
struct wait {
    uint64_t socket;        /* its inode, while its addresses are not known */
    uint64_t holder_serial; /* as in struct thread */
    uint32_t stack, call, kind, primitive, variable, members;
    uint32_t holder, holder_stack, holder_state;
    uint32_t zero; /* waits are compared as bytes */
};

/* One wait under one holder, as far as the looks saw it. */
struct stretch {
    struct wait wait;
    uint64_t first_ns, last_ns; /* the thread provably lay still between these two looks */
    uint64_t gap_ns;            /* the unwatched time that the first look stands for */
};

struct run_sample {
    uint64_t time_ns;
    uint32_t stack, cpu;
};

/* Why a share has no stack. */
enum blank {
    BLANK_NONE,
    BLANK_UNSAMPLED,
    BLANK_SYSTEM_TIME,
    BLANK_UNSEEN_WAIT,
    BLANK_UNSEEN_THREAD,
};

struct share {
    enum wall_state state;
    uint64_t time_ns, weight_ns;
    uint32_t stack, cpu;
    enum blank blank;
    const struct stretch *stretch; /* for blocked time that was seen */
};

struct ledger {
    uint64_t settled_ns, looked_ns;
    struct sched_counters counters, taken; /* at the last look, and as far as settled */
    struct switch_counts switches, settled_switches;
    ARRAY(struct stretch) stretches;
    ARRAY(struct run_sample) samples;
    bool was_looked_at, is_blocked;
    uint64_t unknown_ns;
    uint64_t owed_run_ns, owed_ready_ns; /* little, and waiting for a sample to place it */
    struct run_sample last_sample;
};

struct settlement {
    uint64_t sample_period_ns;
    bool samples_kernel;
    bool is_last; /* with these numbers in the trace: nothing may stay owed */
    void (*take)(void *context, const struct share *share);
    void *context;
};

void ledger_begin(struct ledger *ledger, uint64_t now_ns, struct sched_counters counters,
                  struct switch_counts switches);
void ledger_deinit(struct ledger *ledger);

/* A look. `wait` is nullptr for a thread that could run. */
void ledger_look(struct ledger *ledger, uint64_t now_ns, struct sched_counters counters,
                 const struct wait *wait);
/* The counters went with the thread, so it is taken to have gone on as it was last seen. */
void ledger_close(struct ledger *ledger, uint64_t end_ns, uint64_t sample_period_ns);

/* Shares out the time up to the last look. The samples stay, in order, until ledger_turn_page. */
void ledger_settle(struct ledger *ledger, const struct settlement *settlement);
void ledger_sort_samples(struct ledger *ledger);
/* How many of the sorted samples are from before a time. */
size_t ledger_samples_before(const struct ledger *ledger, uint64_t time_ns);
void ledger_turn_page(struct ledger *ledger, bool is_last);

/* Splits an amount in proportion to weights, so that the parts add up to it exactly. */
struct splitter {
    uint64_t amount, weight; /* that are left */
};

static inline uint64_t splitter_next(struct splitter *left, uint64_t weight)
{
    uint64_t part = left->weight ? (__uint128_t)left->amount * weight / left->weight : 0;
    left->amount -= part;
    left->weight -= weight;
    return part;
}
