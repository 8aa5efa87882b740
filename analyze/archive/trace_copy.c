#include "analyze/archive/trace_copy.h"

#include "common/text/text.h"
#include "format/reader.h"

static struct error *write_bytes(void *context, const void *bytes, size_t size)
{
    const struct output *output = context;
    return fwrite(bytes, 1, size, output->file) == size
               ? nullptr
               : error_os(errno, "cannot write %s", output->name);
}

struct error *trace_copy_open(struct trace_copy *copy, const char *path,
                              struct trace_tables *tables, struct warnings *warnings)
{
    *copy = (struct trace_copy){tables, warnings};
    TRY(output_open(&copy->output, path, S_IRUSR | S_IWUSR));
    if (isatty(fileno(copy->output.file)))
        return error_new(ERROR_USAGE, "a trace is not for a terminal; name a file with -o");
    copy->writer = trace_writer_create(tables, (struct trace_sink){write_bytes, &copy->output},
                                       TRACE_EFFORT_ARCHIVE);
    return nullptr;
}

void trace_copy_deinit(struct trace_copy *copy)
{
    trace_writer_destroy(copy->writer);
    output_deinit(&copy->output);
    repeats_deinit(&copy->repeats);
}

struct reading {
    struct trace_copy *copy;
    const char *path;
    uint32_t last_run;
};

static struct error *copy_batch(void *context, const struct trace_batch *batch)
{
    struct reading *reading = context;
    struct trace_copy *copy = reading->copy;
    const struct trace_stream *stream = &copy->tables->streams.items[batch->stream];
    reading->last_run = stream->run ? stream->run : reading->last_run;
    if (!copy->repeating &&
        repeats_earlier_input(&copy->repeats, copy->inputs, copy->tables, batch))
        copy->repeating = reading->path;
    trace_writer_add_batch(copy->writer, batch);
    return nullptr;
}

static void copy_part(void *context, const char *name, const void *bytes, size_t size)
{
    trace_writer_add_part(((struct reading *)context)->copy->writer, name, bytes, size);
}

static bool would_replace(const struct trace_copy *copy, const char *path)
{
    struct stat input, output;
    return copy->output.path && stat(path, &input) == 0 && stat(copy->output.path, &output) == 0 &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

static void note_missing_part(const struct reading *reading, bool is_damaged)
{
    struct trace_tables *tables = reading->copy->tables;
    AUTO_FREE char *note =
        text_format("This trace was copied from %s, which was %s: samples are missing.",
                    basename(reading->path), is_damaged ? "damaged" : "cut short");
    uint64_t row[] = {trace_add_string(tables, FACT_COPIED_IN_PART),
                      trace_add_string(tables, note)};
    trace_writer_add(reading->copy->writer,
                     trace_add_records(tables, reading->last_run, TRACE_FACTS), row);
}

struct error *trace_copy_add(struct trace_copy *copy, const char *path)
{
    struct reading reading = {copy, path};
    struct trace_health health;
    copy->inputs++;
    TRY(trace_read(path, copy->tables,
                   &(struct trace_visitor){copy_batch, copy_part, nullptr, &reading},
                   copy->warnings, &health));
    bool is_replaced = would_replace(copy, path);
    copy->replaces_input |= is_replaced;
    if (!health.cut_short && !health.damaged)
        return nullptr;
    if (is_replaced)
        return error_new(ERROR_USAGE,
                         "%s is not whole, or is still being recorded, and replacing it would lose "
                         "the rest; name another file with -o",
                         path);
    note_missing_part(&reading, health.damaged);
    return nullptr;
}

/* As when `calrep merge -o all.clt *.clt` is run a second time. */
static struct error *check_repeats(const struct trace_copy *copy)
{
    if (!copy->repeating)
        return nullptr;
    if (copy->replaces_input)
        return error_new(
            ERROR_USAGE,
            "%s repeats samples or counts of an earlier trace, and %s would count them twice "
            "for good; leave one of the two out",
            copy->repeating, copy->output.name);
    warnings_add(copy->warnings, REPEATED_SAMPLES_WARNING, copy->repeating);
    return nullptr;
}

/* The old file may be the only copy, so the new one reaches the disk before it takes its name. */
struct error *trace_copy_commit(struct trace_copy *copy)
{
    struct output *output = &copy->output;
    TRY(check_repeats(copy));
    TRY(trace_writer_finish(copy->writer));
    if (output->path && (fflush(output->file) != 0 || fsync(fileno(output->file)) != 0))
        return error_os(errno, "cannot write %s", output->name);
    return output_commit(output);
}
