/* The threads under watch, and one look at one of them. */
#pragma once

#include "record/waits/naming/primitive.h"

struct watch {
    uint64_t due_ns; /* of the next look */
    uint64_t serial;
    uint32_t inner_tid;
    bool is_counted; /* measuring is on for it, and its ledger is open */
    bool has_ended;
    bool is_idle;
    struct glance glance;
    struct ledger ledger;

    /* Of the present wait, while the ledger says that it is blocked. */
    struct wait wait;
    struct holding holding;
    uint64_t blocked_since_ns, deadlock_written_ns;
    uint32_t generation;    /* of the numbers in `wait` */
    uint32_t mapping_count; /* that its stack was unwound with */

    uint32_t trace_thread;
    size_t stack_bytes; /* that have proved enough */
    uint64_t begun_ns, status_due_ns, status_arrivals;
    uint64_t unsampled_ns[WALL_STATES]; /* the remainders of turning weights into samples */
    uint64_t visit;                     /* for the search for cycles */
};

struct watches {
    struct recording *recording;
    ARRAY(struct watch *) all;
    struct map by_serial;    /* positions in `all`, from 1 */
    struct map by_inner_tid; /* a pid and an inner id, to our id, where those differ */
    size_t spare_descriptors;
    struct namer namer;
    byte_array stack;
    uint64_t visits;
    uint64_t arrivals;      /* on a CPU, that looks have learned of; the caller resets it */
    uint32_t forbidden_pid; /* one whose blocked threads we may not read, or 0 */
};

struct watch *watches_add(struct watches *watches, const struct thread *thread);
/* nullptr if there is none. */
struct watch *watches_find(const struct watches *watches, uint64_t serial);
/* Destroys those that have ended. */
void watches_sweep(struct watches *watches);
void watches_deinit(struct watches *watches);

/* nullptr once the recording has forgotten it. */
struct thread *watch_thread(const struct watches *watches, const struct watch *watch);
/* Opens its ledger, as of a moment ago. It stays closed if the thread has gone. */
void watch_begin(struct watches *watches, struct watch *watch, uint64_t since_ns);
void watch_look(struct watches *watches, struct watch *watch);
/* Brings the counts of switches up to date, if it has run since they were read. */
void watch_count_switches(struct watches *watches, struct watch *watch);

/* The stack of one frame that stands for time without a stack. */
uint32_t watches_blank_stack(const struct watches *watches, const char *name);
