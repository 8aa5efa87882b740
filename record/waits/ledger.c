#include "record/waits/ledger.h"

#include "common/containers/sorted.h"

enum {
    /* Running time of up to this many periods can lack a sample by chance. */
    OWED_PERIODS = 3
};

void ledger_begin(struct ledger *ledger, uint64_t now_ns, struct sched_counters counters,
                  struct switch_counts switches)
{
    ledger_deinit(ledger);
    *ledger = (struct ledger){now_ns, now_ns, counters, counters, switches, switches};
}

void ledger_deinit(struct ledger *ledger)
{
    ARRAY_FREE(&ledger->stretches);
    ARRAY_FREE(&ledger->samples);
}

/*
 * The scheduler adds a wait for a CPU only when it ends, and across an exec the counters that the
 * ledger began with are old or estimated. What cannot have happened since is not this ledger's.
 */
static void correct_beginning(struct ledger *ledger, uint64_t now_ns,
                              struct sched_counters counters)
{
    struct sched_counters *taken = &ledger->taken;
    uint64_t span = minus_or_zero(now_ns, ledger->settled_ns);
    uint64_t run = MIN(minus_or_zero(counters.run_ns, taken->run_ns), span);
    taken->run_ns = counters.run_ns - run;
    taken->ready_ns = MAX(taken->ready_ns, minus_or_zero(counters.ready_ns, span - run));
}

void ledger_look(struct ledger *ledger, uint64_t now_ns, struct sched_counters counters,
                 const struct wait *wait)
{
    if (!ledger->was_looked_at)
        correct_beginning(ledger, now_ns, counters);
    bool lay_still = ledger->is_blocked && counters.arrivals == ledger->counters.arrivals;
    struct stretch *last = ledger->stretches.count ? &ARRAY_LAST(&ledger->stretches) : nullptr;
    if (wait && lay_still && last && memcmp(&last->wait, wait, sizeof *wait) == 0)
        last->last_ns = now_ns;
    else if (wait && lay_still && (!last || !wait->holder))
        ARRAY_PUSH(&ledger->stretches, {*wait, ledger->looked_ns, now_ns});
    else if (wait)
        ARRAY_PUSH(&ledger->stretches, {*wait, now_ns, now_ns, now_ns - ledger->looked_ns});
    ledger->looked_ns = now_ns;
    ledger->counters = counters;
    ledger->is_blocked = wait;
    ledger->was_looked_at = true;
}

void ledger_close(struct ledger *ledger, uint64_t end_ns, uint64_t sample_period_ns)
{
    uint64_t tail = minus_or_zero(end_ns, ledger->looked_ns), sampled = 0;
    ARRAY_EACH (sample, &ledger->samples)
        sampled += sample->time_ns > ledger->looked_ns ? sample_period_ns : 0;
    uint64_t run = ledger->was_looked_at && !ledger->is_blocked ? tail : MIN(tail, sampled);
    if (!ledger->was_looked_at)
        ledger->unknown_ns = tail - run;
    else if (ledger->is_blocked && ledger->stretches.count)
        ARRAY_LAST(&ledger->stretches).gap_ns += tail - run;
    ledger->counters.run_ns += run;
    ledger->looked_ns = MAX(end_ns, ledger->settled_ns);
}

static int compare_samples(const void *a, const void *b)
{
    return COMPARE(((const struct run_sample *)a)->time_ns,
                   ((const struct run_sample *)b)->time_ns);
}

void ledger_sort_samples(struct ledger *ledger)
{
    ARRAY_SORT(&ledger->samples, compare_samples);
}

size_t ledger_samples_before(const struct ledger *ledger, uint64_t time_ns)
{
    return PARTITION_POINT(ledger->samples.count, at, ledger->samples.items[at].time_ns < time_ns);
}

static void give(const struct settlement *settlement, struct share share)
{
    if (share.weight_ns)
        settlement->take(settlement->context, &share);
}

static void give_blank(const struct ledger *ledger, const struct settlement *settlement,
                       enum wall_state state, uint64_t weight_ns, enum blank blank)
{
    give(settlement, (struct share){state, ledger->settled_ns, weight_ns, .blank = blank});
}

static uint64_t start_of(const struct ledger *ledger, const struct stretch *stretch)
{
    return MAX(minus_or_zero(stretch->first_ns, stretch->gap_ns / 2), ledger->settled_ns);
}

/* First the time that is proven; the rest by the chance that a look had of meeting each wait. */
static void share_blocked(const struct ledger *ledger, const struct settlement *settlement,
                          uint64_t blocked_ns, uint64_t woken_ns)
{
    uint64_t proven = 0, gaps = 0;
    ARRAY_EACH (stretch, &ledger->stretches) {
        proven += stretch->last_ns - stretch->first_ns;
        gaps += stretch->gap_ns;
    }
    struct splitter certain = {gaps ? MIN(blocked_ns, proven) : blocked_ns, proven};
    struct splitter likely = {blocked_ns - certain.amount, gaps};
    struct splitter woken = {woken_ns, ledger->stretches.count};
    ARRAY_EACH (stretch, &ledger->stretches) {
        uint64_t weight = splitter_next(&certain, stretch->last_ns - stretch->first_ns) +
                          splitter_next(&likely, stretch->gap_ns);
        give(settlement, (struct share){WALL_BLOCKED, start_of(ledger, stretch), weight,
                                        stretch->wait.stack, .stretch = stretch});
        give(settlement, (struct share){WALL_READY, stretch->last_ns, splitter_next(&woken, 1),
                                        stretch->wait.stack});
    }
    give_blank(ledger, settlement, WALL_BLOCKED, certain.amount + likely.amount, BLANK_UNSEEN_WAIT);
    give_blank(ledger, settlement, WALL_READY, woken.amount, BLANK_UNSEEN_WAIT);
}

/* A thread is preempted where it runs, so the same samples place both amounts. */
static void share_running(struct ledger *ledger, const struct settlement *settlement)
{
    size_t count = ledger_samples_before(ledger, ledger->looked_ns + 1);
    const struct run_sample *samples = ledger->samples.items;
    uint64_t run = ledger->owed_run_ns, period = settlement->sample_period_ns;
    uint64_t placed = count && settlement->samples_kernel ? run : MIN(run, count * period);
    uint64_t kept = MIN(run - placed, OWED_PERIODS * period);
    if (count)
        ledger->last_sample = samples[count - 1];
    if (settlement->is_last && ledger->last_sample.stack) {
        placed += kept;
        samples = count ? samples : &ledger->last_sample;
        count = MAX(count, 1);
    }
    kept = settlement->is_last ? 0 : kept;

    struct splitter ready = {ledger->owed_ready_ns, run};
    struct splitter running = {placed, count}, preempted = {splitter_next(&ready, placed), count};
    for (const struct run_sample *at = samples; count; count--, at++) {
        struct share share = {WALL_RUNNING, MAX(at->time_ns, ledger->settled_ns),
                              splitter_next(&running, 1), at->stack, at->cpu};
        give(settlement, share);
        share.state = WALL_READY;
        share.weight_ns = splitter_next(&preempted, 1);
        give(settlement, share);
    }
    ledger->owed_run_ns = kept;
    ledger->owed_ready_ns = splitter_next(&ready, kept);
    enum blank blank = settlement->samples_kernel ? BLANK_UNSAMPLED : BLANK_SYSTEM_TIME;
    give_blank(ledger, settlement, WALL_RUNNING, run - placed - kept, blank);
    give_blank(ledger, settlement, WALL_READY, ready.amount, blank);
}

void ledger_settle(struct ledger *ledger, const struct settlement *settlement)
{
    struct sched_counters *taken = &ledger->taken;
    uint64_t span = minus_or_zero(ledger->looked_ns - ledger->settled_ns, ledger->unknown_ns);
    uint64_t run = MIN(minus_or_zero(ledger->counters.run_ns, taken->run_ns), span);
    uint64_t ready = MIN(minus_or_zero(ledger->counters.ready_ns, taken->ready_ns), span - run);
    uint64_t blocked = span - run - ready;
    uint64_t voluntary =
        minus_or_zero(ledger->switches.voluntary, ledger->settled_switches.voluntary);
    uint64_t preempted =
        minus_or_zero(ledger->switches.preempted, ledger->settled_switches.preempted);
    taken->run_ns += run;
    taken->ready_ns += ready;
    if (run)
        taken->ready_ns = MIN(taken->ready_ns, ledger->counters.ready_ns);
    /* It never slept: the rest is a wait that is not counted yet, or a hypervisor took the CPU. */
    if (!voluntary && !ledger->stretches.count && !ledger->is_blocked) {
        taken->ready_ns += blocked;
        ready += TAKE_LEAVING(blocked, 0);
    }
    voluntary = MAX(voluntary, ledger->stretches.count);
    uint64_t woken = splitter_next(&(struct splitter){ready, voluntary + preempted}, voluntary);
    ledger->owed_run_ns += run;
    ledger->owed_ready_ns += ready - woken;

    share_running(ledger, settlement);
    share_blocked(ledger, settlement, blocked, woken);
    give_blank(ledger, settlement, WALL_UNKNOWN, TAKE_LEAVING(ledger->unknown_ns, 0),
               BLANK_UNSEEN_THREAD);
    ledger->settled_ns = ledger->looked_ns;
    ledger->settled_switches = ledger->switches;
}

void ledger_turn_page(struct ledger *ledger, bool is_last)
{
    auto samples = &ledger->samples;
    size_t used = is_last ? samples->count : ledger_samples_before(ledger, ledger->settled_ns + 1);
    samples->count -= used;
    if (used)
        memmove(samples->items, samples->items + used, samples->count * sizeof *samples->items);
    if (is_last)
        ledger->last_sample = (struct run_sample){};

    /* An empty stretch carries a wait that goes on over to the next page. */
    bool goes_on = !is_last && ledger->is_blocked && ledger->stretches.count;
    if (goes_on)
        ledger->stretches.items[0] = (struct stretch){ARRAY_LAST(&ledger->stretches).wait,
                                                      ledger->settled_ns, ledger->settled_ns};
    ledger->stretches.count = goes_on;
}
