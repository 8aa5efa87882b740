#include "analyze/counters/model/counts.h"

#include "common/catalogue/metrics/formula.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

#include <math.h>

enum {
    MOST_COUNTERS = 2048,
    MOST_GROUPS = 64,
};

void counts_deinit(struct counts *counts)
{
    ARRAY_FREE(&counts->groups);
    ARRAY_FREE(&counts->counters);
    ARRAY_FREE(&counts->totals);
    ARRAY_FREE(&counts->rows);
    map_deinit(&counts->counter_positions);
}

void count_sum_add(struct count_sum *to, struct count_sum added)
{
    to->count += added.count;
    to->enabled_ns += added.enabled_ns;
    to->running_ns += added.running_ns;
    to->span_ns += added.span_ns;
}

bool count_is_scaled(struct count_sum sum)
{
    /* Events are read one after another, so their times differ by a little in any case. */
    return sum.running_ns < 0.999 * sum.enabled_ns;
}

double count_estimate(struct count_sum sum)
{
    if (!count_is_scaled(sum))
        return sum.count;
    return sum.running_ns ? sum.count * sum.enabled_ns / sum.running_ns : NAN;
}

static uint32_t group_for(struct counts *counts, const char *pmu, const char *level,
                          const struct family *family)
{
    if (!*pmu)
        level = "";
    ARRAY_EACH (group, &counts->groups)
        if (text_equal(group->pmu, pmu) && text_equal(group->level, level) &&
            group->family == family)
            return (uint32_t)(group - counts->groups.items);
    ARRAY_PUSH(&counts->groups, {pmu, level, family});
    return (uint32_t)counts->groups.count - 1;
}

static uint32_t counter_for(struct counts *counts, const struct trace_batch *batch, size_t row)
{
    const struct profile *profile = counts->profile;
    uint64_t names[] = {batch->columns[COUNT_EVENT][row], batch->columns[COUNT_PMU][row],
                        batch->columns[COUNT_FAMILY][row], batch->columns[COUNT_LEVEL][row]};
    uint32_t *position = map_entry(&counts->counter_positions, hash_bytes(names, sizeof names));
    if (!*position) {
        const char *level = profile_text(profile, names[3]);
        uint32_t group = group_for(counts, profile_text(profile, names[1]), level,
                                   family_named(profile_text(profile, names[2])));
        ARRAY_PUSH(&counts->counters, {profile_text(profile, names[0]), level, group});
        ARRAY_EXTEND(&counts->totals, counts->counters.count);
        *position = (uint32_t)counts->counters.count;
    }
    return *position - 1;
}

struct error *counts_take_batch(struct counts *counts, const struct profile *profile,
                                const struct trace_batch *batch)
{
    counts->profile = profile;
    if (!trace_batch_is(&profile->tables, batch, TRACE_COUNTS))
        return nullptr;
    const uint64_t *const *columns = batch->columns;
    for (size_t i = 0; i < batch->rows; i++) {
        struct count_row row = {profile->tables.streams.items[batch->stream].run,
                                counter_for(counts, batch, i),
                                columns[COUNT_TIME][i],
                                {(double)columns[COUNT_VALUE][i], (double)columns[COUNT_ENABLED][i],
                                 (double)columns[COUNT_RUNNING][i],
                                 (double)columns[COUNT_SPAN][i]}};
        if (counts->counters.count > MOST_COUNTERS || counts->groups.count > MOST_GROUPS)
            return error_new(
                ERROR_LIMIT,
                "more than %d events or %d kinds of core were counted; report fewer traces",
                MOST_COUNTERS, MOST_GROUPS);
        count_sum_add(&counts->totals.items[row.counter], row.sum);
        if (counts->keeps_rows)
            ARRAY_PUSH(&counts->rows, row);
    }
    return nullptr;
}

static bool is_kernels(const struct counts *counts, uint32_t group)
{
    return !*counts->groups.items[group].pmu;
}

static bool has_other_cores(const struct counts *counts, uint32_t group)
{
    const struct count_group *own = &counts->groups.items[group];
    ARRAY_EACH (other, &counts->groups)
        if (*other->pmu && (!text_equal(other->pmu, own->pmu) || other->family != own->family))
            return true;
    return false;
}

struct inputs {
    const struct counts *counts;
    const struct count_sum *sums;
    uint32_t group;
    struct count_sum longest; /* of the group */
    bool is_scaled;
};

static double variable(const struct inputs *inputs, const char *name)
{
    const struct profile *profile = inputs->counts->profile;
    const char *smt = profile_fact(profile, 0, FACT_SMT);
    const char *scope = profile_fact(profile, 0, FACT_SCOPE);
    if (text_equal(name, "smt"))
        return smt && text_equal(smt, "yes");
    if (text_equal(name, "seconds"))
        return inputs->longest.span_ns / 1e9;
    /* The events of a whole CPU stay enabled while it is idle. */
    if (text_equal(name, "core_seconds") && !(scope && text_equal(scope, "system")))
        return inputs->longest.enabled_ns / 1e9;
    return NAN;
}

/* Where merged runs counted different events, each is brought to the same span of time. */
static double input_value(void *context, const char *name)
{
    struct inputs *inputs = context;
    const struct counts *counts = inputs->counts;
    for (size_t i = 0; i < counts->counters.count; i++) {
        const struct counter *counter = &counts->counters.items[i];
        if (!inputs->sums[i].span_ns || !event_names_equal(counter->event, name))
            continue;
        /* The kernel's events cannot be divided among kinds of core. */
        if (counter->group != inputs->group &&
            (!is_kernels(counts, counter->group) || has_other_cores(counts, inputs->group)))
            continue;
        inputs->is_scaled |= count_is_scaled(inputs->sums[i]);
        return count_estimate(inputs->sums[i]) *
               (inputs->longest.span_ns / inputs->sums[i].span_ns);
    }
    return variable(inputs, name);
}

struct metric_result counts_metric(const struct counts *counts, const struct count_sum *sums,
                                   uint32_t group, const struct derived_metric *metric)
{
    struct inputs inputs = {counts, sums, group};
    for (size_t i = 0; i < counts->counters.count; i++)
        if (counts->counters.items[i].group == group && sums[i].span_ns > inputs.longest.span_ns)
            inputs.longest = sums[i];
    double value =
        formula_value(counts->groups.items[group].family, metric->name, input_value, &inputs);
    /* With -e, users may have counted the kernel's generic events in place of the vendor's. */
    if (isnan(value))
        value = formula_value(&family_generic, metric->name, input_value, &inputs);
    return (struct metric_result){value, inputs.is_scaled && !isnan(value)};
}

const char *counts_group_label(const struct counts *counts, uint32_t group,
                               struct document *document)
{
    const struct count_group *own = &counts->groups.items[group];
    if (is_kernels(counts, group))
        return nullptr;
    bool has_other_levels = false;
    ARRAY_EACH (other, &counts->groups)
        has_other_levels |= *other->pmu && !text_equal(other->level, own->level);
    if (!has_other_cores(counts, group))
        return has_other_levels ? own->level : nullptr;
    return document_text(document, "%s (%s)%s%s", own->pmu, own->family->name,
                         has_other_levels ? ", " : "", has_other_levels ? own->level : "");
}

event_set_array counts_recorded_sets(const struct profile *profile, const char *fact)
{
    event_set_array sets = {};
    for (const struct event_set *set = event_sets; set->name; set++) {
        bool is_named = false;
        for (uint32_t run = 1; run < profile->runs.count && !is_named; run++)
            is_named = words_contain(profile_fact(profile, run, fact), set->name);
        if (is_named)
            ARRAY_PUSH(&sets, set);
    }
    return sets;
}

derived_metric_array counts_metrics_of(const struct event_set *set, const struct family *family)
{
    derived_metric_array found = {};
    AUTO(name_array_free) name_array names = names_split(set->metrics, " ");
    ARRAY_EACH (name, &names) {
        const struct derived_metric *metric = derived_metric_find(*name);
        if (!(metric->flags & METRIC_IS_FALLBACK) || family_find_formula(family, *name))
            ARRAY_PUSH(&found, metric);
    }
    return found;
}

derived_metric_array counts_metrics_for(const struct counts *counts, uint32_t group,
                                        const struct event_set *set)
{
    const struct event_set *kernel = event_set_find("kernel");
    derived_metric_array found = {};
    if (set)
        return is_kernels(counts, group) == (set == kernel)
                   ? counts_metrics_of(set, counts->groups.items[group].family)
                   : found;
    for (const struct derived_metric *metric = derived_metrics; metric->name; metric++)
        if (is_kernels(counts, group) == words_contain(kernel->metrics, metric->name) &&
            !(metric->flags & METRIC_IS_COUNT) &&
            !isnan(counts_metric(counts, counts->totals.items, group, metric).value))
            ARRAY_PUSH(&found, metric);
    return found;
}
