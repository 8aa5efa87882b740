/*
 * The path from decoded records to the trace, for a live run and an import alike. Give task events
 * to tasks_apply(&recording->tasks) in order of time, each before any later sample; give samples to
 * recording_add_sample; and call recording_advance often.
 */
#pragma once

#include "record/pipeline/stacks.h"

struct recording;

/* A stream of samples. Its texts must outlive the recording. */
struct sample_stream {
    const char *name, *measurement, *event, *unit;
    uint64_t period;

    /* Optional: columns after the standard ones, and what fills them in. False drops the sample. */
    const char *extra_columns;
    bool (*fill_row)(void *context, struct site_view *view, const struct sample *sample,
                     uint64_t *row);
    void *context;

    struct trace_id id;
};

struct recording_counts {
    uint64_t samples, lost_samples, lost_records, throttles, throttled_ns;
    uint64_t overhead_samples; /* in calrec's own code */
    uint64_t unwanted_samples; /* of other processes, or outside the regions */
};

struct recording {
    struct spool *spool;
    uint64_t start_ns; /* the time that is 0 in the trace */
    struct tasks tasks;
    struct sites sites;
    struct stacks stacks;
    struct recording_counts counts, written_counts;
    uint64_t collected_ns;

    bool keeps_idle;
    bool lists_every_process;  /* also those without samples, for the process tree */
    bool needs_regions;        /* only threads inside a user region count */
    const char *process_names; /* patterns joined by commas or colons; nullptr for all */
    uint64_t left_out_ns;      /* of CPU time, through those two */

    /* Optional. Ahead of the checkpoint that ends a segment but not the run. It may add samples. */
    void (*before_segment_end)(void *context, bool ends_file);
    /* Optional. Amounts that add up are written here, as a chunk or a segment is about to end. */
    void (*checkpoint)(void *context, bool ends_segment);
    /* Optional. The process's last thread has ended, a moment ago. */
    void (*process_ended)(void *context, const struct process *process, uint64_t end_ns);
    void *context;
};

/* It must not move afterwards. */
void recording_init(struct recording *recording, struct spool *spool, uint16_t machine,
                    bool is_live);
void recording_deinit(struct recording *recording);

void recording_add_sample(struct recording *recording, struct sample_stream *stream,
                          const struct sample *sample);
/* A THROTTLE or UNTHROTTLE record. The caller keeps `since_ns`, at first 0, for each source. */
void recording_add_throttling(struct recording *recording, uint64_t *since_ns, uint32_t type,
                              uint64_t time_ns);

/*
 * Says that every sample before `drained_to_ns` has been added. Writes a chunk or begins a segment
 * when one is due, so numbers in the tables do not last across it. `need` tells what it found.
 */
[[nodiscard]] struct error *recording_advance(struct recording *recording, uint64_t drained_to_ns,
                                              enum spool_need *need);
/* Writes all that is owed before the spool meets that need. recording_advance calls it. */
void recording_prepare(struct recording *recording, uint64_t drained_to_ns, enum spool_need need);
[[nodiscard]] struct error *recording_finish(struct recording *recording, uint64_t now_ns);

/* For rows that are made elsewhere: numbers in the trace, and its time. */
uint32_t recording_stream(struct recording *recording, struct sample_stream *stream);
uint32_t recording_thread(struct recording *recording, struct thread *thread);
/* Whether --process and user regions let it in. */
bool recording_wants(const struct recording *recording, const struct thread *thread);
/* The frame of the global variable at a run-time address, or 0. */
uint32_t recording_variable(struct recording *recording, const struct process *process,
                            uint64_t address);

static inline uint64_t recording_time(const struct recording *recording, uint64_t time_ns)
{
    return minus_or_zero(time_ns, recording->start_ns);
}
