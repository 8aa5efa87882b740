/* Every parser of an option's value, on the same text. No event is really opened. */
#include "analyze/table/ranking.h"
#include "common/text/name_list.h"
#include "common/text/parse.h"
#include "record/plan.h"
#include "tests/fuzz/fuzz.h"

static int accept_event(UNUSED const struct perf_event_attr *attr)
{
    return 0;
}

static void try_plan(struct plan_request request)
{
    AUTO(warnings_deinit) struct warnings warnings = {0};
    AUTO(plan_deinit) struct plan plan = {0};
    request.default_frequency = DEFAULT_FREQUENCY;
    request.try_open = accept_event;
    error_free(plan_init(&plan, &request, &warnings));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = memory_checked(strndup((const char *)data, size));
    AUTO_ARRAY u32_array cpus = {0};
    uint64_t number;
    double real;
    int index;
    error_free(parse_integer("-x", text, 0, UINT64_MAX, &number));
    error_free(parse_number("-x", text, 100, &real));
    error_free(parse_duration("-x", text, &number));
    error_free(parse_size("-x", text, &number));
    error_free(parse_choice("-x", text, (const char *const[]){"one", "once", NULL}, &index));
    error_free(cutoff_parse(&(struct cutoff){"-x"}, text));
    cpu_list_parse(text, &cpus);
    name_list_matches(text, MODULE_LIST_SEPARATORS, name_matches_module, "/usr/lib/libc.so.6");
    free(text_printable(text));
    try_plan((struct plan_request){.measurements = text});
    try_plan((struct plan_request){.sampling_spec = text});
    try_plan((struct plan_request){.measurements = "cpu", .counted_events = text});
    return 0;
}
