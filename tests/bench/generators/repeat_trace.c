/* repeat_trace TRACE PREFIX COUNT writes PREFIX0.clt and so on: the trace as COUNT other runs. */
#include "common/text/text.h"
#include "format/reader.h"
#include "format/writer.h"

[[noreturn]] void out_of_memory()
{
    abort();
}

struct copying {
    struct trace_tables tables;
    struct trace_writer *writer;
    uint64_t id;
};

static struct error *write_bytes(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size ? nullptr : error_os(errno, "cannot write");
}

static struct error *copy_batch(void *context, const struct trace_batch *batch)
{
    struct copying *copying = context;
    copying->tables.runs.items[1].id = copying->id;
    trace_writer_add_batch(copying->writer, batch);
    return nullptr;
}

static struct error *copy(const char *from, const char *to)
{
    FILE *file = fopen(to, "w");
    if (!file)
        return error_os(errno, "cannot create %s", to);
    AUTO(warnings_deinit) struct warnings warnings = {};
    struct copying copying = {.id = hash_bytes(to, strlen(to))};
    trace_tables_init(&copying.tables);
    copying.writer = trace_writer_create(&copying.tables, (struct trace_sink){write_bytes, file},
                                         TRACE_EFFORT_RECORDING);
    struct error *error =
        trace_read(from, &copying.tables, &(struct trace_visitor){copy_batch, .context = &copying},
                   &warnings, &(struct trace_health){});
    error = error_first(error, trace_writer_finish(copying.writer));
    trace_writer_destroy(copying.writer);
    trace_tables_deinit(&copying.tables);
    return error_first(error, fclose(file) ? error_os(errno, "cannot write %s", to) : nullptr);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        print_message("give a TRACE, a PREFIX and a COUNT");
        return 2;
    }
    for (long i = 0; i < strtol(argv[3], nullptr, 10); i++) {
        AUTO_FREE char *path = text_format("%s%ld.clt", argv[2], i);
        struct error *error = copy(argv[1], path);
        if (error) {
            print_message("%s", error->message);
            error_free(error);
            return 2;
        }
    }
    return 0;
}
