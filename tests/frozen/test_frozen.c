/* Traces as released recorders wrote them must go on giving the same figures. See freeze.py. */
#include "common/catalogue/measurements.h"
#include "tests/compare/sides.h"

/* Later releases may add tables and columns, but must keep these rows, in this order. */
static void expect_within(json_t *expected, json_t *actual, const char *where)
{
    const char *key;
    size_t index;
    json_t *member;
    if (json_is_object(expected)) {
        json_object_foreach(expected, key, member) expect_within(
            member, json_object_get(actual, key), keep(text_format("%s.%s", where, key)));
    } else if (json_is_array(expected) && json_array_size(expected) == json_array_size(actual)) {
        json_array_foreach(expected, index, member) expect_within(
            member, json_array_get(actual, index), keep(text_format("%s[%zu]", where, index)));
    } else {
        cr_assert(json_equal(expected, actual), "%s is %.500s, and was %.500s", where,
                  actual ? json_dumps(actual, JSON_ENCODE_ANY) : "absent",
                  json_dumps(expected, JSON_ENCODE_ANY));
    }
}

static void for_each_trace(void (*check)(const char *name))
{
    AUTO_FREE char *names = text_copy(run_ok("cd \"$SRC\"/tests/frozen; basename -s .clt *.clt"));
    for (char *rest = names, *name; *(name = strsep(&rest, "\n"));)
        check(name);
}

static void check_report(const char *name)
{
    json_t *expected = run_json("cat \"$SRC\"/tests/frozen/%s.json", name);
    json_t *actual = run_json("calrep %s --format json \"$SRC\"/tests/frozen/%s.clt",
                              text_at(expected, "arguments"), name);
    cr_assert_gt(json_object_size(json_object_get(expected, "tables")), 0);
    expect_within(json_object_get(expected, "run"), json_object_get(actual, "run"), name);
    expect_within(json_object_get(expected, "tables"), json_object_get(actual, "tables"), name);
}

Test(frozen, reports_are_as_they_were)
{
    for_each_trace(check_report);
}

static void check_comparison(const char *name)
{
    run_ok("cp \"$SRC\"/tests/frozen/%s.clt a.clt; cp a.clt b.clt", name);
    json_t *report = diff_of("--offline --fail-above 0 a.clt b.clt");
    cr_assert_eq(significant_rows(report), 0, "%s", name);
    size_t rows = 0;
    const char *key;
    json_t *table;
    json_object_foreach(json_object_get(report, "tables"), key, table) rows +=
        json_array_size(table);
    cr_assert_gt(rows, 1, "%s", name);
    report = run_json("calrep trend --offline --format json a.clt b.clt");
    cr_assert_gt(json_array_size(rows_of(report, "functions")), 0, "%s", name);
    cr_assert_eq(json_array_size(rows_of(report, "steps")), 0, "%s", name);
}

Test(frozen, diff_and_trend_serve_every_measurement)
{
    for_each_trace(check_comparison);
}

Test(frozen, every_measurement_has_a_trace)
{
    for (size_t i = 0; i < measurement_count; i++)
        cr_expect_eq(
            access(source_path(keep(text_format("tests/frozen/%s.clt", measurements[i].name))),
                   R_OK),
            0, "run tests/frozen/freeze.py %s", measurements[i].name);
}
