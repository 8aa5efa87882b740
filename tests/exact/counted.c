#include "tests/exact/counted.h"

#include "common/text/text.h"

json_t *count_unchanged(const char *measurement, const char *command)
{
    need_perf_events();
    struct outcome alone = run("%s", command);
    struct outcome counted = run("calrec -m %s -o run.clt %s", measurement, command);
    cr_assert_eq(counted.status, alone.status, "%s under %s ended with %d:\n%s", command,
                 measurement, counted.status, counted.err);
    cr_assert_str_eq(counted.out, alone.out);
    return run_json("calrep %s --format json run.clt", measurement);
}

static json_t *function_row(json_t *report, const char *function)
{
    json_t *row = find_row(report, "functions", "function", function);
    cr_assert(row, "%s is not listed", function);
    return row;
}

long calls_of(json_t *report, const char *function)
{
    json_t *row = function_row(report, function);
    cr_assert(json_is_integer(json_object_get(row, "calls")), "%s was not counted: %s", function,
              json_string_value(json_object_get(row, "not_counted")));
    return (long)number_at(row, "calls");
}

long calls_between(json_t *report, const char *caller, const char *callee)
{
    size_t i;
    json_t *row;
    long calls = 0;
    json_array_foreach(
        json_object_get(json_object_get(report, "tables"), "arcs"), i,
        row) if (text_equal(json_string_value(json_object_get(row, "caller")), caller) &&
                 text_equal(json_string_value(json_object_get(row, "callee")), callee)) calls +=
        (long)number_at(row, "calls");
    return calls;
}

double counted_percent(json_t *report)
{
    json_t *totals = json_object_get(report, "run");
    return 100 * number_at(totals, "functions_counted") / number_at(totals, "functions");
}

static void assert_not_counted(json_t *report, const char *function, const char *reason)
{
    json_t *row = find_row(report, "not_counted", "function", function);
    cr_assert(row, "%s is not listed as not counted", function);
    assert_contains(json_string_value(json_object_get(row, "reason")), reason);
    row = find_row(report, "functions", "function", function);
    cr_assert(!row || json_is_null(json_object_get(row, "calls")));
}

void check_awkward_counts(json_t *report, bool is_x86_64)
{
    static const struct {
        const char *function;
        long calls;
    } known[] = {
        {"loops_to_start", 11},       {"loops_from_afar", 12},     {"loops_into_start", 13},
        {"starts_with_call", 14},     {"starts_with_load", 15},    {"starts_with_branch", 16},
        {"takes_flags", 17},          {"touches_nothing", 18},     {"only_jumps", 19},
        {"jumped_to", 19 + 20},       {"falls_through", 20},       {"has_cold_part", 21},
        {"calls_itself_last", 69},    {"reads_table_in_text", 24}, {"has_two_parts", 31},
        {"opens_frame_late", 3 * 32},
    };
    for (size_t i = 0; i < LENGTH_OF(known); i++)
        assert_calls(report, known[i].function, known[i].calls);
    cr_assert_null(find_row(report, "not_counted", "function", "has_cold_part.cold"));
    cr_assert_null(find_row(report, "functions", "function", "has_two_parts.warm"));
    assert_not_counted(report, "table_to_start", "computed jump");
    assert_not_counted(report, "table_in_text", "data");
    if (!is_x86_64)
        return;
    assert_calls(report, "short_without_padding", 25);
    assert_calls(report, "calls_rsi", 28);
    assert_not_counted(report, "one_byte", "too short");
    assert_not_counted(report, "holds_data", "data");
}
