#include "record/pipeline/recording.h"

#include "common/text/text.h"
#include "record/pipeline/code/jit_code.h"

#include <fnmatch.h>

enum {
    /* A CPU-wide event samples a thread for a moment after its exit record. */
    LINGER_MS = 50,
    /* Throttling ends at the next tick, but is said to only when the thread runs again. */
    LONGEST_THROTTLE_MS = 10,
};

void recording_init(struct recording *recording, struct spool *spool, uint16_t machine,
                    bool is_live)
{
    *recording = (struct recording){
        .spool = spool,
        .tasks.modules = {.machine = machine, .is_live = is_live},
        .sites = {spool, &recording->tasks.modules},
    };
    stacks_init(&recording->stacks);
}

void recording_deinit(struct recording *recording)
{
    stacks_deinit(&recording->stacks);
    sites_deinit(&recording->sites);
    tasks_deinit(&recording->tasks);
}

uint32_t recording_stream(struct recording *recording, struct sample_stream *stream)
{
    struct spool *spool = recording->spool;
    if (spool_recall(spool, stream->id))
        return stream->id.number;
    struct trace_tables *tables = &spool->tables;
    AUTO_FREE char *columns =
        text_format(TRACE_SAMPLE_COLUMNS "%s%s", stream->extra_columns ? " " : "",
                    stream->extra_columns ? stream->extra_columns : "");
    struct trace_stream entry = {stream->period, spool->run};
    entry.name = trace_add_string(tables, stream->name);
    entry.columns = trace_add_string(tables, columns);
    entry.measurement = trace_add_string(tables, stream->measurement);
    entry.event = trace_add_string(tables, stream->event);
    entry.unit = trace_add_string(tables, stream->unit);
    return spool_remember(spool, &stream->id, trace_add_stream(tables, entry));
}

static uint32_t recording_process(struct recording *recording, struct process *process)
{
    struct spool *spool = recording->spool;
    if (spool_recall(spool, process->id))
        return process->id.number;
    struct trace_process entry = {
        process->serial, process->parent_serial, recording_time(recording, process->start_ns),
        spool->run,      process->pid,           process->parent_pid,
        process->origin};
    entry.name = trace_add_string(&spool->tables, *process->name ? process->name : "[unknown]");
    entry.path = trace_add_string(&spool->tables, process->path);
    return spool_remember(spool, &process->id, trace_add_process(&spool->tables, entry));
}

uint32_t recording_thread(struct recording *recording, struct thread *thread)
{
    struct spool *spool = recording->spool;
    if (spool_recall(spool, thread->id))
        return thread->id.number;
    struct trace_thread entry = {thread->serial, recording_time(recording, thread->start_ns),
                                 recording_process(recording, thread->process), thread->tid};
    entry.name = trace_add_string(&spool->tables, *thread->name ? thread->name : "[unknown]");
    return spool_remember(spool, &thread->id, trace_add_thread(&spool->tables, entry));
}

static bool matches_any(const char *patterns, const struct process *process)
{
    AUTO_FREE char *copy = text_copy(patterns);
    for (char *rest = copy, *pattern; (pattern = strsep(&rest, ",:"));)
        if (fnmatch(pattern, process->name, FNM_CASEFOLD) == 0 ||
            (process->path && fnmatch(pattern, basename(process->path), FNM_CASEFOLD) == 0))
            return true;
    return false;
}

bool recording_wants(const struct recording *recording, const struct thread *thread)
{
    return (!recording->needs_regions || thread->is_in_region) &&
           (!recording->process_names || matches_any(recording->process_names, thread->process));
}

/* .bss has no mapping of its file, so a variable is found from where its module's code lies. */
uint32_t recording_variable(struct recording *recording, const struct process *process,
                            uint64_t address)
{
    ARRAY_EACH (mapping, &process->code.current) {
        struct module *module = mapping->module;
        if (!module || !module->file || address < mapping->bias)
            continue;
        ARRAY_EACH (segment, &module->file->segments)
            if (address - mapping->bias - segment->p_vaddr < segment->p_memsz)
                return module_frame(module, recording->spool, recording->tasks.modules.machine,
                                    SYMBOLS_OF_DATA, address - mapping->bias);
    }
    return 0;
}

void recording_add_sample(struct recording *recording, struct sample_stream *stream,
                          const struct sample *sample)
{
    struct thread *thread =
        sample->pid || recording->keeps_idle
            ? tasks_thread(&recording->tasks, sample->pid, sample->tid, sample->time_ns)
            : nullptr;
    if (!thread || !recording_wants(recording, thread)) {
        recording->counts.unwanted_samples++;
        if (thread && text_equal(stream->unit, TRACE_UNIT_NANOSECONDS))
            recording->left_out_ns += sample->period;
        return;
    }
    struct site_view view = sites_view(&recording->sites, thread, sample->time_ns);
    uint64_t row[TRACE_MAX_COLUMNS];
    row[TRACE_SAMPLE_STACK] = stacks_of_sample(&recording->stacks, &view, sample);
    if (!row[TRACE_SAMPLE_STACK]) {
        recording->counts.overhead_samples++;
        return;
    }
    row[TRACE_SAMPLE_TIME] = recording_time(recording, sample->time_ns);
    row[TRACE_SAMPLE_THREAD] = recording_thread(recording, thread);
    row[TRACE_SAMPLE_CPU] = sample->cpu;
    row[TRACE_SAMPLE_WEIGHT] = sample->period;
    if (stream->fill_row && !stream->fill_row(stream->context, &view, sample, row))
        return;
    spool_row(recording->spool, recording_stream(recording, stream), row);
    recording->counts.samples++;
}

void recording_add_throttling(struct recording *recording, uint64_t *since_ns, uint32_t type,
                              uint64_t time_ns)
{
    if (type == PERF_RECORD_THROTTLE)
        recording->counts.throttles++;
    else if (*since_ns)
        recording->counts.throttled_ns +=
            MIN(minus_or_zero(time_ns, *since_ns), LONGEST_THROTTLE_MS * NS_PER_MS);
    *since_ns = type == PERF_RECORD_THROTTLE ? time_ns : 0;
}

static void see_thread_off(void *context, struct thread *thread)
{
    struct recording *recording = context;
    struct process *process = thread->process;
    bool is_last = process->threads == 1;
    if (is_last)
        jit_code_name_late(process->jit, recording->spool, recording->tasks.modules.machine);
    if (spool_recall(recording->spool, thread->id) || (is_last && recording->lists_every_process))
        spool_record(recording->spool, TRACE_EXITS,
                     (uint64_t[]){recording_time(recording, thread->end_ns),
                                  recording_thread(recording, thread)});
    if (is_last && !process->has_execed && recording->process_ended)
        recording->process_ended(recording->context, process, thread->end_ns);
}

static void collect(struct recording *recording, uint64_t drained_to_ns)
{
    recording->collected_ns = drained_to_ns;
    uint64_t before_ns = minus_or_zero(drained_to_ns, LINGER_MS * NS_PER_MS);
    tasks_collect(&recording->tasks, before_ns, see_thread_off, recording);
}

static void write_counts(struct recording *recording)
{
    static const struct {
        const char *name;
        size_t offset;
    } totals[] = {
        {TOTAL_LOST_SAMPLES, offsetof(struct recording_counts, lost_samples)},
        {TOTAL_LOST_RECORDS, offsetof(struct recording_counts, lost_records)},
        {TOTAL_THROTTLES, offsetof(struct recording_counts, throttles)},
        {TOTAL_THROTTLED_NS, offsetof(struct recording_counts, throttled_ns)},
        {TOTAL_OVERHEAD_SAMPLES, offsetof(struct recording_counts, overhead_samples)},
    };
    for (size_t i = 0; i < LENGTH_OF(totals); i++) {
        const uint64_t *now = (const void *)((char *)&recording->counts + totals[i].offset);
        const uint64_t *before =
            (const void *)((char *)&recording->written_counts + totals[i].offset);
        if (*now != *before)
            spool_total(recording->spool, totals[i].name, *now - *before);
    }
    recording->written_counts = recording->counts;
}

static void settle(struct recording *recording, uint64_t drained_to_ns, bool ends_segment)
{
    collect(recording, drained_to_ns);
    for (size_t i = 0; ends_segment && i < recording->tasks.processes.slots.count; i++) {
        struct process *process = recording->tasks.processes.slots.items[i].task;
        jit_code_name_late(process->jit, recording->spool, recording->tasks.modules.machine);
        if (recording->lists_every_process)
            recording_process(recording, process);
    }
    if (recording->checkpoint)
        recording->checkpoint(recording->context, ends_segment);
    write_counts(recording);
}

void recording_prepare(struct recording *recording, uint64_t drained_to_ns, enum spool_need need)
{
    if (need != SPOOL_NEEDS_FLUSH && recording->before_segment_end)
        recording->before_segment_end(recording->context, need == SPOOL_NEEDS_FILE);
    settle(recording, drained_to_ns, need != SPOOL_NEEDS_FLUSH);
}

struct error *recording_advance(struct recording *recording, uint64_t drained_to_ns,
                                enum spool_need *need)
{
    if (recording->tasks.ended.count &&
        drained_to_ns - recording->collected_ns >= 2 * LINGER_MS * NS_PER_MS)
        collect(recording, drained_to_ns);
    modules_limit_pages(&recording->tasks.modules, drained_to_ns);
    *need = spool_need(recording->spool, drained_to_ns, sites_memory(&recording->sites));
    if (*need == SPOOL_NEEDS_NOTHING || *need > SPOOL_NEEDS_FILE)
        return nullptr;
    recording_prepare(recording, drained_to_ns, *need);
    return spool_advance(recording->spool, *need, drained_to_ns);
}

struct error *recording_finish(struct recording *recording, uint64_t now_ns)
{
    settle(recording, UINT64_MAX, true);
    return spool_finish(recording->spool, now_ns);
}
