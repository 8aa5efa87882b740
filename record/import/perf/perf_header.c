#include "record/import/perf/perf_header.h"

#include "common/text/text.h"

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_NRCPUS = 7,
    FEATURE_CPUDESC = 8,
    FEATURE_EVENT_DESC = 12,
    FEATURE_SAMPLE_TIME = 21,
    FEATURE_CLOCK_DATA = 29,
};

enum {
    BUILD_ID_FIELD_BYTES = 24,
    BUILD_ID_USUAL_BYTES = 20,
    MISC_BUILD_ID_HAS_SIZE = 1 << 15,
    EVENT_UPDATE_NAME = 2,
    LONGEST_TEXT = 4096,
};

void perf_header_deinit(struct perf_header *header)
{
    ARRAY_FREE(&header->events);
    ARRAY_FREE(&header->build_ids);
    map_deinit(&header->event_by_id);
    map_deinit(&header->build_id_by_path);
    string_pool_deinit(&header->strings);
}

/* Up to the first NUL, or to the end. */
static uint32_t add_text(struct perf_header *header, struct cursor bytes)
{
    size_t most = MIN(cursor_left(&bytes), LONGEST_TEXT);
    return most ? string_pool_add_bytes(&header->strings, bytes.at,
                                        strnlen((const char *)bytes.at, most))
                : 0;
}

static const char *read_string(struct perf_header *header, struct cursor *in)
{
    return string_pool_text(&header->strings, add_text(header, cursor_slice(in, cursor_u32(in))));
}

struct error *perf_header_add_event(struct perf_header *header, struct cursor attr,
                                    struct cursor ids)
{
    if (cursor_left(&attr) < PERF_ATTR_SIZE_VER0 || ids.failed)
        return error_new(ERROR_CORRUPT, "the description of an event is damaged");
    if (header->events.count == PERF_MAX_EVENTS ||
        header->event_by_id.count + cursor_left(&ids) / sizeof(uint64_t) > PERF_MAX_IDS)
        return error_new(ERROR_LIMIT, "it has more than %d events or %d event ids", PERF_MAX_EVENTS,
                         PERF_MAX_IDS);
    struct perf_file_event event = {.name = ""};
    memcpy(&event.attr, attr.at, MIN(cursor_left(&attr), sizeof event.attr));
    ARRAY_PUSH(&header->events, event);
    while (cursor_left(&ids) >= sizeof(uint64_t))
        map_put(&header->event_by_id, cursor_u64(&ids), (uint32_t)header->events.count);
    return nullptr;
}

static void read_event_names(struct perf_header *header, struct cursor in)
{
    uint32_t count = cursor_u32(&in), attr_size = cursor_u32(&in);
    for (size_t i = 0; i < count && i < header->events.count; i++) {
        cursor_bytes(&in, attr_size);
        uint32_t id_count = cursor_u32(&in);
        const char *name = read_string(header, &in);
        struct cursor ids = cursor_slice(&in, (uint64_t)id_count * sizeof(uint64_t));
        if (in.failed)
            return;
        uint32_t position = id_count ? map_get(&header->event_by_id, cursor_u64(&ids)) : 0;
        header->events.items[position ? position - 1 : i].name = name;
    }
}

static void read_build_id(struct perf_header *header, uint16_t misc, struct cursor in)
{
    cursor_u32(&in); /* pid */
    const uint8_t *field = cursor_bytes(&in, BUILD_ID_FIELD_BYTES);
    uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (!field || header->build_ids.count == PERF_MAX_BUILD_IDS ||
        mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    struct build_id id = {BUILD_ID_USUAL_BYTES};
    memcpy(id.bytes, field, BUILD_ID_USUAL_BYTES);
    if (misc & MISC_BUILD_ID_HAS_SIZE)
        id.size = MIN(field[BUILD_ID_USUAL_BYTES], BUILD_ID_USUAL_BYTES);
    else /* before Linux 5.11 perf padded shorter ids, such as MD5's and lld's, with zeros */
        while (id.size && memcmp(id.bytes + id.size - 4, "\0\0\0", 4) == 0)
            id.size -= 4;
    ARRAY_PUSH(&header->build_ids, id);
    map_put(&header->build_id_by_path, add_text(header, in), (uint32_t)header->build_ids.count);
}

static void read_build_ids(struct perf_header *header, struct cursor in)
{
    while (cursor_left(&in)) {
        cursor_u32(&in); /* type */
        uint16_t misc = (uint16_t)cursor_uint(&in, 2);
        uint64_t size = cursor_uint(&in, 2);
        read_build_id(header, misc, cursor_slice(&in, size - sizeof(struct perf_event_header)));
    }
}

void perf_header_add_feature(struct perf_header *header, uint64_t feature, struct cursor in)
{
    static const enum feature text_features[PERF_TEXTS] = {
        [PERF_TEXT_HOST] = FEATURE_HOSTNAME,     [PERF_TEXT_KERNEL] = FEATURE_OSRELEASE,
        [PERF_TEXT_VERSION] = FEATURE_VERSION,   [PERF_TEXT_ARCHITECTURE] = FEATURE_ARCH,
        [PERF_TEXT_CPU_MODEL] = FEATURE_CPUDESC,
    };
    for (size_t i = 0; i < PERF_TEXTS; i++)
        if (feature == text_features[i])
            header->texts[i] = read_string(header, &in);
    if (feature == FEATURE_BUILD_ID) {
        read_build_ids(header, in);
    } else if (feature == FEATURE_EVENT_DESC) {
        read_event_names(header, in);
    } else if (feature == FEATURE_NRCPUS) {
        cursor_u32(&in); /* those that could come online */
        header->cpu_count = cursor_u32(&in);
    } else if (feature == FEATURE_SAMPLE_TIME) {
        header->first_sample_ns = cursor_u64(&in);
        header->last_sample_ns = cursor_u64(&in);
    } else if (feature == FEATURE_CLOCK_DATA) {
        cursor_u64(&in); /* version and clock */
        header->wall_clock_ns = cursor_u64(&in);
        header->clock_ns = cursor_u64(&in);
    }
}

static struct error *read_attr_record(struct perf_header *header, struct cursor in)
{
    struct cursor ahead = in;
    cursor_u32(&ahead); /* type */
    struct cursor attr = cursor_slice(&in, cursor_u32(&ahead));
    return perf_header_add_event(header, attr, in);
}

struct error *perf_header_add_record(struct perf_header *header,
                                     const struct perf_event_header *record)
{
    struct cursor in = cursor_over(record + 1, record->size - sizeof *record);
    if (record->type == PERF_TOOL_ATTR)
        return read_attr_record(header, in);
    if (record->type == PERF_TOOL_BUILD_ID) {
        read_build_id(header, record->misc, in);
    } else if (record->type == PERF_TOOL_FEATURE) {
        uint64_t feature = cursor_u64(&in);
        perf_header_add_feature(header, feature, in);
    } else if (record->type == PERF_TOOL_EVENT_UPDATE && cursor_u64(&in) == EVENT_UPDATE_NAME) {
        uint32_t position = map_get(&header->event_by_id, cursor_u64(&in));
        if (position)
            header->events.items[position - 1].name =
                string_pool_text(&header->strings, add_text(header, in));
    }
    return nullptr;
}

/* perf sees to it that the id has one place in the records of all its events. */
static uint64_t read_id(const struct perf_event_attr *attr, const struct perf_event_header *record)
{
    const uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    uint64_t type = attr->sample_type;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (!(type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) || (!is_sample && !attr->sample_id_all))
        return 0;
    size_t words = type & PERF_SAMPLE_IDENTIFIER
                       ? 0
                       : (size_t)__builtin_popcountll(type & (is_sample ? before : after));
    struct cursor in = cursor_over(record + 1, record->size - sizeof *record);
    cursor_bytes(&in, is_sample ? words * sizeof(uint64_t)
                                : cursor_left(&in) - (words + 1) * sizeof(uint64_t));
    return cursor_u64(&in);
}

bool perf_header_find_event(const struct perf_header *header,
                            const struct perf_event_header *record, size_t *event)
{
    *event = 0;
    if (header->events.count <= 1)
        return header->events.count;
    uint64_t id = read_id(&header->events.items[0].attr, record);
    uint32_t position = map_get(&header->event_by_id, id);
    if (position)
        *event = position - 1;
    /* The records that perf makes up for what was already running have id 0. */
    return position || !id || record->type != PERF_RECORD_SAMPLE;
}

struct build_id perf_header_build_id(struct perf_header *header, const char *path)
{
    uint32_t position = map_get(&header->build_id_by_path, string_pool_add(&header->strings, path));
    return position ? header->build_ids.items[position - 1] : (struct build_id){};
}
