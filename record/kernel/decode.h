/*
 * Decodes perf records, live or from a file, for any sample_type. A record must be aligned to 8
 * bytes and have header.size bytes behind it; nothing else in it is trusted. Results point into it.
 */
#pragma once

#include "common/cursor.h"
#include "common/elf/elf_file.h"

#include <linux/perf_event.h>

/* Newer than the oldest headers that we build with. */
enum {
    FORMAT_LOST = 1 << 4,
    SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

/* What the event did not ask for is 0. */
struct sample {
    uint64_t id, time_ns, ip;
    uint64_t period; /* the event's own where the record has none */
    uint32_t pid, tid, cpu;
    uint16_t misc;
    uint64_t data_address, latency, data_source;
    struct cursor counter_values; /* laid out by attr.read_format */
    struct cursor raw;
    const uint64_t *chain; /* with its PERF_CONTEXT_* marks */
    size_t chain_length;
    const struct perf_branch_entry *branches;
    size_t branch_count;
    uint64_t register_abi; /* PERF_SAMPLE_REGS_ABI_* */
    uint64_t register_mask;
    const uint64_t *registers;
    const uint8_t *stack;
    size_t stack_size; /* the valid part */
    size_t stack_room;
};

bool decode_sample(const struct perf_event_attr *attr, const struct perf_event_header *record,
                   struct sample *sample);
/* The id, time, thread and CPU that sample_id_all puts at the end of every other record. */
bool decode_trailer(const struct perf_event_attr *attr, const struct perf_event_header *record,
                    struct sample *sample);

enum task_event_kind {
    TASK_FORK, /* of a thread or a process */
    TASK_EXEC,
    TASK_RENAME,
    TASK_EXIT,
    TASK_MAP,
};

/* What identifies a mapped file. The kernel gives a device and an inode, or else a build-id. */
struct file_identity {
    uint64_t device, inode;
    struct build_id build_id;
};

struct task_event {
    enum task_event_kind kind;
    uint64_t time_ns;
    uint32_t pid, tid;
    uint32_t parent_pid, parent_tid; /* of a fork */
    const char *name;                /* of the thread, or the path that is mapped */

    uint64_t start, size, offset; /* of a mapping */
    bool is_code;
    struct file_identity file;
};

/* False for a record of another type, or a damaged one. */
bool decode_task_event(const struct perf_event_attr *attr, const struct perf_event_header *record,
                       struct task_event *event);
/* How many records a LOST or LOST_SAMPLES record announces; 0 for any other. */
uint64_t decode_lost(const struct perf_event_header *record);
