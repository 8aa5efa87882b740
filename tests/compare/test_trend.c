#include "tests/compare/sides.h"

enum {
    NIGHTS = 40
};

/* File names run against time. Each night's machine and each function are off by up to 5%. */
static void save_nights(int (*extra)(int night, int function))
{
    uint64_t seed = 11;
    run_ok("mkdir nights");
    for (int night = 0; night < NIGHTS; night++) {
        AUTO_FREE char *name = text_format("nights/%d.clt", 100 - night);
        AUTO_FREE char *start = text_format("%d000000000", 1700000000 + 86400 * night);
        AUTO_FREE char *release = text_format("1.%d", 8 + night / 10);
        struct synthetic *trace = trace_named(name);
        synthetic_fact(trace, FACT_START, start);
        synthetic_fact(trace, "label.release", release);
        uint64_t speed = 95 + next_random(&seed) % 11;
        for (int function = 0; function < 6; function++) {
            AUTO_FREE char *stack = text_format("main;f%d.isra.%d", function, night);
            uint64_t cost = (function < 5 ? 600 - 100 * function : 0) + extra(night, function);
            synthetic_samples(trace, stack, cost * speed * (95 + next_random(&seed) % 11) / 10000);
        }
        synthetic_save(trace, name);
    }
}

static int no_change([[maybe_unused]] int night, [[maybe_unused]] int function)
{
    return 0;
}

Test(trend, noise_has_no_steps)
{
    save_nights(no_change);
    json_t *report = run_json("calrep trend --format json nights");
    cr_assert_eq(json_array_size(rows_of(report, "steps")), 0);
    cr_assert_eq(json_array_size(rows_of(report, "points")), NIGHTS);
    cr_assert_eq(json_array_size(rows_of(report, "costs")), (size_t)5 * NIGHTS);
    assert_text(text_at(first_row(report, "functions"), "function"), "f0");
    assert_text(text_at(first_row(report, "points"), "trace"), "nights/100.clt");
    assert_text(
        text_at(first_row(run_json("calrep trend --by trace --format json nights"), "points"),
                "trace"),
        "nights/61.clt");
}

static int three_changes(int night, int function)
{
    return function == 1 && night >= 20                ? 150
           : function == 3 && night >= 8 && night < 14 ? 200
           : function == 5 && night == NIGHTS - 1      ? 250
                                                       : 0;
}

Test(trend, finds_a_step_a_passing_one_and_one_in_the_last_trace)
{
    save_nights(three_changes);
    const char *steps = run_ok("calrep trend --format csv --table steps nights | tr -d '\\r' | "
                               "awk -F, 'NR > 1 && $10 != \"[total]\" {print $10, $6, $8}' | sort");
    assert_text(steps, "f1 grew nights/80.clt\nf3 grew nights/92.clt\nf3 shrank nights/86.clt\nf5 "
                       "new nights/61.clt\n");
    json_t *row = function_row(run_json("calrep trend --top 1 --format json nights"), "f1");
    assert_text(text_at(row, "step_trace"), "nights/80.clt");
    assert_between(number_at(row, "step"), 0.13, 0.17);
    run_ok("cat nights/*.clt > all.clt");
    assert_text(
        text_at(function_row(run_json("calrep trend --format json all.clt"), "f1"), "step_point"),
        "all.clt#21");
}

Test(trend, by_label)
{
    save_nights(three_changes);
    json_t *report = run_json("calrep trend --by release --format json nights");
    const char *releases[] = {"1.8", "1.9", "1.10", "1.11"};
    for (size_t i = 0; i < LENGTH_OF(releases); i++) {
        assert_text(text_at(json_array_get(rows_of(report, "points"), i), "point"), releases[i]);
        assert_near(number_at(json_array_get(rows_of(report, "points"), i), "runs"), 10);
    }
    assert_text(text_at(function_row(report, "f1"), "step_point"), "1.10");
    assert_refused("calrep trend --by commit nights", "has no label 'commit'");
    assert_refused("calrep trend nights/100.clt", "two runs or more");
    assert_refused("calrep trend", "two runs or more");
}

static int all_doubled(int night, int function)
{
    return night >= 30 && function < 5 ? 600 - 100 * function : 0;
}

Test(trend, a_step_of_the_whole_program)
{
    save_nights(all_doubled);
    json_t *report = run_json("calrep trend --format json nights");
    assert_text(text_at(find_row(report, "steps", "function", "[total]"), "trace"),
                "nights/70.clt");
    assert_text(text_at(function_row(report, "f0"), "step_trace"), "nights/70.clt");
    cr_assert_eq(json_array_size(
                     rows_of(run_json("calrep trend --normalize --format json nights"), "steps")),
                 0);
}

Test(trend, the_files_of_one_run_go_in_the_order_of_their_samples)
{
    for (int hour = 0; hour < 3; hour++) {
        struct synthetic *trace = synthetic_create(1);
        synthetic_fact(trace, FACT_START, "86400000000000");
        trace->now_ns = (uint64_t)hour * 3600 * NS_PER_SECOND;
        synthetic_save(with_samples(trace, "main 100"), keep(text_format("%d.clt", hour)));
    }
    json_t *points = rows_of(run_json("calrep trend --format json 2.clt 0.clt 1.clt"), "points");
    assert_text(text_at(json_array_get(points, 0), "trace"), "0.clt");
    assert_text(text_at(json_array_get(points, 2), "trace"), "2.clt");
    assert_text(text_at(json_array_get(points, 2), "start"), "1970-01-02 02:00:00 UTC");
}
