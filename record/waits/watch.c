#include "record/waits/watch.h"

#include "common/clock.h"

#include <linux/futex.h>

enum {
    FIRST_STACK_BYTES = 4 * KIB,
    LARGEST_STACK_BYTES = 1 * MIB,
    STATUS_MS = 500,
    MAX_HOLDER_DEPTH = 1, /* a holder is looked at along with its waiter, but not its own holder */
};

struct watch *watches_add(struct watches *watches, const struct thread *thread)
{
    struct watch *watch = NEW(struct watch);
    *watch = (struct watch){
        .serial = thread->serial,
        .glance = glance_at(thread->process->pid, thread->tid, &watches->spare_descriptors),
        .stack_bytes = FIRST_STACK_BYTES};
    ARRAY_PUSH(&watches->all, watch);
    map_put(&watches->by_serial, watch->serial, watches->all.count);
    return watch;
}

struct watch *watches_find(const struct watches *watches, uint64_t serial)
{
    uint32_t position = map_get(&watches->by_serial, serial);
    return position ? watches->all.items[position - 1] : nullptr;
}

static void destroy(struct watches *watches, struct watch *watch)
{
    uint64_t inner = map_pair(watch->glance.pid, watch->inner_tid);
    const struct thread *successor =
        tasks_find(&watches->recording->tasks, watch->glance.tid, UINT64_MAX);
    if (!successor || successor->end_ns)
        map_remove(&watches->by_inner_tid, inner);
    map_remove(&watches->by_serial, watch->serial);
    glance_close(&watch->glance);
    ledger_deinit(&watch->ledger);
    free(watch);
}

void watches_sweep(struct watches *watches)
{
    size_t kept = 0;
    for (size_t i = 0; i < watches->all.count; i++) {
        struct watch *watch = watches->all.items[i];
        if (watch->has_ended) {
            destroy(watches, watch);
            continue;
        }
        watches->all.items[kept++] = watch;
        if (kept != i + 1)
            map_put(&watches->by_serial, watch->serial, kept);
    }
    watches->all.count = kept;
}

void watches_deinit(struct watches *watches)
{
    ARRAY_EACH (watch, &watches->all)
        destroy(watches, *watch);
    free(watches->all.items);
    free(watches->stack.items);
    map_deinit(&watches->by_serial);
    map_deinit(&watches->by_inner_tid);
    namer_deinit(&watches->namer);
}

uint32_t watches_blank_stack(const struct watches *watches, const char *name)
{
    struct trace_tables *tables = &watches->recording->spool->tables;
    struct trace_module module = {.kind = TRACE_MODULE_ANONYMOUS,
                                  .path = trace_add_string(tables, "[no stack]")};
    struct trace_symbol symbol = {.module = trace_add_module(tables, module)};
    symbol.name = trace_add_string(tables, name);
    return trace_add_stack(tables, 0, trace_add_frame(tables, trace_add_symbol(tables, symbol), 0));
}

struct thread *watch_thread(const struct watches *watches, const struct watch *watch)
{
    struct thread *thread = tasks_find(&watches->recording->tasks, watch->glance.tid, UINT64_MAX);
    while (thread && thread->serial != watch->serial)
        thread = thread->earlier;
    return thread;
}

static void read_status(struct watches *watches, struct watch *watch,
                        struct switch_counts *switches)
{
    if (glance_status(&watch->glance, switches, &watch->inner_tid) &&
        watch->inner_tid != watch->glance.tid)
        map_put(&watches->by_inner_tid, map_pair(watch->glance.pid, watch->inner_tid),
                watch->glance.tid);
}

void watch_count_switches(struct watches *watches, struct watch *watch)
{
    struct ledger *ledger = &watch->ledger;
    if (watch->status_arrivals == ledger->counters.arrivals)
        return;
    read_status(watches, watch, &ledger->switches);
    watch->status_arrivals = ledger->counters.arrivals;
    /* The counts go with the thread, and a young one is likelier to end soon. */
    watch->status_due_ns =
        ledger->looked_ns + MIN(ledger->looked_ns - watch->begun_ns, STATUS_MS * NS_PER_MS);
}

void watch_begin(struct watches *watches, struct watch *watch, uint64_t since_ns)
{
    struct sched_counters counters;
    struct switch_counts switches = {};
    read_status(watches, watch, &switches);
    if (!glance_counters(&watch->glance, &counters))
        return;
    watch->begun_ns = watch->due_ns = since_ns;
    watch->status_arrivals = counters.arrivals;
    watch->is_counted = true;
    ledger_begin(&watch->ledger, watch->begun_ns, counters, switches);
}

static bool has_outgrown_copy(const struct trace_tables *tables, uint32_t stack)
{
    while (tables->stacks.items[stack].caller)
        stack = tables->stacks.items[stack].caller;
    return trace_frame_truncation(tables, tables->stacks.items[stack].frame) ==
           TRACE_TRUNCATED_SNAPSHOT_END;
}

static uint32_t read_stack(struct watches *watches, struct watch *watch, struct thread *thread,
                           const struct blocked_call *call)
{
    struct recording *recording = watches->recording;
    struct registers registers;
    registers_from_pc_and_sp(&registers, ELF_HOST_MACHINE, call->pc, call->sp);
    for (;; watch->stack_bytes *= 2) {
        ARRAY_RESERVE(&watches->stack, watch->stack_bytes);
        size_t size =
            glance_memory(&watch->glance, call->sp, watches->stack.items, watch->stack_bytes);
        struct site_view view = sites_view(&recording->sites, thread, monotonic_ns());
        uint32_t stack =
            stacks_of_snapshot(&recording->stacks, &view, &registers, watches->stack.items, size);
        if (size < watch->stack_bytes || size >= LARGEST_STACK_BYTES ||
            !has_outgrown_copy(&recording->spool->tables, stack))
            return stack;
    }
}

/* What was read counts only if the thread got no CPU meanwhile. */
static enum glimpse read_wait(struct watches *watches, struct watch *watch, struct thread *thread,
                              struct sched_counters *counters)
{
    struct blocked_call call;
    enum glimpse glimpse = glance_call(&watch->glance, &call);
    if (glimpse == GLIMPSE_RUNNABLE || glimpse == GLIMPSE_GONE)
        return glimpse;
    watch->wait = (struct wait){};
    watch->holding = (struct holding){};
    watch->generation = watches->recording->spool->generation;
    watch->mapping_count = thread->process->code.current.count;
    if (glimpse == GLIMPSE_FORBIDDEN) {
        watch->wait.stack = watches_blank_stack(watches, "[blocked, not permitted to see where]");
        watches->forbidden_pid = watch->glance.pid;
    } else if (!call.pc) {
        watch->wait.stack = watches_blank_stack(watches, "[blocked in the kernel]");
    } else {
        watch->wait.stack = read_stack(watches, watch, thread, &call);
        primitive_identify(&(struct waiter){&watches->namer, watches->recording, thread->process,
                                            &watch->glance, &call},
                           &watch->wait, &watch->holding);
    }
    uint64_t arrivals = counters->arrivals;
    if (!glance_counters(&watch->glance, counters))
        return GLIMPSE_GONE;
    return counters->arrivals == arrivals ? glimpse : GLIMPSE_RUNNABLE;
}

static uint32_t read_owner(const struct watch *watch)
{
    uint32_t owner = watch->holding.joined_tid;
    if (watch->holding.owner_address)
        glance_memory(&watch->glance, watch->holding.owner_address, &owner, sizeof owner);
    return owner & FUTEX_TID_MASK;
}

/* In another pid namespace, only the waiter's own process is searched. */
static struct thread *find_owner(const struct watches *watches, const struct watch *watch,
                                 uint32_t owner)
{
    if (watch->inner_tid && watch->inner_tid != watch->glance.tid)
        owner = map_get(&watches->by_inner_tid, map_pair(watch->glance.pid, owner));
    struct thread *thread =
        owner ? tasks_find(&watches->recording->tasks, owner, UINT64_MAX) : nullptr;
    bool is_stranger =
        thread && watch->holding.joined_tid && thread->process->pid != watch->glance.pid;
    return is_stranger ? nullptr : thread;
}

static void look(struct watches *watches, struct watch *watch, int depth);

static void note_holder(struct watches *watches, struct watch *watch, int depth)
{
    struct wait *wait = &watch->wait;
    uint32_t owner = read_owner(watch);
    struct thread *thread = find_owner(watches, watch, owner);
    struct watch *holder = thread ? watches_find(watches, thread->serial) : nullptr;
    bool is_watched = holder && holder->is_counted && !holder->has_ended;
    if (is_watched && holder != watch && depth < MAX_HOLDER_DEPTH) {
        look(watches, holder, depth + 1);
        thread = read_owner(watch) == owner ? thread : nullptr;
    }
    bool is_blocked = thread && is_watched && holder->ledger.is_blocked &&
                      holder->generation == watch->generation;
    wait->holder_serial = thread ? thread->serial : 0;
    wait->holder = thread ? recording_thread(watches->recording, thread) : 0;
    wait->holder_stack = is_blocked ? holder->wait.stack : 0;
    wait->holder_state = is_blocked              ? WALL_BLOCKED
                         : thread && !is_watched ? WALL_UNKNOWN
                                                 : WALL_RUNNING;
    if (thread && watch->holding.joined_tid)
        primitive_set(&(struct waiter){.recording = watches->recording}, wait, KIND_JOIN,
                      JOINED_THREAD, thread->tid);
}

static void look(struct watches *watches, struct watch *watch, int depth)
{
    struct ledger *ledger = &watch->ledger;
    struct thread *thread = watch_thread(watches, watch);
    struct sched_counters counters;
    if (!thread || thread->end_ns || !glance_counters(&watch->glance, &counters))
        return;
    bool lies_still = ledger->is_blocked && counters.arrivals == ledger->counters.arrivals;
    bool is_current = watch->generation == watches->recording->spool->generation &&
                      watch->mapping_count == thread->process->code.current.count;
    enum glimpse glimpse =
        lies_still && is_current ? GLIMPSE_IN_CALL : read_wait(watches, watch, thread, &counters);
    if (glimpse == GLIMPSE_GONE)
        return;
    bool is_blocked = glimpse != GLIMPSE_RUNNABLE;
    if (!watch->inner_tid)
        read_status(watches, watch, &ledger->switches);
    uint64_t now = monotonic_ns();
    if (is_blocked && (watch->holding.owner_address || watch->holding.joined_tid))
        note_holder(watches, watch, depth);
    if (!lies_still || !is_blocked)
        watch->blocked_since_ns = now;
    watches->arrivals += minus_or_zero(counters.arrivals, ledger->counters.arrivals);
    ledger_look(ledger, now, counters, is_blocked ? &watch->wait : nullptr);
    if (now >= watch->status_due_ns)
        watch_count_switches(watches, watch);
}

void watch_look(struct watches *watches, struct watch *watch)
{
    look(watches, watch, 0);
}
