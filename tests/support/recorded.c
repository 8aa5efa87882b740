#include "tests/support/recorded.h"

#include "common/text/text.h"

void build_scenarios()
{
    need_perf_events();
    build_program("app", "record/scenarios.c", "");
}

void build_libraries()
{
    build_program("a.so", "record/library.c", "-shared -fPIC -DNAME=in_a");
    build_program("b.so", "record/library.c", "-shared -fPIC -DNAME=in_b");
}

static double all_stolen_seconds()
{
    AUTO_FCLOSE FILE *totals = fopen("/proc/stat", "re");
    char ticks[32];
    cr_assert_eq(fscanf(totals, "cpu %*s %*s %*s %*s %*s %*s %*s %31s", ticks), 1);
    const char *stalled_ms = run_ok("touch stalled-ms; chmod 666 stalled-ms; "
                                    "awk '{ sum += $1 } END { print sum + 0 }' stalled-ms");
    return strtod(ticks, nullptr) / (double)sysconf(_SC_CLK_TCK) +
           strtod(stalled_ms, nullptr) / 1e3;
}

double seconds_stolen_in(const char *format, ...)
{
    double before = all_stolen_seconds();
    run_ok("%s", (char *)keep(TEXT_OF_ARGUMENTS(format)));
    return all_stolen_seconds() - before + 1 / (double)sysconf(_SC_CLK_TCK);
}

void assert_sampled_share(double lowest, double highest, double stolen_seconds)
{
    double cpu_seconds = recorded_figure("cpu_seconds");
    assert_between(recorded_figure("sampled_seconds"), lowest * (cpu_seconds - stolen_seconds),
                   highest * cpu_seconds);
}

const char *recorded_stacks()
{
    return run_ok("calrep export --format folded t.clt");
}

double recorded_figure(const char *name)
{
    return number_at(json_object_get(run_json("calrep fprof --format json t.clt"), "run"), name);
}

double recorded_seconds(const char *function)
{
    json_t *row =
        find_row(run_json("calrep fprof --format json t.clt"), "functions", "function", function);
    return row ? number_at(row, "seconds") : 0;
}

void assert_refused(int status, const char *command, const char *part)
{
    struct outcome outcome = run("%s", command);
    cr_assert_eq(outcome.status, status, "`%s` ended with %d: %s", command, outcome.status,
                 outcome.err);
    assert_contains(outcome.err, part);
    cr_assert_str_eq(strchr(outcome.err, '\n'), "\n", "more than one line: %s", outcome.err);
}
