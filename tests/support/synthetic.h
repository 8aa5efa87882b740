/* Traces with known contents, written through the real writer. */
#pragma once

#include "format/writer.h"
#include "tests/support/support.h"

struct synthetic {
    struct trace_tables tables;
    struct trace_writer *writer;
    byte_array bytes;
    uint32_t run;
    uint32_t stream; /* of samples: fprof on cpu-clock, with a period of 1 ms, unless changed */
    uint32_t thread; /* of the samples that follow: at first "app", pid and tid 100 */
    uint64_t now_ns;
};

struct synthetic *synthetic_create(uint64_t run_id);
void synthetic_fact(struct synthetic *trace, const char *key, const char *value);
void synthetic_total(struct synthetic *trace, const char *name, uint64_t amount);
/* Makes it the current thread. */
uint32_t synthetic_thread(struct synthetic *trace, const char *process, uint32_t pid,
                          const char *name, uint32_t tid);
/*
 * From "main;libc.so.6`qsort;?12": a frame is in the module "app" unless another stands before a
 * backquote, one that starts with ? has bounds but no name, and [truncated] is that root.
 */
uint32_t synthetic_stack(struct synthetic *trace, const char *folded);
/* One period apart. */
void synthetic_samples(struct synthetic *trace, const char *folded, size_t count);
/* Finishes the trace as a file in the scratch folder. It lives on until the test ends. */
void synthetic_save(struct synthetic *trace, const char *name);
