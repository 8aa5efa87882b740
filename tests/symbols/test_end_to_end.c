/* Names all the way from calrec to calrep. */
#include "tests/support/subject.h"

Test(names, a_stripped_binary_is_named_from_its_debug_file_a_year_later)
{
    need_perf_events();
    run_ok(COPY_SYMBOL_PROGRAMS
           "gcc -O2 -g -Wl,--build-id inlined.c other.c -o app && mkdir archive &&"
           "objcopy --only-keep-debug app archive/1.0.debug && strip app && "
           "calrec -o t.clt ./app 20000000 && rm app");
    cr_assert_gt(
        folded_percent(run_ok("calrep export --format folded t.clt"), ";app\\+0x[0-9a-f]+$"), 70);
    const char *named = run_ok("calrep export --format folded --module-search-path archive t.clt");
    cr_assert_gt(folded_percent(named, "main;.*hot(;mix|$)"), 70, "%s", named);
    cr_assert_gt(folded_percent(named, ";hot;mix;step$"), 30, "%s", named);
}

Test(names, javascript_from_a_perf_map)
{
    need_perf_events();
    need_program("node");
    const char *folded = run_ok(
        "calrec -o t.clt node --perf-basic-prof -e 'function hotLoop(x) { for (let i = 0; i < 1e6; "
        "i++)"
        "x = (x * 31 + i) %% 1009; return x; } while (process.cpuUsage().user < 5e5) hotLoop(1);"
        "console.log(process.pid)' >pid; rm -f /tmp/perf-$(<pid).map; calrep export --format "
        "folded t.clt");
    cr_assert_gt(folded_percent(folded, "hotLoop[^;]*$"), 40, "%.2000s", folded);
}
