/* The reports that show where one event happened: dtlb, and one for each EVENT_REPORT. */
#include "analyze/counters/model/data_objects.h"
#include "analyze/reports/flat.h"
#include "common/text/text.h"

static const struct metric miss_metrics[] = {
    {{"samples", "Sampled\nMisses", COLUMN_INTEGER}, SUM_SAMPLES},
    {{"misses", "Estimated\nMisses", COLUMN_INTEGER}, SUM_WEIGHT},
};

/* Of the one event that has data addresses: on a hybrid CPU the other kind of core has none. */
struct dtlb_report {
    const struct series *series;
    struct data_objects data;
};

static struct error *build_one(const struct view *view, void *context)
{
    const struct dtlb_report *dtlb = context;
    TRY(flat_build(view, nullptr));
    if (dtlb && dtlb->series && dtlb->series->is.event == view->series->is.event)
        data_objects_add_tables(&dtlb->data, view, "pages", "Data Pages");
    return nullptr;
}

static struct error *build_event(struct analysis *analysis, const char *measurement,
                                 bool are_misses, struct dtlb_report *dtlb,
                                 struct document *document)
{
    AUTO_ARRAY series_array chosen = {};
    TRY(analysis_choose_series(analysis, measurement, &chosen));
    for (size_t i = 0; are_misses && i < chosen.count; i++) {
        chosen.items[i]->is.metrics = miss_metrics;
        chosen.items[i]->is.metric_count = LENGTH_OF(miss_metrics);
    }
    return view_each_series(analysis, &chosen, nullptr, document, build_one, dtlb);
}

static struct error *take_dtlb_batch(struct analysis *analysis, void *state,
                                     const struct trace_batch *batch)
{
    struct dtlb_report *dtlb = state;
    const struct series *series = profile_series_of(analysis->profile, batch->stream);
    if (!series || !text_equal(series->is.measurement, "dtlb"))
        return nullptr;
    struct data_columns data = data_columns_of(batch);
    if (!data.address || (dtlb->series && dtlb->series != series))
        return nullptr;
    dtlb->series = series;
    dtlb->data.block_bits = DATA_PAGE_BITS;
    const uint64_t *const *columns = batch->columns;
    for (size_t row = 0; row < batch->rows; row++)
        if (profile_keeps(analysis->profile, columns[TRACE_SAMPLE_TIME][row],
                          columns[TRACE_SAMPLE_THREAD][row], columns[TRACE_SAMPLE_STACK][row]))
            data_objects_add(&dtlb->data, series, data, row,
                             (uint64_t[SUM_OWN]){1, columns[TRACE_SAMPLE_WEIGHT][row]});
    return nullptr;
}

static struct error *build_dtlb(struct analysis *analysis, void *state, struct document *document)
{
    return build_event(analysis, "dtlb", true, state, document);
}

static void deinit_dtlb(void *state)
{
    data_objects_deinit(&((struct dtlb_report *)state)->data);
}

static const struct report dtlb_report = {
    .name = "dtlb",
    .summary = "Data TLB misses by function, line and data, with the whole run's ratios",
    .flags = REPORT_FLAT,
    .measurement = "dtlb",
    .state_size = sizeof(struct dtlb_report),
    .batch = take_dtlb_batch,
    .build = build_dtlb,
    .deinit = deinit_dtlb,
};
REGISTER(reports, dtlb_report);

/* The flat profile of a measurement's samples. Misses get columns that say so. */
#define EVENT_REPORT(id, are_misses, text)                                                         \
    static struct error *build_##id(struct analysis *analysis, void *, struct document *document)  \
    {                                                                                              \
        return build_event(analysis, #id, are_misses, nullptr, document);                          \
    }                                                                                              \
    static const struct report id##_report = {.name = #id,                                         \
                                              .summary = (text),                                   \
                                              .flags = REPORT_FLAT,                                \
                                              .measurement = #id,                                  \
                                              .build = build_##id};                                \
    REGISTER(reports, id##_report)

EVENT_REPORT(itlb, true,
             "Instruction TLB misses by function and line, with the whole run's ratios");
EVENT_REPORT(icache, true,
             "Instruction cache misses by function and line, with the whole run's ratios");
EVENT_REPORT(alat, true, "Failed load speculation (memory-ordering clears) by function and line");
