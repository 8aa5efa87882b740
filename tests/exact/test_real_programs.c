/* Programs as shipped give the same output, and callgrind gives the same counts. */
#include "tests/exact/counted.h"

#define QUERY                                                                                      \
    "sqlite3 :memory: 'CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 " \
    "FROM n LIMIT 2000) SELECT i, i * 7919 % 1003 k, hex(i) s FROM n; CREATE INDEX a ON t(k, s); " \
    "SELECT count(*), max(s) FROM t WHERE i > 1 AND k > 2 GROUP BY k % 10'"

static void assert_as_callgrind(const char *command, int functions)
{
    need_perf_events();
    need_program("valgrind");
    json_t *verdict = run_json("python3 -B \"$SRC/tests/bench/callgrind_judge.py\" %s", command);
    json_t *different = json_object_get(verdict, "different");
    cr_assert_eq(json_array_size(different), 0, "%s", (char *)keep(json_dumps(different, 0)));
    cr_assert_geq(number_at(verdict, "compared"), functions);
}

Test(exact_real, a_sample_counts_as_under_callgrind)
{
    build_once("calls", "gcc -O2 -g -DTURNS=10 -o calls \"$SRC/samples/calls.c\"");
    assert_as_callgrind("./calls", 4);
}

Test(exact_real, sqlite3_counts_as_under_callgrind)
{
    need_program("sqlite3");
    assert_as_callgrind(QUERY, 500);
}

static void assert_unchanged(const char *command, const char *measurements)
{
    char *rest = keep(strdup(measurements));
    for (const char *measurement; (measurement = strsep(&rest, " "));)
        assert_between(counted_percent(count_unchanged(measurement, command)), 99, 100);
}

Test(exact_real, sqlite3)
{
    need_program("sqlite3");
    assert_unchanged(QUERY, "fcover cgprof");
}

Test(exact_real, xz_with_threads)
{
    need_program("xz");
    run_ok("seq 50000 >numbers");
    assert_unchanged("sh -c 'xz -1 -T2 --block-size=64KiB <numbers | cksum'",
                     "fcover fcount cgprof");
}

Test(exact_real, python3_with_extension_modules)
{
    need_program("python3");
    assert_unchanged(
        "python3 -S -c 'import json, decimal; print(json.dumps(str(decimal.Decimal(2).sqrt())))'",
        "fcover cgprof");
}

Test(exact_real, gcc_and_the_programs_it_starts)
{
    assert_unchanged("g++ -O2 -S -o - -x c++ \"$SRC/samples/calls.c\"", "fcount");
}
