/*
 * What calrec and its agent in the target agree on.
 *
 * The agent sends each request as one datagram, with a socket for the reply and at most one file.
 * It keeps no descriptor between requests, and sees the end of calrec as a closed socket. All
 * processes of a run count in one shared region, so its size does not follow their number.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A program starts with these two last in its environment. The agent takes them out. */
#define AGENT_LOADER_VARIABLE "LD_AUDIT="
#define AGENT_LOADER_PATH "/proc/self/fd/"
#define AGENT_KEYS_VARIABLE "CALREC_AGENT="

enum {
    AGENT_KEY_BYTES = 16,
    AGENT_PATH_BYTES = 4096,
    AGENT_MAX_CODE_RANGES = 8,
};

/* Random printable text: the value of AGENT_KEYS_VARIABLE. */
struct agent_keys {
    char socket[AGENT_KEY_BYTES]; /* in the abstract namespace, which any user can reach */
    char request[AGENT_KEY_BYTES];
    char reply[AGENT_KEY_BYTES]; /* never sent by the agent: the name can be taken over later */
};

enum counting {
    COUNTING_NOTHING,
    COUNTING_FIRST_CALLS,
    COUNTING_CALLS,
    COUNTING_ARCS,
};

/* Functions of the C library that go through the agent, with the real one as sixth argument. */
enum agent_hook {
    HOOK_EXECVE,
    HOOK_EXECVEAT,
    HOOK_FEXECVE,
    HOOK_SIGACTION,
    HOOK_LIST_MODULES,
    HOOK_MPROTECT,
    HOOK_PRCTL,
    HOOK_PTHREAD_CREATE,
    HOOK_COUNT,
};

/* Run-time addresses that stubs need. A copy stands at the start of each module's stubs. */
struct stub_links {
    uint64_t counters;
    uint64_t arc_cache;
    uint64_t slow_path;
    uint64_t may_restore;
    uint64_t hooks[HOOK_COUNT];
    /* A thread's shard is in these bits of the 32-bit word at this offset from its TLS pointer. */
    int32_t shard_offset;
    uint8_t shard_shift, shard_bits;
    uint16_t zero;
};

enum request_kind {
    REQUEST_JOIN,   /* the reply has the shared region */
    REQUEST_PLAN,   /* with a module's file */
    REQUEST_STUBS,  /* the reply has a file of stubs, patches and moved instructions */
    REQUEST_EXEC,   /* with a program's file; the reply has the agent, if it can enter that */
    REQUEST_FAILED, /* a module was left as it was */
};

enum agent_failure {
    FAILURE_NONE,
    FAILURE_NO_ROOM,
    FAILURE_PROTECTED,
    FAILURE_CHANGED,
    FAILURE_TOO_MANY_MODULES,
    FAILURE_NO_PROC,
    FAILURE_COUNT,
};

/* A path follows it, without a NUL. */
struct agent_request {
    char key[AGENT_KEY_BYTES];
    uint32_t kind;
    uint32_t module;
    uint32_t failure;
    uint32_t user, group; /* real ids */
    uint32_t zero;
    uint64_t bias;    /* run-time minus link-time addresses */
    uint64_t dynamic; /* link-time address of the dynamic section, as the loader has it */
    uint64_t stubs;   /* run-time address */
    struct stub_links links;
};

struct code_range {
    uint64_t start, end; /* link-time */
};

struct agent_reply {
    char key[AGENT_KEY_BYTES];
    uint32_t module; /* from 1; 0 if the file is of no use */
    uint32_t range_count;
    struct code_range ranges[AGENT_MAX_CODE_RANGES];
    uint64_t static_tls_size;
    uint64_t reach;      /* how far from any of the code a stub may lie */
    uint64_t stubs_size; /* of the whole file; 0 if there is nothing to patch */
    uint64_t patches_at, patch_count;
    uint64_t moved_at, moved_count;
};

struct code_patch {
    uint64_t address; /* link-time */
    uint8_t size;
    uint8_t before[7], after[8];
};

/* In order of `copy`. */
struct moved_instruction {
    uint32_t copy;     /* from the start of the stubs */
    uint32_t original; /* from the start of the first code range */
};

/*
 * A site is a function's entry or a tail call. Counters are atomic, so any choice of shard is
 * right; one for each CPU is quick.
 */
enum {
    SHARD_SIZE_BITS = 25,
    MAX_SHARD_BITS = 4,
    MAX_ARCS = 1 << 20,
    MAX_SITES = (1 << SHARD_SIZE_BITS) / 8 - MAX_ARCS, /* the arcs' counters follow the sites' */
    ARC_BUCKET_BITS = 18,
    ARC_BUCKETS = 1 << ARC_BUCKET_BITS,
};

struct shared_arc {
    uint64_t return_address; /* link-time */
    uint32_t module;
    uint32_t site;
    uint32_t next; /* 1 + a position, or 0 */
    uint32_t zero;
};

/* The target can write here, so calrec checks what it reads. */
struct shared_region {
    uint32_t counting;
    uint32_t shard_bits;
    uint32_t arc_count; /* beyond MAX_ARCS once the table is full */
    uint32_t unheard;   /* requests that did not reach calrec */
    char first_unheard[AGENT_PATH_BYTES];
    uint32_t buckets[ARC_BUCKETS];
    struct shared_arc arcs[MAX_ARCS];
    alignas(64) uint64_t counters[][MAX_SITES + MAX_ARCS]; /* by shard */
};

static inline size_t shared_region_size(unsigned shard_bits)
{
    return sizeof(struct shared_region) + ((size_t)1 << (SHARD_SIZE_BITS + shard_bits));
}

/* A process's own way from a run-time return address to an arc. Stubs walk these chains. */
struct cached_arc {
    struct cached_arc *next;
    uint64_t return_address;
    uint64_t site;
    uint64_t *counter; /* in shard 0 */
};

static inline uint32_t arc_bucket(uint64_t return_address, uint32_t site)
{
    return (uint32_t)(return_address + site * 0x9e3779b1) & (ARC_BUCKETS - 1);
}

/* For first calls, a stub gives the agent the bytes to put back, with their number on top. */
enum {
    RESTORE_SIZE_SHIFT = 56
};
