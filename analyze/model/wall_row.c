#include "analyze/model/wall_row.h"

#include "format/streams/cstack.h"

void wall_row_cut(const struct profile *profile, uint64_t *time_ns, uint64_t *weight_ns)
{
    const struct filter_options *filter = &profile->options.filter;
    uint64_t early_ns = minus_or_zero(filter->from_ns, *time_ns);
    uint64_t until_ns =
        filter->to_ns ? MIN(*weight_ns, minus_or_zero(filter->to_ns, *time_ns)) : *weight_ns;
    if (until_ns <= early_ns)
        return;
    *time_ns += early_ns;
    *weight_ns = until_ns - early_ns;
}

void wall_row_read(const struct profile *profile, const struct trace_batch *batch, size_t at,
                   uint64_t *row)
{
    trace_batch_row(batch, at, row);
    uint64_t whole_ns = row[TRACE_SAMPLE_WEIGHT];
    wall_row_cut(profile, &row[TRACE_SAMPLE_TIME], &row[TRACE_SAMPLE_WEIGHT]);
    if (row[TRACE_SAMPLE_WEIGHT] != whole_ns)
        row[CSTACK_SAMPLES] =
            ((__uint128_t)row[CSTACK_SAMPLES] * row[TRACE_SAMPLE_WEIGHT] + whole_ns / 2) / whole_ns;
}
