/*
 * What a perf.data says about itself: its events, its machine and its files' build-ids. The file
 * form has this around the records, and the pipe form among them. None of it is trusted.
 */
#pragma once

#include "common/cursor.h"
#include "common/elf/elf_file.h"

#include <linux/perf_event.h>

enum {
    PERF_MAX_EVENTS = 1 << 14,
    PERF_MAX_IDS = 1 << 24,
    PERF_MAX_BUILD_IDS = 1 << 20,
};

/* Records that perf itself writes, beside the kernel's. */
enum perf_tool_record {
    PERF_TOOL_FIRST = 64,
    PERF_TOOL_ATTR = 64,
    PERF_TOOL_TRACING_DATA = 66,
    PERF_TOOL_BUILD_ID = 67,
    PERF_TOOL_FINISHED_ROUND = 68,
    PERF_TOOL_AUXTRACE = 71,
    PERF_TOOL_STAT = 76,
    PERF_TOOL_EVENT_UPDATE = 78,
    PERF_TOOL_FEATURE = 80,
    PERF_TOOL_COMPRESSED = 81,
    PERF_TOOL_COMPRESSED2 = 83,
};

enum perf_text {
    PERF_TEXT_HOST,
    PERF_TEXT_KERNEL,
    PERF_TEXT_VERSION,
    PERF_TEXT_ARCHITECTURE,
    PERF_TEXT_CPU_MODEL,
    PERF_TEXTS,
};

struct perf_file_event {
    struct perf_event_attr attr;
    const char *name; /* "" if the file gives none */
};

/* A zeroed one is empty. */
struct perf_header {
    ARRAY(struct perf_file_event) events;
    struct map event_by_id; /* positions in `events`, from 1 */

    const char *texts[PERF_TEXTS]; /* nullptr where absent */
    uint32_t cpu_count;
    uint64_t wall_clock_ns, clock_ns; /* one moment by both clocks; 0 if unknown */
    uint64_t first_sample_ns, last_sample_ns;

    struct string_pool strings;
    ARRAY(struct build_id) build_ids;
    struct map build_id_by_path; /* from a number in `strings` to a position, from 1 */
};

void perf_header_deinit(struct perf_header *header);

/* `attr` may be shorter or longer than this build's structure. */
[[nodiscard]] struct error *perf_header_add_event(struct perf_header *header, struct cursor attr,
                                                  struct cursor ids);
/* What is damaged or not known is passed over. */
void perf_header_add_feature(struct perf_header *header, uint64_t feature, struct cursor in);
/* Takes what concerns it from one of perf's own records. */
[[nodiscard]] struct error *perf_header_add_record(struct perf_header *header,
                                                   const struct perf_event_header *record);

/* The position of the event that wrote a kernel record; false if its id is not known. */
bool perf_header_find_event(const struct perf_header *header,
                            const struct perf_event_header *record, size_t *event);
/* Of size 0 if none was recorded. */
struct build_id perf_header_build_id(struct perf_header *header, const char *path);
