#include "common/text/text.h"
#include "tests/reports/fixtures.h"

static json_t *scgprof(const char *options)
{
    return run_json("calrep scgprof --format json %s", options);
}

/* The samples on an arc, as the callee's entry has them. */
static double arc_samples(json_t *report, const char *caller, const char *callee)
{
    json_t *own = row_where(report, "call_graph", "role", "function", "function", callee, nullptr),
           *row;
    size_t position;
    json_array_foreach(table_of(report, "call_graph"), position, row)
    {
        if (number_at(row, "entry") == number_at(own, "entry") &&
            text_equal(json_string_value(json_object_get(row, "role")), "caller") &&
            text_equal(json_string_value(json_object_get(row, "function")), caller))
            return number_at(row, "samples");
    }
    return 0;
}

static void save_graph_trace()
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main;audit;sort;merge;slow_compare", 500);
    synthetic_samples(trace, "main;glance;sort;merge;quick_compare", 200);
    synthetic_samples(trace, "main;walk;walk;walk;walk;walk", 100);
    synthetic_samples(trace, "main;even;odd;even;odd", 120);
    synthetic_samples(trace, "main;even", 30);
    synthetic_samples(trace, "[truncated];merge;slow_compare", 50);
    synthetic_save(trace, "calrec.clt");
}

Test(scgprof, text_is_as_expected)
{
    save_graph_trace();
    assert_golden("scgprof.txt", run_ok("calrep scgprof | sed '1,/^$/d; /^Diagnostic/,$d'"));
}

Test(scgprof, recursion_counts_once_and_truncated_stacks_stand_apart)
{
    save_graph_trace();
    json_t *report = scgprof("--sort-by inclusive");
    cr_assert(text_starts_with(column_of(report, "functions", "function"), "main merge sort"));
    assert_near(function_number(report, "walk", "inclusive_percent"), 10);
    assert_near(function_number(report, "main", "inclusive_percent"), 95);
    assert_near(arc_samples(report, "walk", "walk"), 100);
    assert_near(arc_samples(report, "[truncated]", "merge"), 50);
    json_t *cycle = row_where(report, "cycles", "role", "cycle", nullptr);
    assert_near(number_at(cycle, "samples"), 150);
    cr_assert_str_eq(column_of(report, "cycles", "function"), "main  odd even");
}

Test(scgprof, arcs_of_different_stacks_make_no_cycle)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main;a;b", 10);
    synthetic_samples(trace, "main;b;a", 10);
    synthetic_save(trace, "calrec.clt");
    cr_assert_eq(json_array_size(table_of(scgprof(""), "cycles")), 0);
}

Test(scgprof, an_excluded_module_makes_no_cycle)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "libc.so.6`start;main;solve;libc.so.6`memcpy", 10);
    synthetic_save(trace, "calrec.clt");
    cr_assert_eq(json_array_size(table_of(scgprof("--module-exclude libc"), "cycles")), 0);
}

Test(scgprof, flags_a_route_at_any_depth)
{
    save_graph_trace();
    json_t *row = row_where(scgprof(""), "routes", "caller", "glance", "through", "sort",
                            "function", "slow_compare", nullptr);
    assert_near(number_at(row, "measured_percent"), 0);
    assert_near(number_at(row, "proportional_percent"), 50.0 * 200 / 700);
}

Test(scgprof, flags_neither_proportional_routes_nor_noise)
{
    struct synthetic *even = synthetic_create(1), *few = synthetic_create(2);
    static const char *const stacks[] = {"a;hub;x", "a;hub;y", "b;hub;x", "b;hub;y"};
    for (size_t i = 0; i < LENGTH_OF(stacks); i++) {
        synthetic_samples(even, stacks[i], (size_t[]){600, 200, 150, 50}[i]);
        synthetic_samples(few, stacks[i], (size_t[]){4, 1, 1, 4}[i]);
    }
    synthetic_save(even, "even.clt");
    synthetic_save(few, "few.clt");
    cr_assert_eq(json_array_size(table_of(scgprof("even.clt"), "routes")), 0);
    cr_assert_eq(json_array_size(table_of(scgprof("few.clt"), "routes")), 0);
}

enum {
    NAMES = 6,
    DEEPEST = 9
};

struct truth {
    double self[NAMES], total[NAMES], arcs[NAMES][NAMES], leaf_arcs[NAMES][NAMES];
    size_t hottest;
};

static void add_random_stack(struct synthetic *trace, struct truth *truth, uint64_t *seed)
{
    size_t depth = 1 + next_random(seed) % DEEPEST, samples = 1 + next_random(seed) % 5;
    bool has_name[NAMES] = {}, has_arc[NAMES][NAMES] = {};
    char folded[2 * DEEPEST];
    size_t name = 0;
    for (size_t i = 0; i < depth; i++) {
        size_t caller = name;
        name = next_random(seed) % NAMES;
        folded[2 * i] = (char)('a' + name);
        folded[2 * i + 1] = i + 1 < depth ? ';' : '\0';
        truth->total[name] += has_name[name] ? 0 : samples;
        has_name[name] = true;
        if (!i)
            continue;
        truth->arcs[caller][name] += has_arc[caller][name] ? 0 : samples;
        has_arc[caller][name] = true;
        truth->leaf_arcs[caller][name] += i + 1 == depth ? samples : 0;
    }
    truth->self[name] += samples;
    synthetic_samples(trace, folded, samples);
}

static void check_bottom_up(json_t *report, const struct truth *truth)
{
    size_t position, leaf = 0, checked = 0;
    json_t *row;
    json_array_foreach(table_of(report, "bottom_up"), position, row)
    {
        size_t name = *json_string_value(json_object_get(row, "function")) - 'a';
        if (number_at(row, "depth") == 0)
            assert_near(number_at(row, "samples"), truth->self[leaf = name]);
        else if (number_at(row, "depth") == 1 && ++checked)
            assert_near(number_at(row, "samples"), truth->leaf_arcs[name][leaf]);
    }
    cr_assert_eq(checked, NAMES * NAMES);
}

Test(scgprof, agrees_with_counting_stack_by_stack)
{
    uint64_t seed = 7;
    struct truth truth = {};
    struct synthetic *trace = synthetic_create(1);
    for (int i = 0; i < 3000; i++)
        add_random_stack(trace, &truth, &seed);
    synthetic_save(trace, "calrec.clt");
    json_t *report = scgprof(
        "--graph-cutoff 0 --frame-depth 2 --table functions,call_graph,bottom_up,call_paths");
    for (size_t callee = 0; callee < NAMES; callee++) {
        char name[] = {'a' + callee, 0};
        assert_near(function_number(report, name, "samples"), truth.self[callee]);
        assert_near(function_number(report, name, "inclusive_samples"), truth.total[callee]);
        for (size_t caller = 0; caller < NAMES; caller++)
            assert_near(arc_samples(report, (char[]){'a' + caller, 0}, name),
                        truth.arcs[caller][callee]);
    }
    check_bottom_up(report, &truth);
    cr_assert_str_eq(
        run_ok("calrep scgprof --format csv --table call_paths --callpath-cutoff 100,100,40 | "
               "cut -d, -f3 | tail -n +2"),
        run_ok("calrep export | cut -d' ' -f2 | sort -rn | sed -n 1,40p"));
}

Test(scgprof, the_deepest_stack_and_an_empty_trace_work)
{
    struct synthetic *trace = synthetic_create(1);
    uint32_t stack = 0, frames[2];
    for (size_t i = 0; i < LENGTH_OF(frames); i++) {
        uint32_t alone = synthetic_stack(trace, i ? "ping" : "pong");
        frames[i] = trace->tables.stacks.items[alone].frame;
    }
    for (int depth = 0; depth < TRACE_MAX_STACK_DEPTH; depth++)
        stack = trace_add_stack(&trace->tables, stack, frames[depth % 2]);
    trace_writer_add(trace->writer, trace->stream, (uint64_t[]){0, trace->thread, 0, stack, 1});
    trace_writer_add(trace->writer, trace->stream, (uint64_t[]){0, 0, 0, 0, 1});
    synthetic_save(trace, "deep.clt");
    synthetic_save(synthetic_create(2), "empty.clt");
    assert_near(function_number(scgprof("deep.clt --table functions"), "pong", "inclusive_percent"),
                50);
    assert_contains(run_ok("calrep scgprof deep.clt --table call_paths"), "(16371 more frames)");
    assert_contains(run_ok("calrep scgprof --thread all empty.clt"), "No sample was taken");
    run_ok("for trace in deep empty; do for format in folded pprof perf-script svg; do "
           "calrep export --format $format -o out $trace.clt || exit; done; done");
}

Test(scgprof, is_right_where_gprof_is_fooled)
{
    need_perf_events();
    build_brief_sample("fools", "fools_gprof.c", "-O2");
    run_ok("calrec -F 4999 ./fools");
    json_t *report = scgprof("");
    assert_between(function_number(report, "full_audit", "inclusive_percent"), 82, 96);
    json_t *row =
        row_where(report, "routes", "caller", "quick_look", "function", "verify", nullptr);
    assert_near(number_at(row, "measured_percent"), 0);
    assert_between(number_at(row, "proportional_percent"), 3, 16);
}
