#include "analyze/waits/parts.h"

#include "format/streams/cstack.h"

static const struct {
    const char *name;
    bool has[WALL_STATES];
} types[WALL_PARTS] = {{"off-cpu", {[WALL_READY] = true, [WALL_BLOCKED] = true}},
                       {"blocked", {[WALL_BLOCKED] = true}},
                       {"on-cpu", {[WALL_RUNNING] = true}}};

bool wall_parts_include(const char *event, uint64_t state)
{
    for (size_t i = 0; event && i < WALL_PARTS; i++)
        if (strcasecmp(event, types[i].name) == 0)
            return types[i].has[MIN(state, WALL_UNKNOWN)];
    return true;
}

void wall_parts_take_batch(struct wall_parts *parts, const struct analysis *analysis,
                           const struct trace_batch *batch)
{
    struct profile *profile = analysis->profile;
    const char *event = analysis->options->event;
    const struct series *stream = profile_series_of(profile, batch->stream);
    if (!stream || !trace_batch_is(&profile->tables, batch, TRACE_CSTACK))
        return;
    uint64_t row[TRACE_MAX_COLUMNS] = {};
    for (size_t i = 0; i < WALL_PARTS; i++) {
        if (!parts->series[i])
            parts->series[i] = series_create(
                profile, (struct series_type){types[i].name, CSTACK_NAME, types[i].name,
                                              TRACE_UNIT_NANOSECONDS, .cost = SUM_WEIGHT});
        parts->series[i]->is_offered = true;
        parts->series[i]->period = stream->period;
        bool is_named = event && strcasecmp(event, types[i].name) == 0;
        for (size_t at = 0; is_named && at < batch->rows; at++) {
            wall_row_read(profile, batch, at, row);
            if (types[i].has[MIN(row[CSTACK_STATE], WALL_UNKNOWN)])
                series_add(parts->series[i], row[TRACE_SAMPLE_TIME], row[TRACE_SAMPLE_THREAD],
                           row[TRACE_SAMPLE_STACK],
                           (uint64_t[SUM_OWN]){row[CSTACK_SAMPLES], row[TRACE_SAMPLE_WEIGHT]});
        }
    }
}
