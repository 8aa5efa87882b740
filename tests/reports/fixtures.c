#include "tests/reports/fixtures.h"

#include "common/text/text.h"

void save_service_trace()
{
    struct synthetic *trace = synthetic_create(1);
    static const char *const facts[][2] = {
        {FACT_PROGRAM, "./server"}, {FACT_ENDING, "exit status 0"},
        {FACT_HOST, "box"},         {FACT_START, "1700000000000000000"},
        {FACT_CPU_COUNT, "8"},      {FACT_CPU_MODEL, "Some CPU"},
        {FACT_KERNEL, "6.1.0"},     {FACT_LABEL_PREFIX "release", "1.2"},
    };
    for (size_t i = 0; i < LENGTH_OF(facts); i++)
        synthetic_fact(trace, facts[i][0], facts[i][1]);
    synthetic_total(trace, TOTAL_REAL_NS, NS_PER_SECOND);
    synthetic_total(trace, TOTAL_CPU_NS, NS_PER_SECOND);
    synthetic_thread(trace, "server", 100, "server", 100);
    synthetic_samples(trace, "main;serve;parse", 300);
    synthetic_samples(trace, "main;serve;libc.so.6`memcpy", 100);
    synthetic_thread(trace, "server", 100, "server", 101);
    synthetic_samples(trace, "run;solve", 10);
    synthetic_thread(trace, "server", 100, "worker", 101);
    synthetic_samples(trace, "run;solve", 340);
    synthetic_samples(trace, "run;solve;libm.so.6`exp", 50);
    synthetic_thread(trace, "tool", 200, "tool", 200);
    synthetic_samples(trace, "main;libc.so.6`memcpy", 100);
    synthetic_samples(trace, "[truncated];?1", 50);
    synthetic_thread(trace, "tool", 201, "tool", 201);
    synthetic_samples(trace, "main;report", 50);
    synthetic_save(trace, "calrec.clt");
}

json_t *table_of(json_t *report, const char *key)
{
    json_t *table = json_object_get(json_object_get(report, "tables"), key);
    cr_assert_not_null(table, "there is no table %s", key);
    return table;
}

static const char *text_at(json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    return text ? text : "";
}

json_t *row_where(json_t *report, const char *table, ...)
{
    size_t position;
    json_t *row;
    json_array_foreach(table_of(report, table), position, row)
    {
        va_list pairs;
        va_start(pairs, table);
        const char *key = va_arg(pairs, const char *);
        while (key && text_equal(text_at(row, key), va_arg(pairs, const char *)))
            key = va_arg(pairs, const char *);
        va_end(pairs);
        if (!key)
            return row;
    }
    cr_assert_fail("no such row in %s", (char *)keep(json_dumps(table_of(report, table), 0)));
    return nullptr;
}

double function_number(json_t *report, const char *function, const char *key)
{
    return number_at(row_where(report, "functions", "function", function, nullptr), key);
}

const char *column_of(json_t *report, const char *table, const char *key)
{
    const char *joined = "";
    size_t position;
    json_t *row;
    json_array_foreach(table_of(report, table), position, row) joined =
        keep(text_format("%s%s%s", joined, position ? " " : "", text_at(row, key)));
    return joined;
}

void assert_golden(const char *name, const char *text)
{
    write_file(name, text, strlen(text));
    if (getenv("UPDATE_GOLDEN"))
        run_ok("cp %s \"$SRC/tests/reports/golden\"", name);
    struct outcome outcome = run("diff -u \"$SRC/tests/reports/golden/%s\" %s", name, name);
    cr_assert_eq(outcome.status, 0, "if this is meant, run with UPDATE_GOLDEN=1:\n%s%s",
                 outcome.out, outcome.err);
}

void assert_report_refused(const char *command, const char *cause, const char *cure)
{
    struct outcome outcome = run("%s", command);
    cr_assert_eq(outcome.status, 2, "%s gave %d: %s", command, outcome.status, outcome.err);
    cr_assert_str_empty(outcome.out);
    assert_contains(outcome.err, cause);
    assert_contains(outcome.err, cure);
    cr_assert_str_eq(strchr(outcome.err, '\n'), "\n", "not one line: %s", outcome.err);
}
