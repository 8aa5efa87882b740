#include "analyze/archive/trace_copy.h"

#include "common/text/text.h"
#include "format/reader.h"

static struct error *write_bytes(void *context, const void *bytes, size_t size)
{
    const struct output *output = context;
    return fwrite(bytes, 1, size, output->file) == size
               ? NULL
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
    return NULL;
}

void trace_copy_deinit(struct trace_copy *copy)
{
    trace_writer_destroy(copy->writer);
    output_deinit(&copy->output);
}

struct reading {
    struct trace_copy *copy;
    uint32_t last_run;
};

static struct error *copy_batch(void *context, const struct trace_batch *batch)
{
    struct reading *reading = context;
    uint32_t run = reading->copy->tables->streams.items[batch->stream].run;
    reading->last_run = run ? run : reading->last_run;
    trace_writer_add_batch(reading->copy->writer, batch);
    return NULL;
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

struct error *trace_copy_add(struct trace_copy *copy, const char *path)
{
    struct reading reading = {copy};
    struct trace_health health;
    TRY(trace_read(path, copy->tables,
                   &(struct trace_visitor){copy_batch, copy_part, NULL, &reading}, copy->warnings,
                   &health));
    if (!health.cut_short && !health.damaged)
        return NULL;
    if (would_replace(copy, path))
        return error_new(ERROR_USAGE,
                         "%s is not whole, or is still being recorded, and replacing it would lose "
                         "the rest; name another file with -o",
                         path);
    AUTO_FREE char *note =
        text_format("This trace was copied from %s, which was %s: samples are missing.",
                    basename(path), health.damaged ? "damaged" : "cut short");
    uint64_t row[] = {trace_add_string(copy->tables, FACT_NOTE_PREFIX "copied_in_part"),
                      trace_add_string(copy->tables, note)};
    trace_writer_add(copy->writer, trace_add_records(copy->tables, reading.last_run, TRACE_FACTS),
                     row);
    return NULL;
}

/* The old file may be the only copy, so the new one reaches the disk before it takes its name. */
struct error *trace_copy_commit(struct trace_copy *copy)
{
    struct output *output = &copy->output;
    TRY(trace_writer_finish(copy->writer));
    if (output->path && (fflush(output->file) != 0 || fsync(fileno(output->file)) != 0))
        return error_os(errno, "cannot write %s", output->name);
    return output_commit(output);
}
