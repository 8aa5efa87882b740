/* What the samples miss, and why. Declared in header.h. */
#include "analyze/model/functions.h"
#include "analyze/reports/header.h"
#include "analyze/table/render.h"
#include "common/text/text.h"

struct flaws {
    uint64_t samples; /* that passed the filters */
    uint64_t truncated, by_reason[TRACE_TRUNCATIONS + 1];
    uint64_t unnamed;
    struct sums unnamed_by_module;
};

static uint8_t *truncation_of_each_stack(const struct trace_tables *tables)
{
    uint8_t *reasons = NEW_N(uint8_t, tables->stacks.count);
    for (size_t at = 1; at < tables->stacks.count; at++) {
        struct trace_stack stack = tables->stacks.items[at];
        reasons[at] =
            stack.caller ? reasons[stack.caller] : trace_frame_truncation(tables, stack.frame);
    }
    return reasons;
}

static void count_flaws(const struct series *series, const uint8_t *reasons, struct flaws *flaws)
{
    struct profile *profile = series->profile;
    flaws->samples += series->total[SUM_SAMPLES];
    for (size_t cell = 0; cell < series_cell_count(series); cell++) {
        uint8_t reason = reasons[series_cell_stack(series, cell)];
        uint64_t samples = series_cell_sums(series, cell)[SUM_SAMPLES];
        flaws->by_reason[reason] += samples;
        flaws->truncated += reason == TRACE_STACK_WHOLE ? 0 : samples;
    }
    const struct sums *frames = series_by_leaf_frame(series);
    for (size_t i = 0; i < sums_count(frames); i++) {
        uint32_t frame = frames->keys.items[i];
        if (trace_frame_symbol(&profile->tables, frame)->name)
            continue;
        const struct profile_function *function =
            profile_function(profile, profile_frame_function(profile, frame));
        if (!function->is_unnamed)
            continue;
        flaws->unnamed += sums_at(frames, i)[SUM_SAMPLES];
        sums_add(&flaws->unnamed_by_module, function->module, &sums_at(frames, i)[SUM_SAMPLES]);
    }
}

static uint64_t total_of(const struct profile *profile, uint32_t run, const char *name)
{
    uint64_t amount;
    profile_total(profile, run, name, &amount);
    return amount;
}

static const char *counted(struct document *document, uint64_t count, uint64_t whole)
{
    if (!count || !whole)
        return document_text(document, "%s", GROUPED(count));
    return document_text(document, "%s (%.2f%%)", GROUPED(count),
                         100 * (double)count / (double)whole);
}

static void set_count(struct document *document, const char *key, uint64_t count)
{
    json_object_set_new(document_run(document), key, json_integer((json_int_t)count));
}

static void set_seconds(struct document *document, const char *key, double ns)
{
    json_object_set_new(document_run(document), key, json_real(ns / 1e9));
}

static void add_losses(const struct profile *profile, struct document *document)
{
    uint64_t lost = total_of(profile, 0, TOTAL_LOST_SAMPLES);
    uint64_t records = total_of(profile, 0, TOTAL_LOST_RECORDS);
    uint64_t throttles = total_of(profile, 0, TOTAL_THROTTLES);
    double throttled_ns = (double)total_of(profile, 0, TOTAL_THROTTLED_NS);
    set_count(document, "lost", lost);
    set_count(document, "lost_records", records);
    set_count(document, "throttles", throttles);
    set_seconds(document, "throttled_seconds", throttled_ns);
    if (lost)
        document_add_heading(document, "",
                             "%s lost because the recorder fell behind; record at a "
                             "lower rate (calrec -F)",
                             GROUPED(lost));
    if (records)
        document_add_heading(document, "",
                             "%s records of mappings or processes lost, so some code "
                             "may be unnamed; record at a lower rate",
                             GROUPED(records));
    if (throttles)
        document_add_heading(document, "", "%.3f s throttled by the kernel; record at a lower rate",
                             throttled_ns / 1e9);
}

static void add_stack_flaws(const struct profile *profile, const struct flaws *flaws,
                            struct document *document)
{
    json_t *reasons = json_object();
    for (int reason = TRACE_STACK_WHOLE + 1; reason <= TRACE_TRUNCATIONS; reason++) {
        uint64_t count = flaws->by_reason[reason];
        if (!count)
            continue;
        document_add_heading(document, "", "%s truncated: %s", GROUPED(count),
                             trace_truncation_text(reason));
        json_object_set_new(reasons, trace_truncation_text(reason),
                            json_integer((json_int_t)count));
    }
    set_count(document, "truncated", flaws->truncated);
    json_object_set_new(document_run(document), "truncated_by_reason", reasons);
    set_count(document, "unnamed", flaws->unnamed);

    const struct sums *modules = &flaws->unnamed_by_module;
    size_t worst = 0;
    for (size_t i = 1; i < sums_count(modules); i++)
        worst = *sums_at(modules, i) > *sums_at(modules, worst) ? i : worst;
    if (!flaws->unnamed)
        return;
    uint64_t elsewhere = flaws->unnamed - *sums_at(modules, worst);
    document_add_heading(
        document, "", "%s unnamed in %s%s: code with no symbol", GROUPED(*sums_at(modules, worst)),
        profile_module(profile, modules->keys.items[worst])->name,
        elsewhere ? document_text(document, " and %s elsewhere", GROUPED(elsewhere)) : "");
}

static bool is_cpu_clock(const struct series *series)
{
    return series && text_equal(series->is.unit, TRACE_UNIT_NANOSECONDS) &&
           strstr(series->is.event, "-clock") && !text_equal(series->is.name, "cstack");
}

/* Gives one such series, or nullptr. Each run has its own, as runs may differ in measurement. */
static const struct series *sum_cpu_clocks(const struct profile *profile, double *sampled)
{
    AUTO_FREE bool *has_clock = NEW_N(bool, profile->runs.count);
    AUTO(map_deinit) struct map summed = {};
    const struct series *clock = nullptr;
    for (uint32_t stream = 1; stream < profile->series_of_stream.count; stream++) {
        const struct series *series = profile_series_of(profile, stream);
        uint32_t run = profile->tables.streams.items[stream].run;
        if (!is_cpu_clock(series) || TAKE_LEAVING(has_clock[run], true))
            continue;
        clock = clock ? clock : series;
        if (++*map_entry(&summed, (uintptr_t)series) == 1)
            *sampled += (double)series->recorded_weight;
    }
    return clock;
}

/* Compares the samples' time with the CPU time that the kernel accounted to the target. */
static void add_coverage(const struct profile *profile, struct document *document)
{
    double hidden = 0, cpu = (double)total_of(profile, 0, TOTAL_CPU_NS);
    bool is_user_only = false;
    for (uint32_t run = 1; run < profile->runs.count; run++) {
        const char *fact = profile_fact(profile, run, FACT_KERNEL_SAMPLED);
        if (fact && text_equal(fact, "no")) {
            is_user_only = true;
            hidden += (double)total_of(profile, run, TOTAL_SYSTEM_NS);
        }
    }
    if (profile_fact(profile, 0, FACT_KERNEL_SAMPLED))
        json_object_set_new(document_run(document), FACT_KERNEL_SAMPLED,
                            json_boolean(!is_user_only));
    double sampled = 0;
    const struct series *clock = sum_cpu_clocks(profile, &sampled);
    if (clock && cpu)
        document_add_heading(document, "Coverage",
                             "the samples stand for %.3f s of %.3f s of CPU "
                             "time (%.1f%%)",
                             sampled / 1e9, cpu / 1e9, 100 * sampled / cpu);
    if (is_user_only) {
        set_seconds(document, "unsampled_system_seconds", hidden);
        bool is_known = profile_total(profile, 0, TOTAL_SYSTEM_NS, &(uint64_t){});
        document_add_heading(document, clock && cpu ? "" : "Coverage",
                             "%ssystem time was not sampled; that needs root, CAP_PERFMON or "
                             "kernel.perf_event_paranoid=1",
                             is_known ? document_text(document, "%.3f s of ", hidden / 1e9) : "");
    }
    if (!clock || !cpu)
        return;
    double lost = (double)total_of(profile, 0, TOTAL_LOST_SAMPLES) * (double)clock->period +
                  (double)total_of(profile, 0, TOTAL_THROTTLED_NS);
    uint64_t own_samples = total_of(profile, 0, TOTAL_OVERHEAD_SAMPLES);
    double own = (double)own_samples * (double)clock->period;
    if (own_samples)
        document_add_heading(document, "",
                             "%.3f s (%s samples) was calrec's own counting, and is left out",
                             own / 1e9, GROUPED(own_samples));
    double uncovered = MAX(cpu - sampled - hidden - lost - own, 0);
    set_seconds(document, "sampled_seconds", sampled);
    set_seconds(document, "uncovered_seconds", uncovered);
    /* Below this, it is the remainder of the last period and the accounting's own error. */
    if (uncovered > 0.02 * cpu && uncovered > 2 * (double)clock->period)
        document_add_heading(document, "",
                             "%.3f s is covered by no sample: threads shorter than a period "
                             "(raise calrec -F), or timer ticks that a hypervisor held back",
                             uncovered / 1e9);
}

/* A thread that ends before its period is full leaves no sample. */
static void add_fault_coverage(const struct profile *profile, struct document *document)
{
    enum {
        TOLERATED_PERIODS = 10,
        TOLERATED_PERCENT = 20,
    };
    uint64_t faults = total_of(profile, 0, TOTAL_MINOR_FAULTS);
    ARRAY_EACH (each, &profile->series) {
        const struct series *series = *each;
        uint64_t lost = total_of(profile, 0, TOTAL_LOST_SAMPLES) * series->period;
        uint64_t missing = minus_or_zero(faults, series->recorded_weight + lost);
        if (!text_equal(series->is.event, "minor-faults") || series->period <= 1 ||
            missing <= TOLERATED_PERIODS * series->period ||
            missing <= faults / 100 * TOLERATED_PERCENT)
            continue;
        set_count(document, "uncovered_faults", missing);
        document_add_heading(document, "Missed",
                             "%s of %s minor faults are covered by no sample, as in threads with "
                             "fewer than %s; calrec -s 1 takes them all",
                             GROUPED(missing), GROUPED(faults), GROUPED(series->period));
    }
}

static void add_health(const struct profile *profile, struct document *document)
{
    bool is_whole = true;
    ARRAY_EACH (trace, &profile->traces) {
        if (!trace->health.cut_short && !trace->health.damaged)
            continue;
        document_add_heading(document, is_whole ? "Incomplete" : "",
                             "%s is %s; this is the part that is whole", trace->path,
                             trace->health.damaged ? "damaged" : "cut short");
        is_whole = false;
    }
    json_object_set_new(document_run(document), "whole", json_boolean(is_whole));
}

void header_add_quality(struct profile *profile, struct document *document)
{
    AUTO_FREE uint8_t *reasons = truncation_of_each_stack(&profile->tables);
    struct flaws flaws = {.unnamed_by_module = {1}};
    uint64_t lost = total_of(profile, 0, TOTAL_LOST_SAMPLES), taken = lost;
    ARRAY_EACH (series, &profile->series) {
        count_flaws(*series, reasons, &flaws);
        /* Most samples of wall time do not come through a ring. */
        taken += text_equal((*series)->is.name, "cstack") ? 0 : (*series)->recorded_samples;
    }
    if (profile->series.count)
        document_add_heading(document, "Quality", "%s lost, %s throttled, %s truncated, %s unnamed",
                             counted(document, lost, taken > lost ? taken : 0),
                             counted(document, total_of(profile, 0, TOTAL_THROTTLES), 0),
                             counted(document, flaws.truncated, flaws.samples),
                             counted(document, flaws.unnamed, flaws.samples));
    add_losses(profile, document);
    add_stack_flaws(profile, &flaws, document);
    add_coverage(profile, document);
    add_fault_coverage(profile, document);
    add_health(profile, document);
    sums_deinit(&flaws.unnamed_by_module);
}
