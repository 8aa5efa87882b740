/*
 * Which kind of lock a futex belongs to, where the lock starts, and where it keeps its owner.
 * The layouts are glibc's since 2.25, which are the same on both CPUs. Declared in primitive.h.
 */
#include "record/waits/naming/primitive.h"

#include "common/text/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <linux/futex.h>

enum {
    FUTEX_LOCK_PI_MONOTONIC = 13, /* FUTEX_LOCK_PI2, from Linux 5.14 */
    SEARCHED_FRAMES = 6,
    CONTENDED = 2, /* the value of a mutex that has waiters */
    MUTEX_OWNER_OFFSET = 8,
    RWLOCK_FUTEXES_OFFSET = 8,
    RWLOCK_WRITER_OFFSET = 24,
    RWLOCK_LARGEST_PHASE = 3,
};

enum lock_type {
    LOCK_UNKNOWN,
    LOCK_MUTEX,
    LOCK_CONDITION,
    LOCK_RWLOCK,
    LOCK_SEMAPHORE,
    LOCK_BARRIER,
    LOCK_JOIN,
};

struct futex_wait {
    uint64_t address;
    uint32_t command, value;
    bool is_private;
    bool is_from_glibc;
};

static enum lock_type type_of_function(const char *name, bool *is_posix)
{
    static const struct {
        const char *pattern;
        enum lock_type type;
    } posix[] = {{"pthread_mutex_*lock*", LOCK_MUTEX},   {"pthread_cond_*wait*", LOCK_CONDITION},
                 {"pthread_rwlock_*lock*", LOCK_RWLOCK}, {"pthread_barrier_wait*", LOCK_BARRIER},
                 {"pthread_*join*", LOCK_JOIN},          {"sem_*wait*", LOCK_SEMAPHORE},
                 {"new_sem_wait*", LOCK_SEMAPHORE}},
      others[] = {{"lll_lock_wait_private", LOCK_MUTEX}, /* of malloc or stdio; it has no owner */
                  {"*3std*5Mutex14lock_contended*", LOCK_MUTEX},
                  {"*3std*7Condvar*wait*", LOCK_CONDITION},
                  {"*3std*6RwLock*_contended*", LOCK_RWLOCK}};
    name += strspn(name, "_");
    for (size_t i = 0; i < LENGTH_OF(posix); i++)
        if ((*is_posix = *name == *posix[i].pattern && fnmatch(posix[i].pattern, name, 0) == 0))
            return posix[i].type;
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        if (fnmatch(others[i].pattern, name, 0) == 0)
            return others[i].type;
    return LOCK_UNKNOWN;
}

static enum lock_type type_by_stack(const struct trace_tables *tables, uint32_t stack,
                                    bool *is_posix)
{
    enum lock_type type = LOCK_UNKNOWN;
    for (int depth = 0; stack && !type && depth < SEARCHED_FRAMES; depth++) {
        struct trace_stack top = tables->stacks.items[stack];
        type = type_of_function(trace_string(tables, trace_frame_symbol(tables, top.frame)->name),
                                is_posix);
        stack = top.caller;
    }
    return type;
}

/* For a stack that is cut short, or ends in an unnamed function that sem_wait or join jumps to. */
static enum lock_type type_by_arguments(const struct waiter *waiter, const struct futex_wait *futex)
{
    uint32_t words[2] = {};
    if (futex->value & FUTEX_WAITERS) /* a robust mutex */
        return LOCK_MUTEX;
    if (futex->command != FUTEX_WAIT_BITSET && futex->command != FUTEX_WAIT)
        return LOCK_UNKNOWN;
    glance_memory(waiter->glance, futex->address, words, sizeof words);
    if (!futex->value) /* a semaphore counts its waiters in the next word */
        return futex->command == FUTEX_WAIT_BITSET && words[1] ? LOCK_SEMAPHORE : LOCK_UNKNOWN;
    /* A thread's descriptor has its id in the word that the kernel clears at its exit. */
    if (!futex->is_private && futex->command == FUTEX_WAIT_BITSET)
        return LOCK_JOIN;
    /* Only a timed wait for a mutex uses the bitset command. */
    bool has_timeout = waiter->call->arguments[3];
    if (futex->value == CONTENDED && (futex->command == FUTEX_WAIT || has_timeout))
        return LOCK_MUTEX;
    bool is_phase = futex->value >= CONTENDED && futex->value <= RWLOCK_LARGEST_PHASE;
    return is_phase && futex->command == FUTEX_WAIT_BITSET ? LOCK_RWLOCK : LOCK_UNKNOWN;
}

static bool is_in_glibc(const struct trace_tables *tables, uint32_t stack)
{
    uint32_t leaf = tables->stacks.items[stack].frame;
    const char *file = basename(trace_string(tables, trace_frame_module(tables, leaf)->path));
    return (text_starts_with(file, "libc.so.6") || text_starts_with(file, "libc-2.") ||
            text_starts_with(file, "libpthread")) &&
           !text_equal(trace_string(tables, trace_frame_symbol(tables, leaf)->name), "syscall");
}

static bool is_in_musl(const struct trace_tables *tables, uint32_t stack)
{
    uint32_t leaf = tables->stacks.items[stack].frame;
    return strstr(trace_string(tables, trace_frame_module(tables, leaf)->path), "musl");
}

/*
 * Waiters sleep on either of two words at the end. Up to glibc 2.40, and not in all its updates,
 * a count of the sleepers on each word comes third in the structure, and makes it 8 bytes longer.
 */
static uint64_t condition_start(const struct waiter *waiter, uint64_t word)
{
    struct {
        uint64_t next_waiter, group_start; /* both doubled */
        uint32_t sleepers[2], sizes[2], original_size, waiters;
    } longer = {};
    uint64_t end = word & -UINT64_C(8);
    glance_memory(waiter->glance, end - sizeof longer, &longer, sizeof longer);
    uint64_t sleepers = (uint64_t)longer.sleepers[0] / 2 + longer.sleepers[1] / 2;
    bool fits = sleepers <= longer.waiters / 8 &&
                longer.next_waiter / 2 - longer.group_start / 2 <= UINT32_MAX / 4;
    return end - sizeof longer + (fits ? 0 : sizeof(uint64_t));
}

static uint64_t start_of(const struct waiter *waiter, const struct futex_wait *futex,
                         enum lock_type type, struct holding *holding)
{
    uint64_t start = futex->address & -UINT64_C(8);
    switch (type) {
    case LOCK_MUTEX:
        holding->owner_address = futex->address + MUTEX_OWNER_OFFSET;
        return futex->address;
    case LOCK_CONDITION:
        return condition_start(waiter, futex->address);
    case LOCK_RWLOCK:
        start -= futex->value <= RWLOCK_LARGEST_PHASE ? RWLOCK_FUTEXES_OFFSET : 0;
        holding->owner_address = start + RWLOCK_WRITER_OFFSET;
        return start;
    case LOCK_BARRIER:
        return start;
    case LOCK_JOIN:
        holding->joined_tid = futex->value;
        return futex->address;
    default:
        return futex->address;
    }
}

static bool inherits_priority(const struct futex_wait *futex)
{
    return futex->command == FUTEX_LOCK_PI || futex->command == FUTEX_LOCK_PI_MONOTONIC;
}

void futex_identify(const struct waiter *waiter, struct wait *wait, struct holding *holding)
{
    static const char *const kinds[] = {KIND_FUTEX,     KIND_MUTEX,   KIND_CONDITION, KIND_RWLOCK,
                                        KIND_SEMAPHORE, KIND_BARRIER, KIND_JOIN};
    const struct trace_tables *tables = &waiter->recording->spool->tables;
    const uint64_t *arguments = waiter->call->arguments;
    struct futex_wait futex = {arguments[0], arguments[1] & FUTEX_CMD_MASK, arguments[2],
                               arguments[1] & FUTEX_PRIVATE_FLAG, is_in_glibc(tables, wait->stack)};
    bool is_posix = false;
    enum lock_type type = type_by_stack(tables, wait->stack, &is_posix);
    if (!type && futex.is_from_glibc && (type = type_by_arguments(waiter, &futex)))
        is_posix = true;
    bool has_layout = is_posix && !is_in_musl(tables, wait->stack);
    /* On its way out, pthread_cond_wait takes the mutex again. */
    bool retakes_mutex = has_layout && type == LOCK_CONDITION && futex.command == FUTEX_WAIT &&
                         ((futex.value == CONTENDED) || (futex.value & FUTEX_WAITERS));
    if (retakes_mutex || inherits_priority(&futex))
        type = LOCK_MUTEX;

    uint64_t start = has_layout ? start_of(waiter, &futex, type, holding) : futex.address;
    if (inherits_priority(&futex))
        holding->owner_address = start = futex.address;
    holding->has_timeout = arguments[3];
    if (holding->joined_tid) /* named now, as the recording may not know that thread yet */
        primitive_set(waiter, wait, KIND_JOIN, JOINED_THREAD, holding->joined_tid);
    else
        primitive_set(waiter, wait, kinds[type], "0x%" PRIx64, start);
    wait->variable = recording_variable(waiter->recording, waiter->process, start);
}
