/* Each rule on a trace where it must fire, and on a close one where it must not. */
#include "common/text/text.h"
#include "format/streams/counters.h"
#include "format/streams/cstack.h"
#include "tests/support/synthetic.h"

struct total {
    const char *name;
    uint64_t amount;
};

/* Beside `stacks`, a healthy program's samples bring the trace to 1,000, and to one second. */
struct profile_shape {
    struct {
        const char *folded;
        size_t samples;
    } stacks[2];
    struct total totals[3];
};

static struct synthetic *trace_of(struct profile_shape shape)
{
    struct synthetic *trace = synthetic_create(1);
    size_t left = 1000;
    for (size_t i = 0; i < LENGTH_OF(shape.stacks) && shape.stacks[i].folded; i++) {
        synthetic_samples(trace, shape.stacks[i].folded, shape.stacks[i].samples);
        left -= shape.stacks[i].samples;
    }
    for (int i = 0; i < 5; i++)
        synthetic_samples(trace, keep(text_format("main;step%d", i)), left / 5);
    synthetic_fact(trace, FACT_PROGRAM, "./my app");
    synthetic_fact(trace, FACT_KERNEL_SAMPLED, "yes");
    synthetic_fact(trace, FACT_CPU_COUNT, "8");
    synthetic_total(trace, TOTAL_REAL_NS, NS_PER_SECOND);
    synthetic_total(trace, TOTAL_CPU_NS, NS_PER_SECOND);
    for (size_t i = 0; i < LENGTH_OF(shape.totals) && shape.totals[i].name; i++)
        synthetic_total(trace, shape.totals[i].name, shape.totals[i].amount);
    return trace;
}

static json_t *advice_on(struct synthetic *trace, const char *rule)
{
    synthetic_save(trace, "t.clt");
    json_t *report = run_json("calrep advise --advice-cutoff 0 --format json t.clt 2>&1");
    return find_row(report, "advice", "rule", rule);
}

static void assert_rule(const char *rule, struct synthetic *firing, const char *evidence,
                        struct synthetic *silent)
{
    json_t *advice = advice_on(firing, rule);
    cr_assert_not_null(advice, "%s did not fire", rule);
    assert_contains(json_string_value(json_object_get(advice, "evidence")), evidence);
    assert_contains(json_string_value(json_object_get(advice, "measurement")),
                    "calrec -o next.clt ");
    assert_between(number_at(advice, "index"), 10, 100);
    cr_assert_null(advice_on(silent, rule), "%s fired without cause", rule);
}

#define KERNEL "[kernel]`"
#define WRITE "main;emit;libc.so.6`write;" KERNEL "entry_SYSCALL_64"

Test(advise, rules_over_samples_and_totals)
{
    static const struct {
        const char *rule;
        struct profile_shape firing;
        const char *evidence;
        struct profile_shape silent;
    } cases[] = {
        {"dominant_function", {{{"main;solve", 700}}}, "70.0%", {{{"main;solve", 350}}}},
        {"allocator_churn",
         {{{"main;load;libstdc++.so.6`_Znwm;libc.so.6`malloc", 300}}},
         "operator new 30.0%, chiefly for load",
         {{{"main;load;libstdc++.so.6`_Znwm;libc.so.6`malloc", 100}}}},
        {"copying",
         {{{"main;shift;libc.so.6`__memmove_avx_unaligned", 400}}},
         "chiefly for shift",
         {{{"main;shift;libc.so.6`__memmove_avx_unaligned", 100}}}},
        {"string_scanning",
         {{{"main;join;libc.so.6`__strlen_evex", 400}}},
         "__strlen_evex 40.0%",
         {{{"main;my_strlen_cache", 300}}}},
        {"nameless_string_routines",
         {{{"main;join;libc.so.6`?1", 400}}},
         "chiefly for join",
         {{{"main;libc.so.6`qsort;libc.so.6`?1", 400}}}},
        {"exceptions",
         {{{"main;parse;libstdc++.so.6`__cxa_throw;libgcc_s.so.1`_Unwind_RaiseException", 200}}},
         "__cxa_throw 20.0%",
         {{{"main;parse;libstdc++.so.6`__cxa_throw", 20}}}},
        {"small_system_calls",
         {{{WRITE, 400}, {WRITE ";" KERNEL "copy_from_user", 100}}},
         "write 50.0%, chiefly for emit",
         {{{WRITE, 20}, {WRITE ";" KERNEL "copy_from_user", 480}}}},
        {"page_fault_storm",
         {{{"main;fill;" KERNEL "asm_exc_page_fault", 500}}, {{TOTAL_MINOR_FAULTS, 300000}}},
         "300000 minor faults",
         {{{"main;fill;" KERNEL "asm_exc_page_fault", 50}}, {{TOTAL_MINOR_FAULTS, 30000}}}},
        {"paging",
         {.totals = {{TOTAL_MAJOR_FAULTS, 3000}}},
         "3000 major faults",
         {.totals = {{TOTAL_MAJOR_FAULTS, 100}}}},
        {"dynamic_linking",
         {{{"ld-linux-x86-64.so.2`_start;ld-linux-x86-64.so.2`do_lookup_x", 400}}},
         "40.0%",
         {{{"ld-linux-x86-64.so.2`_start;ld-linux-x86-64.so.2`do_lookup_x", 50}}}},
        {"task_churn",
         {{{"main;spawn;libc.so.6`fork;" KERNEL "kernel_clone", 400}}},
         "chiefly for spawn",
         {{{"main;spawn;libc.so.6`fork;" KERNEL "kernel_clone", 50}}}},
        {"lock_contention",
         {{{"main;put;libc.so.6`pthread_mutex_lock;" KERNEL "do_futex", 300}}},
         "chiefly for put",
         {{{"main;put;libc.so.6`pthread_mutex_lock", 300}}}},
        {"spinning",
         {{{"main;take;libc.so.6`pthread_spin_lock", 300}}},
         "chiefly for take",
         {{{"main;" KERNEL "_raw_spin_lock", 300}}}},
        {"mostly_waiting",
         {.totals = {{TOTAL_REAL_NS, 9 * NS_PER_SECOND}}},
         "1.00 s of CPU time in 10.00 s",
         {.totals = {{TOTAL_REAL_NS, NS_PER_SECOND}}}},
        {"lost_samples",
         {.totals = {{TOTAL_LOST_SAMPLES, 250}}},
         "250 were lost",
         {.totals = {{TOTAL_LOST_SAMPLES, 5}}}},
        {"truncated_stacks",
         {{{"[truncated];deep", 300}}},
         "300 samples: deeper than",
         {{{"[truncated];deep", 30}}}},
        {"unnamed_code", {{{"main;?1", 600}}}, "app+0x", {{{"main;?1", 100}}}},
        {"unsampled_time",
         {.totals = {{TOTAL_CPU_NS, NS_PER_SECOND}}},
         "1.00 s of 2.00 s",
         {.totals = {{TOTAL_CPU_NS, NS_PER_SECOND / 10}}}},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        assert_rule(cases[i].rule, trace_of(cases[i].firing), cases[i].evidence,
                    trace_of(cases[i].silent));
}

static struct synthetic *healthy_trace()
{
    return trace_of((struct profile_shape){});
}

Test(advise, a_healthy_program_gets_no_advice)
{
    synthetic_save(healthy_trace(), "t.clt");
    assert_contains(run_ok("calrep advise t.clt"), "No rule has anything to say");
}

Test(advise, few_samples_are_pointed_out_and_prove_nothing_else)
{
    struct synthetic *tiny = synthetic_create(1);
    synthetic_samples(tiny, "main;libc.so.6`malloc", 12);
    assert_rule("few_samples", tiny, "It has 12", healthy_trace());
    synthetic_samples(tiny = synthetic_create(1), "main;libc.so.6`malloc", 12);
    cr_assert_null(advice_on(tiny, "allocator_churn"));
}

static struct synthetic *pool_trace(size_t first_samples, size_t other_samples)
{
    struct synthetic *trace = healthy_trace();
    for (uint32_t i = 0; i < 4; i++) {
        synthetic_thread(trace, "app", 100, keep(text_format("worker%u", i)), 101 + i);
        synthetic_samples(trace, "work", i ? other_samples : first_samples);
    }
    return trace;
}

Test(advise, thread_imbalance)
{
    assert_rule("thread_imbalance", pool_trace(3500, 500), "Thread 101 has 70%",
                pool_trace(1300, 1200));
}

/* One second of running, and `ms` in another state. */
static struct synthetic *wall_trace(enum wall_state state, const char *kind, uint64_t ms)
{
    struct synthetic *trace = healthy_trace();
    struct trace_tables *tables = &trace->tables;
    struct trace_stream stream = tables->streams.items[trace->stream];
    stream.name = stream.measurement = trace_add_string(tables, CSTACK_NAME);
    stream.event = trace_add_string(tables, CSTACK_EVENT);
    stream.columns = trace_add_string(tables, TRACE_CSTACK.columns);
    uint64_t row[TRACE_MAX_COLUMNS] = {
        0, trace->thread, 0, synthetic_stack(trace, "main"), NS_PER_SECOND, 1000};
    trace_writer_add(trace->writer, trace_add_stream(tables, stream), row);
    row[TRACE_SAMPLE_WEIGHT] = ms * NS_PER_MS;
    row[CSTACK_STATE] = state;
    row[CSTACK_KIND] = trace_add_string(tables, kind);
    row[CSTACK_PRIMITIVE] = trace_add_string(tables, kind ? "0x1000" : nullptr);
    trace_writer_add(trace->writer, trace_add_stream(tables, stream), row);
    return trace;
}

Test(advise, rules_over_wall_clock_time)
{
    assert_rule("lock_contention", wall_trace(WALL_BLOCKED, "mutex", 2000), "waited 2.00 s",
                wall_trace(WALL_BLOCKED, "cond-var", 2000));
    assert_rule("cpu_starvation", wall_trace(WALL_READY, nullptr, 2000), "waited 2.00 s",
                wall_trace(WALL_READY, nullptr, 100));

    struct synthetic *stuck = wall_trace(WALL_BLOCKED, "mutex", 10);
    uint64_t row[TRACE_MAX_COLUMNS] = {0,
                                       stuck->thread,
                                       0,
                                       synthetic_stack(stuck, "main"),
                                       trace_add_string(&stuck->tables, "mutex"),
                                       trace_add_string(&stuck->tables, "0x1000"),
                                       0,
                                       stuck->thread};
    trace_writer_add(stuck->writer, trace_add_records(&stuck->tables, stuck->run, TRACE_DEADLOCKS),
                     row);
    assert_rule("deadlock", stuck, "thread 100 waits for mutex 0x1000",
                wall_trace(WALL_BLOCKED, "mutex", 10));
}

/* Counts for 1,000,000 instructions, in the kernel's generic events. */
static struct synthetic *counted_trace(const char *event, uint64_t count)
{
    struct synthetic *trace = healthy_trace();
    struct trace_tables *tables = &trace->tables;
    synthetic_fact(trace, FACT_MEASUREMENTS, "fprof,ecount");
    const char *const events[] = {"instructions", "cycles", event};
    for (size_t i = 0; i < LENGTH_OF(events); i++) {
        uint64_t row[] = {NS_PER_SECOND,
                          NS_PER_SECOND,
                          trace_add_string(tables, events[i]),
                          trace_add_string(tables, "cpu"),
                          trace_add_string(tables, "generic"),
                          trace_add_string(tables, "all"),
                          i < 2 ? 1000000 : count,
                          NS_PER_SECOND,
                          NS_PER_SECOND};
        trace_writer_add(trace->writer, trace_add_records(tables, trace->run, TRACE_COUNTS), row);
    }
    return trace;
}

Test(advise, rules_over_counters)
{
    assert_rule("cache_misses", counted_trace("LLC-load-misses", 20000), "20.0 last-level",
                counted_trace("LLC-load-misses", 500));
    assert_rule("tlb_misses", counted_trace("dTLB-load-misses", 9000), "9.0 data TLB",
                counted_trace("dTLB-load-misses", 300));
    assert_rule("branch_misses", counted_trace("branch-misses", 25000), "25.0 mispredictions",
                counted_trace("branch-misses", 2000));
    assert_rule("instruction_supply", counted_trace("stalled-cycles-frontend", 500000),
                "50% of cycles", counted_trace("stalled-cycles-frontend", 100000));
}
