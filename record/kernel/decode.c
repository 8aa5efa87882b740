#include "record/kernel/decode.h"

#include <sys/sysmacros.h>

/* Newer than the oldest headers that we build with. */
enum {
    BRANCH_HW_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MMAP_BUILD_ID_BYTES = 20,
};

static struct cursor body_of(const struct perf_event_header *record)
{
    return cursor_over(record + 1, MAX(record->size, sizeof *record) - sizeof *record);
}

static uint64_t word_if(struct cursor *in, uint64_t present)
{
    return present ? cursor_u64(in) : 0;
}

static void read_thread(struct cursor *in, uint64_t type, struct sample *sample)
{
    uint64_t both = word_if(in, type & PERF_SAMPLE_TID);
    sample->pid = (uint32_t)both;
    sample->tid = both >> 32;
}

static struct cursor read_counter_values(struct cursor *in, uint64_t format)
{
    size_t times = __builtin_popcountll(
        format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    size_t each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));
    if (!(format & PERF_FORMAT_GROUP))
        return cursor_slice(in, (times + each) * sizeof(uint64_t));
    struct cursor ahead = *in;
    uint64_t count = cursor_u64(&ahead);
    return cursor_slice(in, (1 + times + MIN(count, UINT16_MAX) * each) * sizeof(uint64_t));
}

static void read_branches(struct cursor *in, uint64_t branch_type, struct sample *sample)
{
    sample->branch_count = cursor_u64(in);
    word_if(in, branch_type & BRANCH_HW_INDEX);
    sample->branches = cursor_items(in, sample->branch_count, sizeof *sample->branches);
    if (branch_type & BRANCH_COUNTERS)
        cursor_items(in, sample->branch_count, sizeof(uint64_t));
}

static void read_user_state(struct cursor *in, const struct perf_event_attr *attr,
                            struct sample *sample)
{
    sample->register_abi = word_if(in, attr->sample_type & PERF_SAMPLE_REGS_USER);
    if (sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE) {
        sample->register_mask = attr->sample_regs_user;
        sample->registers =
            cursor_items(in, __builtin_popcountll(attr->sample_regs_user), sizeof(uint64_t));
    }
    uint64_t reserved = word_if(in, attr->sample_type & PERF_SAMPLE_STACK_USER);
    if (reserved) {
        sample->stack = cursor_bytes(in, reserved);
        uint64_t valid = cursor_u64(in);
        sample->stack_size = MIN(valid, reserved);
        sample->stack_room = reserved;
    }
}

bool decode_sample(const struct perf_event_attr *attr, const struct perf_event_header *record,
                   struct sample *sample)
{
    struct cursor in = body_of(record);
    uint64_t type = attr->sample_type;
    *sample = (struct sample){.misc = record->misc, .period = attr->freq ? 1 : attr->sample_period};
    sample->id = word_if(&in, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(&in, type & PERF_SAMPLE_IP);
    read_thread(&in, type, sample);
    sample->time_ns = word_if(&in, type & PERF_SAMPLE_TIME);
    sample->data_address = word_if(&in, type & PERF_SAMPLE_ADDR);
    if (type & PERF_SAMPLE_ID)
        sample->id = cursor_u64(&in);
    word_if(&in, type & PERF_SAMPLE_STREAM_ID);
    sample->cpu = (uint32_t)word_if(&in, type & PERF_SAMPLE_CPU);
    if (type & PERF_SAMPLE_PERIOD)
        sample->period = cursor_u64(&in);
    if (type & PERF_SAMPLE_READ)
        sample->counter_values = read_counter_values(&in, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_length = cursor_u64(&in);
        sample->chain = cursor_items(&in, sample->chain_length, sizeof(uint64_t));
    }
    if (type & PERF_SAMPLE_RAW) {
        sample->raw = cursor_slice(&in, cursor_u32(&in));
        if ((uintptr_t)in.at % sizeof(uint64_t)) /* the kernel pads it */
            return false;
    }
    if (type & PERF_SAMPLE_BRANCH_STACK)
        read_branches(&in, attr->branch_sample_type, sample);
    read_user_state(&in, attr, sample);
    sample->latency = word_if(&in, type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
    if (type & SAMPLE_WEIGHT_STRUCT)
        sample->latency &= UINT32_MAX;
    sample->data_source = word_if(&in, type & PERF_SAMPLE_DATA_SRC);
    return !in.failed;
}

bool decode_trailer(const struct perf_event_attr *attr, const struct perf_event_header *record,
                    struct sample *sample)
{
    const uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                            PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    uint64_t type = attr->sample_id_all ? attr->sample_type & fields : 0;
    struct cursor in = body_of(record);
    cursor_bytes(&in, cursor_left(&in) - __builtin_popcountll(type) * sizeof(uint64_t));
    *sample = (struct sample){.misc = record->misc};
    read_thread(&in, type, sample);
    sample->time_ns = word_if(&in, type & PERF_SAMPLE_TIME);
    sample->id = word_if(&in, type & PERF_SAMPLE_ID);
    word_if(&in, type & PERF_SAMPLE_STREAM_ID);
    sample->cpu = (uint32_t)word_if(&in, type & PERF_SAMPLE_CPU);
    if (type & PERF_SAMPLE_IDENTIFIER)
        sample->id = cursor_u64(&in);
    return !in.failed;
}

/* Another profiler's request can set the build-id bit in our records, so `attr` decides. */
static void read_file_identity(struct cursor *in, const struct perf_event_attr *attr, uint16_t misc,
                               struct file_identity *file)
{
    if (attr->build_id && (misc & MISC_MMAP_BUILD_ID)) {
        uint8_t size = (uint8_t)cursor_u32(in);
        const void *bytes = cursor_bytes(in, MMAP_BUILD_ID_BYTES);
        if (bytes && size <= MMAP_BUILD_ID_BYTES)
            memcpy(file->build_id.bytes, bytes, file->build_id.size = size);
        return;
    }
    uint32_t major = cursor_u32(in), minor = cursor_u32(in);
    file->device = makedev(major, minor);
    file->inode = cursor_u64(in);
    cursor_u64(in); /* generation */
}

static void read_mapping(struct cursor *in, const struct perf_event_attr *attr,
                         const struct perf_event_header *record, struct task_event *event)
{
    event->kind = TASK_MAP;
    event->tid = cursor_u32(in);
    event->start = cursor_u64(in);
    event->size = cursor_u64(in);
    event->offset = cursor_u64(in);
    event->is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        read_file_identity(in, attr, record->misc, &event->file);
        cursor_u64(in); /* protection and flags */
    }
    event->name = cursor_text(in);
}

bool decode_task_event(const struct perf_event_attr *attr, const struct perf_event_header *record,
                       struct task_event *event)
{
    struct cursor in = body_of(record);
    struct sample trailer;
    if (record->type == PERF_RECORD_SAMPLE || !decode_trailer(attr, record, &trailer))
        return false;
    *event = (struct task_event){.time_ns = trailer.time_ns, .pid = cursor_u32(&in), .name = ""};
    switch (record->type) {
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        event->kind = record->type == PERF_RECORD_FORK ? TASK_FORK : TASK_EXIT;
        event->parent_pid = cursor_u32(&in);
        event->tid = cursor_u32(&in);
        event->parent_tid = cursor_u32(&in);
        break;
    case PERF_RECORD_COMM:
        event->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXEC : TASK_RENAME;
        event->tid = cursor_u32(&in);
        event->name = cursor_text(&in);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_mapping(&in, attr, record, event);
        break;
    default:
        return false;
    }
    return !in.failed;
}

uint64_t decode_lost(const struct perf_event_header *record)
{
    if (record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_LOST_SAMPLES)
        return 0;
    struct cursor in = body_of(record);
    word_if(&in, record->type == PERF_RECORD_LOST); /* id */
    return cursor_u64(&in);
}
