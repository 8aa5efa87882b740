#include "tests/support/synthetic.h"

Test(fprof, shares_are_exact)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main;solve", 50);
    synthetic_samples(trace, "main;libc.so.6`qsort;compare", 30);
    synthetic_samples(trace, "[truncated];?1", 20);
    synthetic_save(trace, "calrec.clt");
    json_t *report = run_json("calrep fprof --format json");
    cr_assert_eq(number_at(json_object_get(report, "run"), "samples"), 100);
    cr_assert_eq(number_at(find_row(report, "functions", "function", "solve"), "percent"), 50);
    assert_contains(run_ok("calrep export --format folded"), "main;qsort;compare 30\n");
}
