#include "record/import/import.h"

#include "common/clock.h"
#include "common/text/text.h"
#include "record/facts.h"
#include "record/import/import_event.h"
#include "record/import/import_kernel.h"

#include <inttypes.h>

enum {
    RECORDS_BETWEEN_CHECKS = 256,
    CLOCK_DRIFT_SECONDS = 60,
    /* Newer than the oldest headers that we build with. */
    MISC_DROPPED_BY_FILTER = 1 << 15,
    RECORD_CALLCHAIN_DEFERRED = 22,
};

struct importer {
    struct perf_file *file;
    const struct record_options *options;
    struct recording *recording;
    struct warnings *warnings;
    struct import_kernel kernel;
    ARRAY(struct import_event *) events; /* nullptr until the first sample */
    name_array measurements;
    const char *first_measurement;
    char *build_id_folder;
    bool has_program, is_published;
    uint64_t now_ns, throttled_at_ns;
    uint64_t lost_in_rings, lost_by_events;
};

static void importer_deinit(struct importer *importer)
{
    ARRAY_EACH (event, &importer->events)
        import_event_destroy(*event);
    ARRAY_FREE(&importer->events);
    import_kernel_deinit(&importer->kernel);
    name_array_free(&importer->measurements);
    free(importer->build_id_folder);
}

static uint16_t machine_named(const char *architecture)
{
    static const struct {
        const char *start;
        uint16_t machine;
    } machines[] = {{"x86_64", EM_X86_64}, {"aarch64", EM_AARCH64}, {"arm64", EM_AARCH64},
                    {"arm", EM_ARM},       {"i386", EM_386},        {"i586", EM_386},
                    {"i686", EM_386},      {"riscv", EM_RISCV},     {"ppc64", EM_PPC64}};
    for (size_t i = 0; architecture && i < LENGTH_OF(machines); i++)
        if (text_starts_with(architecture, machines[i].start))
            return machines[i].machine;
    /* A file that perf did not finish does not say; its modules must match all the same. */
    return architecture ? EM_NONE : ELF_HOST_MACHINE;
}

static void write_origin(const struct importer *importer)
{
    static const char *const keys[PERF_TEXTS] = {
        [PERF_TEXT_HOST] = FACT_HOST,           [PERF_TEXT_KERNEL] = FACT_KERNEL,
        [PERF_TEXT_VERSION] = "perf_version",   [PERF_TEXT_ARCHITECTURE] = FACT_ARCHITECTURE,
        [PERF_TEXT_CPU_MODEL] = FACT_CPU_MODEL,
    };
    struct spool *spool = importer->recording->spool;
    const struct perf_header *header = &importer->file->header;
    facts_of_options(spool, importer->options);
    spool_fact(spool, FACT_SCOPE, "import");
    for (size_t i = 0; i < PERF_TEXTS; i++)
        if (header->texts[i] && *header->texts[i])
            spool_fact(spool, keys[i], "%s", header->texts[i]);
    if (header->cpu_count)
        spool_fact(spool, FACT_CPU_COUNT, "%u", header->cpu_count);
}

/* The descriptions of a pipe come before its first kernel record. */
static void begin(struct importer *importer, struct spool *spool)
{
    struct recording *recording = importer->recording;
    const struct perf_header *header = &importer->file->header;
    uint16_t machine = machine_named(header->texts[PERF_TEXT_ARCHITECTURE]);
    recording_init(recording, spool, machine, false);
    recording->keeps_idle = true;
    recording->process_names = importer->options->process_names;
    recording->sites.kernel_frame = import_kernel_frame;
    recording->sites.kernel_context = &importer->kernel;

    const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
    importer->build_id_folder = cache  ? text_copy(cache)
                                : home ? text_format("%s/.debug", home)
                                       : nullptr;
    importer->kernel = (struct import_kernel){importer->file, machine, importer->build_id_folder};
    recording->tasks.modules.build_id_folder = importer->build_id_folder;
    recording->tasks.modules.recorded_at = importer->file->written_at;
    ARRAY_EACH (event, &header->events) {
        recording->tasks.tracks_data |= sample_has_data_address(&event->attr);
        if (event->attr.sample_max_stack)
            recording->stacks.chain_limit = event->attr.sample_max_stack;
    }
    write_origin(importer);
}

/* A pipe has no date, but perf's clock counts from the boot, which tells when a file was mapped. */
static struct timespec latest_date_of(uint64_t time_ns)
{
    uint64_t now = clock_ns(CLOCK_REALTIME), uptime = monotonic_ns();
    uint64_t age =
        time_ns ? minus_or_zero(uptime, time_ns + CLOCK_DRIFT_SECONDS * NS_PER_SECOND) : 0;
    return timespec_of_ns(now - age);
}

/* The trace begins at the first exec or sample: earlier records may carry made-up times. */
static void start_clock(struct importer *importer)
{
    struct recording *recording = importer->recording;
    if (recording->start_ns)
        return;
    recording->start_ns = importer->now_ns;
    /* A program that perf launched is no older than the recording; any other, than the boot. */
    uint64_t drift_ns = CLOCK_DRIFT_SECONDS * NS_PER_SECOND;
    uint64_t launch_ns = importer->has_program ? minus_or_zero(importer->now_ns, drift_ns) : 0;
    if (perf_file_is_of_this_boot(importer->file))
        recording->tasks.modules.jit_maps_since_ns =
            clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + launch_ns;
}

static void take_task_event(struct importer *importer, const struct perf_event_header *record,
                            struct task_event *event)
{
    struct tasks *tasks = &importer->recording->tasks;
    uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    if (event->kind == TASK_MAP && mode == PERF_RECORD_MISC_KERNEL) {
        import_kernel_add_mapping(&importer->kernel, event);
        return;
    }
    /*
     * perf makes up a fork for each thread that was already running, and then lists its mappings.
     */
    if (event->kind == TASK_FORK && !importer->now_ns)
        return;
    if (event->kind == TASK_MAP && !event->file.build_id.size)
        event->file.build_id = perf_header_build_id(&importer->file->header, event->name);
    if (event->kind == TASK_MAP && importer->file->is_stream)
        tasks->modules.recorded_at = latest_date_of(event->time_ns);
    if (event->kind == TASK_EXEC && !TAKE_LEAVING(importer->has_program, true) &&
        !importer->first_measurement) {
        start_clock(importer);
        spool_fact(importer->recording->spool, FACT_PROGRAM, "%s", event->name);
    }
    tasks_apply(tasks, event);
}

static struct import_event *meet_event(struct importer *importer, size_t position,
                                       const struct sample *sample)
{
    struct spool *spool = importer->recording->spool;
    const struct perf_event_attr *attr = &importer->file->header.events.items[position].attr;
    struct import_event *event = import_event_create(importer->recording, &importer->file->header,
                                                     position, sample, &importer->measurements);
    AUTO_FREE char *measurements = name_array_join(&importer->measurements, ",");
    spool_fact(spool, FACT_MEASUREMENTS, "%s", measurements);
    if (!importer->first_measurement) {
        importer->first_measurement = event->stream.measurement;
        spool_fact(spool, FACT_KERNEL_SAMPLED, "%s", attr->exclude_kernel ? "no" : "yes");
        if (attr->freq)
            spool_fact(spool, FACT_FREQUENCY, "%" PRIu64, (uint64_t)attr->sample_freq);
        if (attr->sample_type & PERF_SAMPLE_STACK_USER)
            spool_fact(spool, FACT_SNAPSHOT_BYTES, "%u", attr->sample_stack_user);
        if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
            spool_note(spool, "stacks",
                       "perf recorded no callers; that takes `perf record --call-graph dwarf`.");
    }
    return event;
}

static void take_sample(struct importer *importer, size_t position, struct sample *sample)
{
    struct tasks *tasks = &importer->recording->tasks;
    start_clock(importer);
    ARRAY_EXTEND(&importer->events, position + 1);
    if (!importer->events.items[position])
        importer->events.items[position] = meet_event(importer, position, sample);
    if (!sample->pid && !tasks_process(tasks, 0))
        thread_set_name(tasks_add_running(tasks, 0, 0, 0), "swapper");
    /* A guest's addresses mean nothing among the host's mappings. */
    if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER)
        sample->ip = 0;
    import_event_add_sample(importer->events.items[position], sample);
}

/* From Linux 6.0 perf ends with each event's own count of what the rings have already announced. */
static void take_loss(struct importer *importer, const struct perf_event_attr *attr,
                      const struct perf_event_header *record)
{
    bool repeats = record->type == PERF_RECORD_LOST_SAMPLES && attr->read_format & FORMAT_LOST;
    if (!(record->misc & MISC_DROPPED_BY_FILTER))
        *(repeats ? &importer->lost_by_events : &importer->lost_in_rings) += decode_lost(record);
    importer->recording->counts.lost_samples =
        MAX(importer->lost_in_rings, importer->lost_by_events);
}

static void take_record(struct importer *importer, const struct perf_record *held)
{
    const struct perf_event_header *record = held->record;
    const struct perf_event_attr *attr = &importer->file->header.events.items[held->event].attr;
    struct sample sample;
    struct task_event event;
    importer->now_ns = MAX(importer->now_ns, held->time_ns);
    if (record->type == PERF_RECORD_SAMPLE && decode_sample(attr, record, &sample)) {
        importer->now_ns = MAX(importer->now_ns, sample.time_ns);
        take_sample(importer, held->event, &sample);
    } else if (decode_task_event(attr, record, &event)) {
        take_task_event(importer, record, &event);
    } else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
        recording_add_throttling(importer->recording, &importer->throttled_at_ns, record->type,
                                 importer->now_ns);
    } else if (record->type == RECORD_CALLCHAIN_DEFERRED) {
        warnings_add(
            importer->warnings,
            "its deferred call chains are not read; record with `perf record --call-graph dwarf`");
    } else {
        take_loss(importer, attr, record);
    }
}

static struct error *advance(struct importer *importer, bool *must_stop)
{
    struct recording *recording = importer->recording;
    if (!recording->counts.samples)
        return nullptr;
    if (!TAKE_LEAVING(importer->is_published, true))
        TRY(spool_publish(recording->spool, recording->start_ns));
    enum spool_need need;
    TRY(recording_advance(recording, importer->now_ns, &need));
    *must_stop = need > SPOOL_NEEDS_FILE;
    if (*must_stop)
        warnings_add(importer->warnings, "only a part was imported, since %s",
                     need == SPOOL_AT_MAX_SIZE ? "the trace reached --max-size"
                                               : "the disk is nearly full; free some space");
    return nullptr;
}

static struct error *explain_emptiness(const struct perf_file *file)
{
    if (file->damage)
        return error_new(file->damage->kind, "%s, and no sample is whole; record it again",
                         file->damage->message);
    if (file->has_hardware_trace)
        return error_new(ERROR_UNSUPPORTED,
                         "it holds a hardware trace, such as Intel PT or Arm SPE; turn that into "
                         "samples with `perf inject --itrace` first");
    return error_new(ERROR_MISSING, "it holds no samples; %s",
                     file->has_counts ? "read counts with `perf stat report`"
                                      : "record for longer, or at a higher rate");
}

static void write_ending(struct importer *importer)
{
    const struct perf_file *file = importer->file;
    struct spool *spool = importer->recording->spool;
    uint64_t start_ns = importer->recording->start_ns, elapsed_ns = importer->now_ns - start_ns;
    spool_total(spool, TOTAL_REAL_NS, elapsed_ns);
    if (file->header.wall_clock_ns)
        spool_fact(spool, FACT_START, "%" PRIu64,
                   file->header.wall_clock_ns + start_ns - file->header.clock_ns);
    else if (!file->is_stream && timespec_ns(file->written_at) > elapsed_ns)
        spool_fact(spool, FACT_START, "%" PRIu64, timespec_ns(file->written_at) - elapsed_ns);

    if (file->damage) {
        warnings_add(importer->warnings, "%s; the part that is whole was imported",
                     file->damage->message);
        spool_note(spool, "damage", "The perf recording was incomplete: %s.",
                   file->damage->message);
    }
    if (file->bad_records) {
        warnings_add(importer->warnings, "%" PRIu64 " damaged records were left out",
                     file->bad_records);
        spool_note(spool, "bad_records",
                   "%" PRIu64 " damaged records of the perf recording were left out.",
                   file->bad_records);
    }
    if (file->has_hardware_trace)
        warnings_add(
            importer->warnings,
            "its hardware trace was left out; `perf inject --itrace` turns that into samples");
}

struct error *import_file(struct perf_file *file, const struct record_options *options,
                          struct spool *spool, struct recording *recording,
                          struct warnings *warnings, struct import_summary *summary)
{
    AUTO(importer_deinit) struct importer importer = {file, options, recording, warnings};
    const struct perf_record *held = perf_file_next(file);
    begin(&importer, spool);
    TRY(spool_check(spool));
    bool must_stop = false;
    for (uint64_t count = 1; held && !must_stop; held = perf_file_next(file), count++) {
        take_record(&importer, held);
        if (count % RECORDS_BETWEEN_CHECKS == 0)
            TRY(advance(&importer, &must_stop));
    }
    if (!recording->counts.samples)
        return explain_emptiness(file);
    TRY(advance(&importer, &must_stop));
    write_ending(&importer);
    *summary =
        (struct import_summary){importer.now_ns - recording->start_ns, importer.first_measurement};
    return recording_finish(recording, importer.now_ns);
}

struct error *import_run(const struct record_options *options, struct spool *spool,
                         struct recording *recording, struct warnings *warnings,
                         struct import_summary *summary)
{
    const char *name =
        text_equal(options->import_path, "-") ? "standard input" : options->import_path;
    AUTO(perf_file_deinit) struct perf_file file;
    AUTO(warnings_deinit) struct warnings own = {};
    struct error *error = perf_file_open(&file, options->import_path);
    if (!error)
        error = import_file(&file, options, spool, recording, &own, summary);
    ARRAY_EACH (message, &own.messages.strings)
        warnings_add(warnings, "%s: %s", name, message->text);
    return error_context(error, "cannot import %s", name);
}
