#include "record/waits/ledger.h"
#include "record/waits/watch.h"
#include "tests/support/support.h"

#include <linux/futex.h>

#include "common/text/text.h"

enum {
    STACKS = 8,
    PERIOD_NS = 2500000,
    RUNNING_STACK = 7,
};

struct totals {
    uint64_t by_state[WALL_STATES], blocked[STACKS], running[STACKS], all;
};

static void add_share(void *context, const struct share *share)
{
    struct totals *totals = context;
    totals->all += share->weight_ns;
    totals->by_state[share->state] += share->weight_ns;
    if (share->state == WALL_BLOCKED || share->state == WALL_RUNNING)
        (share->state == WALL_BLOCKED ? totals->blocked : totals->running)[share->stack] +=
            share->weight_ns;
}

static void settle(struct ledger *ledger, struct totals *totals, bool samples_kernel, bool is_last)
{
    ledger_sort_samples(ledger);
    ledger_settle(ledger,
                  &(struct settlement){PERIOD_NS, samples_kernel, is_last, add_share, totals});
    ledger_turn_page(ledger, is_last);
}

/* A thread runs, blocks at one of three places, and waits for a CPU, in steps of 10 us. */
static void simulate(uint64_t seed, uint64_t longest_steps, struct totals *truth,
                     struct totals *seen)
{
    const uint64_t step_ns = 10 * NS_PER_US, end_ns = 60 * NS_PER_SECOND;
    AUTO(ledger_deinit) struct ledger ledger = {};
    struct sched_counters counters = {};
    ledger_begin(&ledger, 0, counters, (struct switch_counts){});
    struct wait wait = {};
    enum wall_state state = WALL_READY;
    uint64_t left = 0, look_ns = 0, pending_ready = 0;
    for (uint64_t now = step_ns; now <= end_ns; now += step_ns, left--) {
        if (!left) {
            state = state == WALL_READY     ? WALL_RUNNING
                    : state == WALL_RUNNING ? WALL_BLOCKED
                                            : WALL_READY;
            wait.stack = state == WALL_BLOCKED ? 1 + next_random(&seed) % 3 : wait.stack;
            left =
                1 + next_random(&seed) % (longest_steps * (state == WALL_BLOCKED ? wait.stack : 1));
            counters.arrivals += state == WALL_RUNNING;
            counters.ready_ns += TAKE_LEAVING(pending_ready, 0);
            ledger.switches.voluntary += state == WALL_BLOCKED;
        }
        add_share(truth, &(struct share){state, now, step_ns,
                                         state == WALL_BLOCKED ? wait.stack : RUNNING_STACK});
        pending_ready += state == WALL_READY ? step_ns : 0;
        if (state == WALL_RUNNING && (counters.run_ns += step_ns) % PERIOD_NS == 0)
            ARRAY_PUSH(&ledger.samples, {now, RUNNING_STACK});
        if (now >= look_ns || now == end_ns) {
            ledger_look(&ledger, now, counters, state == WALL_BLOCKED ? &wait : nullptr);
            look_ns = now + 5 * NS_PER_MS + next_random(&seed) % (10 * NS_PER_MS);
        }
        if (now % NS_PER_SECOND == 0)
            settle(&ledger, seen, true, now == end_ns);
    }
}

Test(waits_ledger, a_wait_for_a_cpu_before_an_exec_takes_nothing_from_the_next_program)
{
    AUTO(ledger_deinit) struct ledger ledger = {};
    struct totals seen = {};
    ledger_begin(&ledger, 100 * NS_PER_MS, (struct sched_counters){}, (struct switch_counts){});
    struct sched_counters counters = {.run_ns = NS_PER_MS, .ready_ns = 99 * NS_PER_MS};
    ledger_look(&ledger, 102 * NS_PER_MS, counters, &(struct wait){.stack = 1});
    ledger_look(&ledger, 302 * NS_PER_MS, counters, &(struct wait){.stack = 1});
    settle(&ledger, &seen, true, true);
    cr_assert_eq(seen.by_state[WALL_BLOCKED], 200 * NS_PER_MS);
    cr_assert_eq(seen.all, 202 * NS_PER_MS);
}

Test(waits_ledger, shares_match_a_simulated_thread_whose_waits_are_short_or_long)
{
    static const uint64_t longest_steps[] = {5, 300, 10000};
    for (size_t i = 0; i < LENGTH_OF(longest_steps); i++) {
        struct totals truth = {}, seen = {};
        simulate(i + 1, longest_steps[i], &truth, &seen);
        cr_assert_eq(seen.all, truth.all);
        double all = (double)truth.all;
        for (int state = 0; state < WALL_STATES; state++)
            assert_between(((double)seen.by_state[state] - (double)truth.by_state[state]) / all,
                           -0.003, 0.003);
        for (int stack = 0; stack < STACKS; stack++)
            assert_between(((double)seen.blocked[stack] - (double)truth.blocked[stack]) / all,
                           -0.02, 0.02);
        assert_between((double)seen.running[RUNNING_STACK] / (double)truth.running[RUNNING_STACK],
                       0.99, 1.01);
    }
}

Test(waits_ledger, time_that_a_hypervisor_took_is_not_blocked_time)
{
    AUTO(ledger_deinit) struct ledger ledger = {};
    struct totals seen = {};
    ledger_look(&ledger, NS_PER_SECOND, (struct sched_counters){700 * NS_PER_MS, 0, 1}, nullptr);
    settle(&ledger, &seen, true, true);
    cr_assert_eq(seen.by_state[WALL_READY], 300 * NS_PER_MS);
    cr_assert_eq(seen.by_state[WALL_BLOCKED], 0);
}

Test(waits_ledger, unsampled_system_time_is_not_given_to_user_code)
{
    AUTO(ledger_deinit) struct ledger ledger = {};
    struct totals seen = {};
    for (uint64_t i = 0; i < 40; i++)
        ARRAY_PUSH(&ledger.samples, {i * 25 * NS_PER_MS, RUNNING_STACK});
    ledger_look(&ledger, NS_PER_SECOND, (struct sched_counters){NS_PER_SECOND, 0, 1}, nullptr);
    settle(&ledger, &seen, false, true);
    assert_between((double)seen.running[RUNNING_STACK] / NS_PER_MS, 100, 110);
    cr_assert_eq(seen.all, NS_PER_SECOND);
}

Test(waits_ledger, a_thread_that_no_look_met_is_unknown)
{
    AUTO(ledger_deinit) struct ledger ledger = {};
    struct totals seen = {};
    ledger_close(&ledger, 400 * NS_PER_US, PERIOD_NS);
    settle(&ledger, &seen, true, true);
    cr_assert_eq(seen.by_state[WALL_UNKNOWN], 400 * NS_PER_US);
    cr_assert_eq(seen.all, 400 * NS_PER_US);
}

#define TCP_REST " 00000000:00000000 00:00000000 00000000  1000        0 "

Test(waits_sockets, names_leave_out_the_clients_port)
{
    AUTO(sockets_deinit) struct sockets sockets = {};
    sockets_parse(&sockets, "tcp",
                  keep(text_copy("  sl  local_address rem_address   st\n"
                                 "   0: 00000000:1538 00000000:0000 0A" TCP_REST "11 1\n"
                                 "   1: 0100007F:1538 0200000A:C350 01" TCP_REST "12 1\n"
                                 "   2: 0100007F:C351 0300000A:18EB 01" TCP_REST "13 1\n")));
    sockets_parse(&sockets, "tcp6",
                  keep(text_copy("   0: 00000000000000000000000001000000:C352 "
                                 "00000000000000000000000001000000:0050 01" TCP_REST "14 1\n")));
    sockets_parse(&sockets, "unix",
                  keep(text_copy("Num RefCount Protocol Flags Type St Inode Path\n"
                                 "0000: 00000002 00000000 00010000 0001 01    15 /run/my app.sock\n"
                                 "0000: 00000003 00000000 00000000 0001 03    16\n")));
    static const char *const names[] = {"tcp on *:5432",         "tcp 127.0.0.1:5432 from 10.0.0.2",
                                        "tcp to 10.0.0.3:6379",  "tcp to [::1]:80",
                                        "unix /run/my app.sock", "unix socket:[16]"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        cr_assert_str_eq(sockets_name(&sockets, 11 + i), names[i]);
    cr_assert_null(sockets_name(&sockets, 17));
}

Test(waits_naming, a_join_is_named_before_its_thread_is_known)
{
    struct spool spool = {};
    trace_tables_init(&spool.tables);
    struct recording recording = {.spool = &spool};
    struct wait wait = {.stack =
                            watches_blank_stack(&(struct watches){&recording}, "pthread_join")};
    struct blocked_call call = {.arguments = {0x7000990, FUTEX_WAIT_BITSET, 4321}};
    futex_identify(
        &(struct waiter){.recording = &recording, .process = &(struct process){}, .call = &call},
        &wait, &(struct holding){});
    cr_assert_str_eq(trace_string(&spool.tables, wait.kind), "join");
    cr_assert_str_eq(trace_string(&spool.tables, wait.primitive), "thread 4321");
    trace_tables_deinit(&spool.tables);
}
