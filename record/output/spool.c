#include "record/output/spool.h"

#include "common/clock.h"
#include "common/text/text.h"

enum {
    FLUSH_MS = 750,
    SEGMENT_MEMORY_BYTES = 20 * MIB,
    FLIGHT_SEGMENTS = 4,
    ENDING_BYTES = 4 * KIB, /* for the totals and the end mark */
};

static struct error *take_chunk(void *context, const void *bytes, size_t size)
{
    struct spool *spool = context;
    if (!spool->options.flight_ns)
        return destination_write(&spool->destination, bytes, size);
    flight_append(&spool->flight, bytes, size);
    return nullptr;
}

static void write_fact(struct spool *spool, const struct fact *fact)
{
    uint64_t row[2];
    row[0] = trace_add_string(&spool->tables, fact->key);
    row[1] = trace_add_string(&spool->tables, fact->value);
    spool_record(spool, TRACE_FACTS, row);
}

static void begin_segment(struct spool *spool, uint64_t now_ns)
{
    trace_writer_destroy(spool->writer);
    trace_tables_deinit(&spool->tables);
    trace_tables_init(&spool->tables);
    spool->generation++;
    spool->run = trace_add_run(&spool->tables, (struct trace_run){spool->run_id});
    spool->writer = trace_writer_create(&spool->tables, (struct trace_sink){take_chunk, spool},
                                        spool->options.effort);
    spool->segment_start_ns = now_ns;
    spool->rows = spool->flushed_estimate = spool->last_estimate = 0;
    if (spool->options.flight_ns) {
        flight_forget(&spool->flight, now_ns, spool->options.flight_ns);
        flight_begin_segment(&spool->flight, now_ns);
    }
    ARRAY_EACH (fact, &spool->facts)
        write_fact(spool, fact);
    AUTO_FREE char *number = text_format("%u", spool->generation);
    write_fact(spool, &(struct fact){(char[]){FACT_SEGMENT}, number});
}

struct error *spool_init(struct spool *spool, const struct spool_options *options)
{
    uint64_t seeds[] = {clock_ns(CLOCK_REALTIME), monotonic_ns(), getpid(), (uintptr_t)spool};
    *spool = (struct spool){.options = *options, .run_id = hash_bytes(seeds, sizeof seeds)};
    begin_segment(spool, 0);
    return destination_init(&spool->destination, options->path,
                            options->rotate_ns || options->rotate_bytes);
}

void spool_deinit(struct spool *spool)
{
    trace_writer_destroy(spool->writer);
    trace_tables_deinit(&spool->tables);
    destination_deinit(&spool->destination);
    flight_deinit(&spool->flight);
    ARRAY_EACH (fact, &spool->facts) {
        free(fact->key);
        free(fact->value);
    }
    free(spool->facts.items);
    *spool = (struct spool){};
}

/* What the segment will take in the file, from above. */
static uint64_t estimate_bytes(const struct spool *spool)
{
    const struct trace_tables *tables = &spool->tables;
    return tables->strings.total_size + 8 * (tables->symbols.count + spool->rows) +
           4 * tables->frames.count + 2 * tables->stacks.count +
           16 * (tables->processes.count + tables->threads.count);
}

static struct error *flush(struct spool *spool, uint64_t now_ns)
{
    spool->flushed_ns = now_ns;
    spool->flushed_estimate = estimate_bytes(spool);
    TRY(trace_writer_flush(spool->writer));
    spool->disk_room = destination_room(&spool->destination, spool->options.min_free_bytes);
    return nullptr;
}

struct error *spool_check(struct spool *spool)
{
    TRY(flush(spool, 0));
    if (spool->disk_room < 2 * ENDING_BYTES)
        return error_new(
            ERROR_LIMIT,
            "cannot write to %s: its disk is full or nearly so; free some space, write "
            "elsewhere with -o, or lower --min-free",
            spool->destination.current_path);
    return nullptr;
}

struct error *spool_publish(struct spool *spool, uint64_t now_ns)
{
    spool->segment_start_ns = spool->file_start_ns = spool->flushed_ns = now_ns;
    return spool->options.flight_ns ? nullptr : destination_publish(&spool->destination);
}

static enum spool_need need_by_size(struct spool *spool)
{
    const struct spool_options *options = &spool->options;
    uint64_t estimate = estimate_bytes(spool), waiting = estimate - spool->flushed_estimate;
    spool->largest_step = MAX(spool->largest_step / 2, estimate - spool->last_estimate);
    spool->last_estimate = estimate;

    uint64_t size_room = UINT64_MAX, file_bytes = spool->destination.file_bytes;
    if (options->max_bytes)
        size_room = minus_or_zero(options->max_bytes, spool->destination.total_bytes);
    uint64_t room = MIN(size_room, spool->disk_room), margin = ENDING_BYTES + spool->largest_step;
    if (options->rotate_bytes && file_bytes + margin >= options->rotate_bytes &&
        file_bytes > ENDING_BYTES)
        return SPOOL_NEEDS_FILE;
    if (room < margin)
        return size_room < spool->disk_room ? SPOOL_AT_MAX_SIZE : SPOOL_AT_DISK_RESERVE;
    if (options->rotate_bytes)
        room = MIN(room, minus_or_zero(options->rotate_bytes, file_bytes));
    /* Only a flush shows the true size, so flushes come closer together as a limit nears. */
    return waiting && waiting + margin >= room ? SPOOL_NEEDS_FLUSH : SPOOL_NEEDS_NOTHING;
}

uint64_t spool_next_due(const struct spool *spool)
{
    const struct spool_options *options = &spool->options;
    if (options->flight_ns)
        return spool->segment_start_ns + options->flight_ns / FLIGHT_SEGMENTS;
    return options->rotate_ns && !spool->is_paused ? spool->file_start_ns + options->rotate_ns
                                                   : UINT64_MAX;
}

enum spool_need spool_need(struct spool *spool, uint64_t now_ns, size_t cache_bytes)
{
    const struct spool_options *options = &spool->options;
    enum spool_need need = options->flight_ns ? SPOOL_NEEDS_NOTHING : need_by_size(spool);
    if (need >= SPOOL_NEEDS_FILE)
        return need;
    if (now_ns >= spool_next_due(spool))
        return options->flight_ns ? SPOOL_NEEDS_SEGMENT : SPOOL_NEEDS_FILE;
    if (trace_tables_memory(&spool->tables) + cache_bytes > SEGMENT_MEMORY_BYTES)
        return SPOOL_NEEDS_SEGMENT;
    return now_ns - spool->flushed_ns >= FLUSH_MS * NS_PER_MS ? SPOOL_NEEDS_FLUSH : need;
}

struct error *spool_advance(struct spool *spool, enum spool_need need, uint64_t now_ns)
{
    if (need == SPOOL_NEEDS_SEGMENT || need == SPOOL_NEEDS_FILE) {
        TRY(trace_writer_finish(spool->writer));
        if (need == SPOOL_NEEDS_FILE) {
            TRY(destination_advance(&spool->destination));
            spool->file_start_ns = now_ns;
        }
        begin_segment(spool, now_ns);
    }
    TRY(flush(spool, now_ns));
    if (need != SPOOL_NEEDS_FILE)
        return nullptr;
    TRY(destination_publish(&spool->destination));
    if (spool->options.keep_files) /* and the one that has just begun */
        destination_prune(&spool->destination, spool->options.keep_files + 1);
    return nullptr;
}

static struct error *save_flight(struct spool *spool, struct destination *destination,
                                 uint64_t now_ns)
{
    flight_forget(&spool->flight, now_ns, spool->options.flight_ns);
    struct error *error = flight_save(&spool->flight, destination);
    if (destination->is_stream) /* it is one trace, which must not get a segment twice */
        flight_deinit(&spool->flight);
    return error;
}

struct error *spool_dump(struct spool *spool, uint64_t now_ns, char **path)
{
    TRY(trace_writer_finish(spool->writer));
    AUTO(destination_deinit) struct destination file = {};
    struct destination *destination = spool->destination.is_stream ? &spool->destination : &file;
    struct error *error =
        destination == &file ? destination_init(&file, spool->options.path, true) : nullptr;
    if (!error)
        error = save_flight(spool, destination, now_ns);
    if (!error && destination == &file)
        error = destination_close(&file);
    *path = error ? nullptr : text_copy(destination->current_path);
    begin_segment(spool, now_ns);
    return error;
}

struct error *spool_finish(struct spool *spool, uint64_t now_ns)
{
    TRY(trace_writer_finish(spool->writer));
    if (spool->options.flight_ns)
        TRY(save_flight(spool, &spool->destination, now_ns));
    if (spool->options.keep_files)
        destination_prune(&spool->destination, spool->options.keep_files);
    return destination_close(&spool->destination);
}

static void set_fact(struct spool *spool, const char *key, char *value)
{
    ARRAY_EACH (fact, &spool->facts) {
        if (!text_equal(fact->key, key))
            continue;
        AUTO_FREE char *before = fact->value;
        fact->value = value;
        if (!text_equal(before, value))
            write_fact(spool, fact);
        return;
    }
    ARRAY_PUSH(&spool->facts, {text_copy(key), value});
    write_fact(spool, &ARRAY_LAST(&spool->facts));
}

void spool_fact(struct spool *spool, const char *key, const char *format, ...)
{
    set_fact(spool, key, TEXT_OF_ARGUMENTS(format));
}

void spool_note(struct spool *spool, const char *topic, const char *format, ...)
{
    AUTO_FREE char *key = text_format(FACT_NOTE_PREFIX "%s", topic);
    set_fact(spool, key, TEXT_OF_ARGUMENTS(format));
}

void spool_total(struct spool *spool, const char *name, uint64_t amount)
{
    spool_record(spool, TRACE_TOTALS, (uint64_t[]){trace_add_string(&spool->tables, name), amount});
}

void spool_record(struct spool *spool, struct trace_stream_type type, const uint64_t *values)
{
    spool_row(spool, trace_add_records(&spool->tables, spool->run, type), values);
}
