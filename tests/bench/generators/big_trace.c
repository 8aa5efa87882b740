/*
 * big_trace FILE SAMPLES STACKS THREADS [MODEL] writes a seeded trace for benchmarks. Its stacks
 * are walks through a call graph of 20,000 functions with loops, and every thread samples all of
 * them. The samples are fprof's, or the trace MODEL's rows over again with new times, threads and
 * stacks.
 */
#include "common/text/text.h"
#include "format/reader.h"
#include "format/writer.h"

#include <elf.h>

enum {
    FUNCTIONS = 20000,
    MODULES = 20,
    CALL_SITES = 8,
    FUNCTION_BYTES = 1024,
    DEEPEST = 40,
    CHUNK_SAMPLES = 50000,
};

[[noreturn]] void out_of_memory()
{
    abort();
}

struct model_row {
    uint32_t stream;
    struct trace_schema schema;
    uint64_t values[TRACE_MAX_COLUMNS];
};

struct generator {
    struct trace_tables tables;
    struct trace_writer *writer;
    uint64_t sample_count, stack_count, thread_count;
    uint64_t draws;
    uint32_t symbols[FUNCTIONS];
    uint32_t first_thread;
    u32_array stacks;
    ARRAY(struct model_row) model;
};

static uint64_t draw(struct generator *generator, uint64_t limit)
{
    return hash_u64(hash_u64(++generator->draws)) % limit;
}

/* Low numbers come far more often, as hot code does. */
static uint64_t draw_skewed(struct generator *generator, uint64_t limit)
{
    return draw(generator, draw(generator, limit) + 1);
}

static void add_functions(struct generator *generator)
{
    struct trace_tables *tables = &generator->tables;
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        AUTO_FREE char *path = text_format("/nowhere/libpart%u.so", i % MODULES);
        AUTO_FREE char *name = text_format("_ZN6engine10stage%05u3runERKNS_7RequestEi", i);
        struct trace_module module = {.path = trace_add_string(tables, path), .machine = EM_X86_64};
        struct trace_symbol symbol = {(i + 1) * FUNCTION_BYTES, FUNCTION_BYTES,
                                      trace_add_module(tables, module)};
        symbol.name = trace_add_string(tables, name);
        generator->symbols[i] = trace_add_symbol(tables, symbol);
    }
}

static uint32_t add_frame(struct generator *generator, uint32_t stack, uint64_t function,
                          uint64_t offset)
{
    uint32_t frame = trace_add_frame(&generator->tables, generator->symbols[function],
                                     (function + 1) * FUNCTION_BYTES + offset);
    return trace_add_stack(&generator->tables, stack, frame);
}

/* The outer calls vary little and the inner ones much, so stacks share their roots. */
static uint32_t add_stack(struct generator *generator)
{
    uint64_t function = 0, depth = 8 + draw(generator, DEEPEST - 8);
    uint32_t stack = 0;
    for (uint64_t level = 0; level < depth; level++) {
        bool varies = level + 3 >= depth || !draw(generator, 16);
        uint64_t site = varies ? draw_skewed(generator, CALL_SITES) : 0;
        stack = add_frame(generator, stack, function, site * 8);
        uint64_t edge = hash_u64(hash_u64(function * CALL_SITES + site));
        function = edge % ((edge >> 32) % FUNCTIONS + 1);
    }
    return add_frame(generator, stack, function, 512 + draw(generator, 8) * 4);
}

static struct error *write_bytes(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size ? nullptr : error_os(errno, "cannot write");
}

static void add_threads(struct generator *generator)
{
    struct trace_tables *tables = &generator->tables;
    struct trace_process server = {.serial = 1000, .run = 1, .pid = 1000};
    server.name = trace_add_string(tables, "server");
    uint32_t process = trace_add_process(tables, server);
    generator->first_thread = tables->threads.count;
    for (uint64_t i = 0; i < generator->thread_count; i++) {
        AUTO_FREE char *name = text_format("worker-%u", (unsigned)i);
        trace_add_thread(tables, (struct trace_thread){1000 + i, 0, process, 1000 + i,
                                                       trace_add_string(tables, name)});
    }
}

static struct error *model_fprof(struct generator *generator)
{
    struct trace_tables *tables = &generator->tables;
    struct trace_stream stream = {NS_PER_MS, trace_add_run(tables, (struct trace_run){1})};
    stream.name = stream.measurement = trace_add_string(tables, "fprof");
    stream.columns = trace_add_string(tables, TRACE_SAMPLE_COLUMNS);
    stream.event = trace_add_string(tables, "cpu-clock");
    stream.unit = trace_add_string(tables, TRACE_UNIT_NANOSECONDS);
    ARRAY_PUSH(&generator->model,
               {trace_add_stream(tables, stream), .values[TRACE_SAMPLE_WEIGHT] = NS_PER_MS});
    return trace_schema_parse(TRACE_SAMPLE_COLUMNS, &ARRAY_LAST(&generator->model).schema);
}

/* Samples become the model; other rows, such as facts and counts, are copied. */
static struct error *take_model_batch(void *context, const struct trace_batch *batch)
{
    struct generator *generator = context;
    if (!generator->tables.streams.items[batch->stream].measurement) {
        trace_writer_add_batch(generator->writer, batch);
        return nullptr;
    }
    for (size_t row = 0; row < batch->rows; row++) {
        ARRAY_PUSH(&generator->model, {batch->stream, batch->schema});
        trace_batch_row(batch, row, ARRAY_LAST(&generator->model).values);
    }
    return nullptr;
}

static struct error *read_model(struct generator *generator, const char *path)
{
    AUTO(warnings_deinit) struct warnings warnings = {};
    TRY(trace_read(path, &generator->tables,
                   &(struct trace_visitor){take_model_batch, .context = generator}, &warnings,
                   &(struct trace_health){}));
    return generator->model.count ? nullptr : error_new(ERROR_MISSING, "%s has no samples", path);
}

static uint32_t next_stack(struct generator *generator, uint64_t sample)
{
    u32_array *stacks = &generator->stacks;
    if (stacks->count * generator->sample_count > sample * generator->stack_count)
        return stacks->items[draw_skewed(generator, stacks->count)];
    size_t known = generator->tables.stacks.count;
    uint32_t stack = 0;
    while (stack < known)
        stack = add_stack(generator);
    ARRAY_PUSH(stacks, stack);
    return stack;
}

static void add_sample(struct generator *generator, uint64_t sample)
{
    struct model_row *row = &generator->model.items[sample % generator->model.count];
    for (size_t i = 0; i < row->schema.count; i++)
        if (row->schema.columns[i].type == TRACE_THREADS &&
            (row->values[i] || i == TRACE_SAMPLE_THREAD))
            row->values[i] = generator->first_thread + draw(generator, generator->thread_count);
    row->values[TRACE_SAMPLE_TIME] = sample * 16 * NS_PER_US;
    row->values[TRACE_SAMPLE_CPU] = draw(generator, 64);
    row->values[TRACE_SAMPLE_STACK] = next_stack(generator, sample);
    trace_writer_add(generator->writer, row->stream, row->values);
}

static struct error *write_trace(struct generator *generator, const char *model)
{
    TRY(model ? read_model(generator, model) : model_fprof(generator));
    add_functions(generator);
    add_threads(generator);
    for (uint64_t sample = 0; sample < generator->sample_count; sample++) {
        add_sample(generator, sample);
        if (sample % CHUNK_SAMPLES == CHUNK_SAMPLES - 1)
            TRY(trace_writer_flush(generator->writer));
    }
    return trace_writer_finish(generator->writer);
}

int main(int argc, char **argv)
{
    static struct generator generator;
    FILE *file = argc == 5 || argc == 6 ? fopen(argv[1], "w") : nullptr;
    if (!file) {
        print_message("give a FILE that can be written, SAMPLES, STACKS, THREADS, and any MODEL");
        return 2;
    }
    generator.sample_count = strtoull(argv[2], nullptr, 10);
    generator.stack_count = strtoull(argv[3], nullptr, 10);
    generator.thread_count = strtoull(argv[4], nullptr, 10);
    trace_tables_init(&generator.tables);
    generator.writer = trace_writer_create(
        &generator.tables, (struct trace_sink){write_bytes, file}, TRACE_EFFORT_RECORDING);
    struct error *error = write_trace(&generator, argv[5]);
    if (error)
        print_message("%s", error->message);
    return fclose(file) || error ? 2 : 0;
}
