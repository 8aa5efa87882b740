#include "record/counters/plan/sampling_spec.h"

#include "common/text/parse.h"
#include "common/text/text.h"

/* nullptr if it is absent or blank. */
static char *trimmed(char *field)
{
    return field && *text_trim(field) ? text_trim(field) : nullptr;
}

static struct error *parse_period(const char *text, struct sampling_spec *spec)
{
    spec->is_time = strpbrk(text, "sS");
    if (!spec->is_time)
        return parse_integer("-s", text, 1, UINT64_C(1) << 53, &spec->period);
    TRY(parse_duration("-s", text, &spec->period));
    return spec->period ? nullptr
                        : error_new(ERROR_USAGE, "-s: the period is 0; give a longer time");
}

struct error *sampling_spec_parse(const char *text, struct sampling_spec *spec)
{
    *spec = (struct sampling_spec){};
    AUTO_FREE char *copy = text_copy(text ? text : "");
    char *rest = copy;
    const char *period = trimmed(strsep(&rest, ","));
    const char *variation = trimmed(strsep(&rest, ","));
    const char *event = trimmed(rest);
    if (period)
        TRY(parse_period(period, spec));
    if (variation) {
        spec->variation_is_percent = strchr(variation, '%');
        double half = spec->variation_is_percent ? 50 : spec->period ? spec->period / 2.0 : 0x1p53;
        TRY(parse_number("-s variation", variation, half, &spec->variation));
    }
    spec->event = event ? text_copy(event) : nullptr;
    return nullptr;
}

void sampling_spec_deinit(struct sampling_spec *spec)
{
    free(TAKE(spec->event));
}
