#include "tests/compare/sides.h"

static const char *basis_of(json_t *report)
{
    return text_at(json_object_get(report, "run"), "basis");
}

/* A server that is busy for half of each 20 ms, and for `extra` milliseconds more in `encode`. */
static void save_window(const char *name, int seconds, int extra)
{
    struct synthetic *trace = trace_named(name);
    synthetic_fact(trace, FACT_SCOPE, "attach");
    synthetic_total(trace, TOTAL_REAL_NS, seconds * NS_PER_SECOND);
    for (int round = 0; round < seconds * 50; round++) {
        trace->now_ns = round * 20 * NS_PER_MS;
        with_samples(trace, "main;parse 4,main;route 3,main;encode 3");
        synthetic_samples(trace, "main;encode", extra);
    }
    synthetic_save(trace, name);
}

Test(compare, windows_of_different_length_are_compared_per_second)
{
    save_window("short.clt", 4, 0);
    save_window("long.clt", 12, 0);
    save_window("slower.clt", 6, 3);
    json_t *report = diff_of("--fail-above 0 short.clt long.clt");
    assert_text(basis_of(report), "per_second");
    assert_near(number_at(function_row(report, "parse"), "new"), 0.2);
    cr_assert_eq(significant_rows(report), 0);
    assert_text(verdict_of(diff_of("long.clt slower.clt"), "encode"), "grew");
    assert_contains(run_ok("calrep diff short.clt long.clt"), "windows of different length");
    assert_text(basis_of(diff_of("--time 1-3 short.clt long.clt")), "absolute");
}

/* Requests of 30 ms come at random, so far more separates two windows than sampling does. */
Test(compare, bursts_within_a_window_widen_its_intervals)
{
    enum {
        PAIRS = 25
    };
    uint64_t seed = 7;
    size_t alarms = 0;
    for (int i = 0; i < 2 * PAIRS; i++) {
        struct synthetic *trace = synthetic_create(i + 1);
        synthetic_fact(trace, FACT_SCOPE, "attach");
        synthetic_total(trace, TOTAL_REAL_NS, 6 * NS_PER_SECOND);
        for (int slot = 0; slot < 200; slot++) {
            const char *requests[] = {"main;get 30", "main;put 30", "main;scan 30", "main;idle 0"};
            trace->now_ns = slot * 30 * NS_PER_MS;
            with_samples(trace, requests[next_random(&seed) % LENGTH_OF(requests)]);
        }
        synthetic_save(trace, i % 2 ? "new.clt" : "base.clt");
        alarms += i % 2 && significant_rows(diff_of("base.clt new.clt"));
    }
    cr_assert_leq(alarms, 1, "%zu of %d", alarms, PAIRS);
}

static void save_at_rate(const char *name, uint64_t hertz, double cost)
{
    struct synthetic *trace = trace_named(name);
    switch_event(trace, "cpu-clock", TRACE_UNIT_NANOSECONDS, NS_PER_SECOND / hertz);
    synthetic_samples(trace, "main;a", (size_t)(3 * cost * (double)hertz));
    synthetic_samples(trace, "main;b", (size_t)(cost * (double)hertz));
    synthetic_samples(trace, "main;rare", hertz / 101);
    synthetic_save(trace, name);
}

Test(compare, rates)
{
    save_at_rate("100.clt", 100, 1);
    save_at_rate("1000.clt", 1000, 1);
    save_at_rate("10000.clt", 10000, 1.16);
    json_t *report = diff_of("100.clt 1000.clt");
    assert_text(basis_of(report), "absolute");
    assert_near(number_at(function_row(report, "a"), "change"), 0);
    cr_assert_eq(significant_rows(report), 0);
    report = diff_of("1000.clt 10000.clt");
    assert_text(basis_of(report), "shares");
    assert_between(number_at(function_row(report, "a"), "new"), 74.5, 75);
    cr_assert_eq(significant_rows(report), 0);
    assert_contains(run_ok("calrep diff 1000.clt 10000.clt"), "sampling's own cost");
}

static void save_with_fact(const char *name, const char *key, const char *value, const char *stacks)
{
    struct synthetic *trace = with_samples(trace_named(name), stacks);
    synthetic_fact(trace, key, value);
    synthetic_save(trace, name);
}

Test(compare, per_label_and_shares)
{
    save_with_fact("base.clt", "label.requests", "100", "main;a 1000,main;b 1000");
    save_with_fact("new.clt", "label.requests", "300", "main;a 3000,main;b 6000");
    json_t *report = diff_of("--per requests base.clt new.clt");
    assert_near(number_at(function_row(report, "b"), "new"), 0.02);
    assert_text(verdict_of(report, "a"), "noise");
    assert_text(verdict_of(report, "b"), "grew");
    report = diff_of("--normalize base.clt new.clt");
    assert_near(number_at(function_row(report, "b"), "change"), 100 / 6.0);

    save_with_fact("zero.clt", "label.requests", "0", "main;a 1");
    assert_refused("calrep diff --per users base.clt new.clt", "base.clt has no label 'users'");
    assert_refused("calrep diff --per requests base.clt zero.clt", "not a number above 0");
    assert_refused("calrep diff --per requests --normalize base.clt new.clt", "give one");
}

Test(compare, unlike_events_are_refused_and_another_cpu_is_pointed_out)
{
    save_with_fact("zen.clt", FACT_CPU_MODEL, "Zen", "main;a 100");
    save_with_fact("xeon.clt", FACT_CPU_MODEL, "Xeon", "main;a 100");
    assert_contains(run_ok("calrep diff zen.clt xeon.clt"), "different CPU models (Zen; Xeon)");
    struct synthetic *trace = trace_named("cycles");
    switch_event(trace, "cycles", TRACE_UNIT_EVENTS, 1000);
    trace->tables.streams.items[1].measurement = 0; /* so that it has no CPU clock */
    synthetic_save(with_samples(trace, "main;a 100"), "cycles.clt");
    assert_refused("calrep diff zen.clt cycles.clt", "unlike events cannot be compared");
}

Test(compare, every_shared_event_is_compared)
{
    for (int side = 0; side < 2; side++) {
        const char *name = side ? "new.clt" : "base.clt";
        struct synthetic *trace = with_samples(trace_named(name), "main;a 500,main;b 500");
        switch_event(trace, "page-faults", TRACE_UNIT_EVENTS, 10);
        with_samples(trace, side ? "main;a 900,main;b 300" : "main;a 300,main;b 300");
        if (side)
            switch_event(trace, "branches", TRACE_UNIT_EVENTS, 10);
        synthetic_save(trace, name);
    }
    json_t *row = find_row(diff_of("base.clt new.clt"), "functions", "event", "page-faults");
    assert_text(text_at(row, "function"), "a");
    assert_near(number_at(row, "change"), 6000);
    assert_contains(run_ok("calrep diff base.clt new.clt"), "Only one side sampled branches");
    cr_assert_eq(run("calrep diff --fail-above 5 base.clt new.clt").status, 1);
    cr_assert_eq(run("calrep diff --fail-above 5 --event cpu-clock base.clt new.clt").status, 0);
}

Test(compare, lost_samples_are_no_improvement)
{
    save_samples("base.clt", "main;a 2000,main;b 2000");
    struct synthetic *trace = with_samples(trace_named("new"), "main;a 1000,main;b 1000");
    synthetic_total(trace, TOTAL_LOST_SAMPLES, 2000);
    synthetic_save(trace, "new.clt");
    cr_assert_eq(significant_rows(diff_of("base.clt new.clt")), 0);
    assert_contains(run_ok("calrep diff base.clt new.clt"), "lost 2,000 samples");
}

Test(compare, kernel_time_that_one_side_could_not_see_is_left_out)
{
    save_with_fact("user.clt", FACT_KERNEL_SAMPLED, "no", "main;a 1000");
    struct synthetic *trace = with_samples(trace_named("root"), "main;a 1000");
    struct trace_tables *tables = &trace->tables;
    struct trace_module kernel = {.kind = TRACE_MODULE_KERNEL,
                                  .path = trace_add_string(tables, "[kernel]")};
    struct trace_symbol symbol = {16, 16, trace_add_module(tables, kernel),
                                  trace_add_string(tables, "schedule")};
    uint32_t stack = trace_add_stack(tables, synthetic_stack(trace, "main;a"),
                                     trace_add_frame(tables, trace_add_symbol(tables, symbol), 20));
    for (int i = 0; i < 2000; i++)
        trace_writer_add(trace->writer, trace->stream,
                         (uint64_t[]){0, trace->thread, 0, stack, NS_PER_MS});
    synthetic_fact(trace, FACT_KERNEL_SAMPLED, "yes");
    synthetic_save(trace, "root.clt");
    assert_near(number_at(first_row(diff_of("user.clt root.clt"), "totals"), "new"), 1);
    assert_near(number_at(first_row(diff_of("root.clt root.clt"), "totals"), "new"), 3);
}

Test(compare, a_side_without_samples)
{
    save_samples("idle.clt", "main 0");
    save_samples("busy.clt", "main;a 1000");
    cr_assert_eq(significant_rows(diff_of("idle.clt idle.clt")), 0);
    assert_text(verdict_of(diff_of("busy.clt idle.clt"), "a"), "gone");
    cr_assert_eq(run("calrep diff --fail-above 50 idle.clt busy.clt").status, 1);
    run_ok("calrep diff -o out.svg idle.clt idle.clt; calrep trend idle.clt busy.clt");
}

/* Segments `first` to `last` of a run of `count`, each a second in which `work` ran. */
static void save_segments(const char *name, uint64_t run, int first, int last, int count)
{
    struct synthetic *trace = synthetic_create(run);
    trace->now_ns = (first - 1) * NS_PER_SECOND;
    synthetic_fact(trace, "label.requests", "10");
    for (int segment = first; segment <= last; segment++) {
        synthetic_fact(trace, FACT_SEGMENT, keep(text_format("%d", segment)));
        synthetic_samples(trace, "main;work", 1000);
        synthetic_total(trace, TOTAL_REAL_NS, NS_PER_SECOND);
    }
    if (last == count)
        synthetic_fact(trace, FACT_ENDING, "exit status 0");
    synthetic_save(trace, name);
}

Test(compare, the_pieces_of_a_run_are_a_whole_or_windows)
{
    save_segments("whole", 1, 1, 4, 4);
    save_segments("12", 2, 1, 2, 4);
    for (int segment = 1; segment <= 4; segment++)
        save_segments(keep(text_format("%d", segment)), 2, segment, segment, 4);
    static const struct {
        const char *base, *basis;
        double runs, cost;
    } cases[] = {
        {"4,2,3,1", "absolute", 1, 4},
        {"1,2,3,4,12", "absolute", 1, 4},
        {"3,4", "per_second", 2, 1},
        {"12", "per_second", 1, 1},
        {"--per requests 1,2,3,4", "per_label", 1, 0.4},
        {"--time 1.2-1.7 1,2,3", "absolute", 1, 0.5},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        json_t *report =
            run_json("calrep diff --format json --fail-above 5 %s whole", cases[i].base);
        json_t *facts = json_object_get(report, "run");
        assert_text(text_at(facts, "basis"), cases[i].basis);
        cr_assert_eq(number_at(json_object_get(facts, "base"), "runs"), cases[i].runs, "%s",
                     cases[i].base);
        assert_near(number_at(first_row(report, "totals"), "base"), cases[i].cost);
    }
    assert_contains(run("calrep diff 1,12 whole").err, "or overlaps it");
    assert_refused("calrep diff --per requests 3,4 whole", "only a part of its run");
    json_t *trend = run_json("calrep trend --format json 1 2 3 4 whole");
    cr_assert_eq(json_array_size(rows_of(trend, "steps")), 0);
}
