#include "record/plan.h"
#include "tests/support/support.h"

Test(plan, samples_the_clock_at_a_time_period)
{
    need_perf_events();
    AUTO(plan_deinit) struct plan plan;
    AUTO(warnings_deinit) struct warnings warnings = {0};
    assert_no_error(plan_init(&plan, &(struct plan_request){.sampling_spec = "2ms"}, &warnings));
    cr_assert_eq(plan.sampled.count, 1);
    cr_assert_str_eq(plan.sampled.items[0].name, "cpu-clock");
    cr_assert_eq(plan.sampled.items[0].attr.sample_period, 2 * NS_PER_MS);
}
