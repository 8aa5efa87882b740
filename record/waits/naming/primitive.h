/* From a blocked system call to the thing that it waits on. */
#pragma once

#include "record/pipeline/recording.h"
#include "record/waits/ledger.h"
#include "record/waits/naming/sockets.h"

/* What is worth keeping from one look to the next. A zeroed one is ready. */
struct namer {
    struct sockets sockets;
    struct map epoll_members; /* pid and descriptor to a string; namer_forget empties it */
};

/* One thread in one call. */
struct waiter {
    struct namer *namer;
    struct recording *recording;
    const struct process *process;
    const struct glance *glance;
    const struct blocked_call *call;
};

/* How to learn who holds a primitive. Thread ids are those of the target's pid namespace. */
struct holding {
    uint64_t owner_address; /* of a word that holds the owner's id */
    uint32_t joined_tid;
    bool has_timeout;
};

/* Fills in the call and the primitive of a wait that has its stack. */
void primitive_identify(const struct waiter *waiter, struct wait *wait, struct holding *holding);
/* Before numbers in the trace become void, and now and then so that changes are seen. */
void namer_forget(struct namer *namer);
void namer_deinit(struct namer *namer);

/* For primitive_identify. */
void futex_identify(const struct waiter *waiter, struct wait *wait, struct holding *holding);
void descriptor_identify(const struct waiter *waiter, struct wait *wait);
void poll_identify(const struct waiter *waiter, struct wait *wait);
void select_identify(const struct waiter *waiter, struct wait *wait);
void epoll_identify(const struct waiter *waiter, struct wait *wait);
PRINTF_LIKE(4)
void primitive_set(const struct waiter *waiter, struct wait *wait, const char *kind,
                   const char *name, ...);

#define JOINED_THREAD "thread %u" /* the name of a join */

#define KIND_MUTEX "mutex"
#define KIND_CONDITION "cond-var"
#define KIND_RWLOCK "rwlock"
#define KIND_SEMAPHORE "semaphore"
#define KIND_BARRIER "barrier"
#define KIND_JOIN "join"
#define KIND_FUTEX "bare futex"
#define KIND_PIPE "pipe"
#define KIND_SOCKET "socket"
#define KIND_FILE "file"
#define KIND_POLL_SET "poll set"
#define KIND_MESSAGE_QUEUE "message queue"
