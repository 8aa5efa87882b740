/*
 * Frames for the kernel addresses of an imported recording. Names come from the running kernel
 * where that is the recorded one, or from perf's copy of that build's symbols; elsewhere a frame is
 * an offset in its module.
 */
#pragma once

#include "record/import/perf/perf_file.h"
#include "record/names/kallsyms.h"
#include "record/names/kernel_names.h"

struct kernel_range {
    uint64_t start, end;
    uint64_t base;  /* what offsets count from */
    char *name;     /* in brackets */
    char *build_id; /* in hexadecimal */
    bool is_core;
};

/* Set the first three in an otherwise zeroed one. */
struct import_kernel {
    struct perf_file *file;
    uint16_t machine;
    const char *build_id_folder; /* perf's cache, or nullptr */

    ARRAY(struct kernel_range) ranges;
    char *anchor; /* the symbol whose address the recording gives, as a rule _text */
    uint64_t anchor_address;

    bool is_same_build, is_same_boot;
    uint64_t shift; /* from a recorded address to that in the symbols */
    struct kernel_names *running;
    char *saved_path;
    struct kallsyms *saved;
};

void import_kernel_add_mapping(struct import_kernel *kernel, const struct task_event *mapping);
/* The hook of struct sites. */
uint32_t import_kernel_frame(void *context, struct trace_tables *tables, uint64_t address);
void import_kernel_deinit(struct import_kernel *kernel);
