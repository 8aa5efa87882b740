/* A trace's wall-clock time: by stack and state, and what the blocked part of it waited on. */
#pragma once

#include "analyze/reports/view.h"
#include "analyze/waits/parts.h"
#include "format/streams/cstack.h"

enum wall_sum {
    WALL_SUM_RUNNING = SUM_OWN, /* in nanoseconds, in the order of enum wall_state */
    WALL_SUM_READY,
    WALL_SUM_BLOCKED,
    WALL_SUM_UNKNOWN,
    WALL_SUM_WAITING, /* blocked on a primitive */
    WALL_SUM_RUNNING_SAMPLES,
    WALL_SUM_BLOCKED_SAMPLES,
    WALL_SUMS,
};

/* A primitive as the trace has it: two strings and a frame. */
struct recorded_primitive {
    uint32_t kind, name, variable;
};

/* Threads are the profile's. */
struct blocking {
    struct blocking_key {
        uint32_t thread, stack, call, members;
        struct recorded_primitive primitive;
        uint32_t holder, holder_stack, holder_state;
    } is;
    uint64_t ns;
};

struct deadlocked {
    uint32_t thread, stack, holder;
    struct recorded_primitive primitive;
    uint64_t since_ns, until_ns;
};

struct waits {
    struct series *wall; /* nullptr until a row comes */
    struct wall_parts parts;
    const char *event;      /* from --event */
    struct map last_stacks; /* by thread, for a snapshot */
    ARRAY(struct blocking) blockings;
    struct map blocking_positions;
    u32_array first_blockings; /* by thread, and one more: where its blockings begin */
    ARRAY(struct deadlocked) deadlocked;
    struct map deadlocked_positions;
    struct sums blocked_by_process; /* with the threads that a filter leaves out */

    /* For waits_path. */
    u32_array path_of_stack;
    struct map path_by_step;
};

void waits_take_batch(struct waits *waits, struct analysis *analysis,
                      const struct trace_batch *batch);
/* After loading. It puts the blockings in order of thread. */
void waits_finish(struct waits *waits, struct analysis *analysis);
void waits_deinit(struct waits *waits);

typedef ARRAY(const struct blocking *) blocking_array;
/* Those of the view's threads. The caller frees the items. */
blocking_array waits_of_view(const struct waits *waits, const struct view *view);
/* A number that raw stacks share if they show the same functions; 0 for no stack. */
uint32_t waits_path(struct waits *waits, struct profile *profile, uint32_t stack);

/* Texts, which live as long as the document. */
const char *waits_primitive_name(const struct view *view, struct recorded_primitive primitive);
const char *waits_thread_label(const struct view *view, uint32_t thread);
const char *waits_state_name(uint64_t state);
/* A raw stack's functions, leaf first. With a limit, a deeper stack loses its middle. */
struct value waits_path_value(const struct view *view, struct table *table, uint32_t stack,
                              size_t limit);

/* "deadlocks", for programs always and for people if there is one. */
void waits_add_deadlocks(const struct waits *waits, const struct view *view);
/* "stacks": each thread of a snapshot. */
void waits_add_snapshot(const struct waits *waits, const struct view *view);
