#include "record/import/import_event.h"

#include "common/catalogue/events/encode.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

#include <inttypes.h>

/* The catalogue's name for it, if it is one of the kernel's generic events. */
static const char *generic_name(const struct perf_event_attr *attr)
{
    /* On a hybrid CPU the upper half names the kind of core. */
    for (const struct family_event *event = family_generic.events; event->name; event++)
        if (!event->spelled && event->type == attr->type && event->config == (uint32_t)attr->config)
            return event->name;
    return nullptr;
}

static const char *keep_text(struct import_event *event, char *text)
{
    ARRAY_PUSH(&event->texts, text);
    return text;
}

static const char *name_of(const struct perf_file_event *recorded)
{
    return *recorded->name ? recorded->name : generic_name(&recorded->attr);
}

static const char *measurement_of(const struct perf_event_attr *attr)
{
    static const char *const by_event[][2] = {
        {"L1-dcache-load-misses", "dcache"}, {"L1-icache-load-misses", "icache"},
        {"dTLB-load-misses", "dtlb"},        {"iTLB-load-misses", "itlb"},
        {"branch-misses", "branch"},         {"page-faults", "traps"},
        {"minor-faults", "traps"},           {"major-faults", "traps"},
        {"alignment-faults", "traps"},       {"emulation-faults", "traps"},
    };
    const char *name = generic_name(attr);
    for (size_t i = 0; name && i < LENGTH_OF(by_event); i++)
        if (text_equal(name, by_event[i][0]))
            return by_event[i][1];
    bool is_of_kernel = attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT;
    return sample_has_latency(attr) && !name && !is_of_kernel ? "dcache" : "fprof";
}

static const char *counter_name(void *context, [[maybe_unused]] size_t position, uint64_t id)
{
    const struct import_event *event = context;
    uint32_t found = map_get(&event->header->event_by_id, id);
    const char *name = found ? name_of(&event->header->events.items[found - 1]) : nullptr;
    return name ? name : "unknown";
}

static size_t counters_in(const struct perf_event_attr *attr, const struct sample *sample)
{
    struct cursor values = sample->counter_values;
    if (!(attr->sample_type & PERF_SAMPLE_READ))
        return 0;
    return attr->read_format & PERF_FORMAT_GROUP ? cursor_u64(&values) : 1;
}

static void add_measurements(const struct import_event *event, name_array *measurements)
{
    const struct perf_event_attr *attr = &event->detail.attr;
    const char *name = generic_name(attr);
    name_array_add_once(measurements, event->stream.measurement);
    if (name && text_equal(name, "cycles"))
        name_array_add_once(measurements, "cycles");
    if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
        !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
        name_array_add_once(measurements, "branch");
    if (event->detail.counter_count)
        name_array_add_once(measurements, "pmu_trace");
}

struct import_event *import_event_create(struct recording *recording,
                                         const struct perf_header *header, size_t position,
                                         const struct sample *first, name_array *measurements)
{
    const struct perf_file_event *recorded = &header->events.items[position];
    const struct perf_event_attr *attr = &recorded->attr;
    struct import_event *event = NEW(struct import_event);
    const char *name = name_of(recorded), *measurement = measurement_of(attr);
    if (!name)
        name = keep_text(
            event, text_format("type=%u,config=0x%" PRIx64, attr->type, (uint64_t)attr->config));
    bool is_clock = event_is_clock(attr);
    event->header = header;
    event->detail =
        (struct sample_detail){recording, *attr, counter_name, event, counters_in(attr, first)};
    event->stream = (struct sample_stream){measurement, measurement, name,
                                           is_clock ? TRACE_UNIT_NANOSECONDS : TRACE_UNIT_EVENTS,
                                           !attr->freq ? attr->sample_period
                                           : is_clock  ? NS_PER_SECOND / MAX(attr->sample_freq, 1)
                                                       : 0};
    sample_detail_attach(&event->detail, &event->stream);
    event->hits = event->stream;
    event->hits.name = STREAM_DCACHE_HITS;
    event->hits.event = keep_text(event, text_format("%s" DCACHE_HITS_SUFFIX, name));
    add_measurements(event, measurements);
    return event;
}

void import_event_destroy(struct import_event *event)
{
    if (!event)
        return;
    sample_detail_deinit(&event->detail);
    name_array_free(&event->texts);
    free(event);
}

void import_event_add_sample(struct import_event *event, const struct sample *sample)
{
    const struct perf_event_attr *attr = &event->detail.attr;
    struct sample weighed = *sample;
    if (!(attr->sample_type & PERF_SAMPLE_PERIOD) && event->stream.period)
        weighed.period = event->stream.period;
    bool is_hit =
        text_equal(event->stream.measurement, "dcache") && sample_is_no_miss(attr, sample);
    recording_add_sample(event->detail.recording, is_hit ? &event->hits : &event->stream, &weighed);
}
