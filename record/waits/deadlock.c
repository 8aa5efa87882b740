#include "record/waits/deadlock.h"

#include "common/clock.h"

/* A wait with a timeout will end by itself. */
static struct watch *awaited_by(const struct watches *watches, const struct watch *watch)
{
    bool is_stuck = watch->is_counted && !watch->has_ended && watch->ledger.is_blocked &&
                    watch->wait.holder_serial && !watch->holding.has_timeout;
    return is_stuck ? watches_find(watches, watch->wait.holder_serial) : nullptr;
}

/* Each was seen blocked at another moment. If none has run since, they all are at once. */
static bool is_proven(struct watches *watches, struct watch *first)
{
    AUTO_ARRAY ARRAY(struct watch *) members = {};
    for (struct watch *at = first; !members.count || at != first; at = awaited_by(watches, at))
        ARRAY_PUSH(&members, at);
    uint64_t now = monotonic_ns();
    ARRAY_EACH (member, &members)
        watch_look(watches, *member);
    for (size_t i = 0; i < members.count; i++) {
        const struct watch *member = members.items[i];
        if (member->blocked_since_ns >= now || member->ledger.looked_ns < now ||
            awaited_by(watches, member) != members.items[(i + 1) % members.count])
            return false;
    }
    return true;
}

static void write_cycle(struct watches *watches, struct watch *first)
{
    struct recording *recording = watches->recording;
    uint64_t now = recording_time(recording, monotonic_ns());
    struct watch *at = first;
    do {
        const struct wait *wait = &at->wait;
        at->deadlock_written_ns = monotonic_ns();
        spool_record(recording->spool, TRACE_DEADLOCKS,
                     (uint64_t[DEADLOCK_COLUMN_COUNT]){
                         now, recording_thread(recording, watch_thread(watches, at)),
                         recording_time(recording, at->blocked_since_ns), wait->stack, wait->kind,
                         wait->primitive, wait->variable, wait->holder});
    } while ((at = awaited_by(watches, at)) != first);
}

/* A thread waits for at most one other, so a walk that meets its own trail has found a cycle. */
void deadlocks_write(struct watches *watches, bool only_new)
{
    uint64_t earlier_visits = watches->visits;
    ARRAY_EACH (start, &watches->all) {
        uint64_t visit = ++watches->visits;
        struct watch *at = *start;
        for (; at && at->visit <= earlier_visits; at = awaited_by(watches, at))
            at->visit = visit;
        if (!at || at->visit != visit ||
            (only_new && at->deadlock_written_ns > at->blocked_since_ns))
            continue;
        if (is_proven(watches, at))
            write_cycle(watches, at);
    }
}
