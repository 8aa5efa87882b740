/*
 * big_trace FILE SAMPLES STACKS THREADS writes a seeded trace for benchmarks. Its stacks are walks
 * through a call graph of 20,000 functions with loops, and every thread samples all of them.
 */
#include "common/text/text.h"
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

_Noreturn void out_of_memory(void)
{
    abort();
}

struct generator {
    struct trace_tables tables;
    uint64_t draws;
    uint32_t symbols[FUNCTIONS];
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
    return fwrite(bytes, 1, size, file) == size ? NULL : error_os(errno, "cannot write");
}

static uint32_t add_stream(struct trace_tables *tables, uint64_t threads)
{
    uint32_t run = trace_add_run(tables, (struct trace_run){1});
    struct trace_process server = {.serial = 1, .run = run, .pid = 1000};
    server.name = trace_add_string(tables, "server");
    uint32_t process = trace_add_process(tables, server);
    for (uint64_t i = 0; i < threads; i++) {
        AUTO_FREE char *name = text_format("worker-%u", (unsigned)i);
        trace_add_thread(tables, (struct trace_thread){i + 1, 0, process, 1000 + i,
                                                       trace_add_string(tables, name)});
    }
    struct trace_stream stream = {NS_PER_MS, run};
    stream.name = stream.measurement = trace_add_string(tables, "fprof");
    stream.columns = trace_add_string(tables, TRACE_SAMPLE_COLUMNS);
    stream.event = trace_add_string(tables, "cpu-clock");
    stream.unit = trace_add_string(tables, TRACE_UNIT_NANOSECONDS);
    return trace_add_stream(tables, stream);
}

static struct error *write_trace(struct generator *generator, FILE *file, uint64_t samples,
                                 uint64_t stack_count, uint64_t threads)
{
    struct trace_tables *tables = &generator->tables;
    struct trace_writer *writer =
        trace_writer_create(tables, (struct trace_sink){write_bytes, file}, TRACE_EFFORT_RECORDING);
    uint32_t stream = add_stream(tables, threads);
    AUTO_ARRAY u32_array stacks = {0};
    struct error *error = NULL;
    for (uint64_t i = 0; i < samples && !error; i++) {
        bool is_new = stacks.count * samples <= i * stack_count;
        while (is_new) {
            size_t known = tables->stacks.count;
            uint32_t stack = add_stack(generator);
            if (stack >= known) {
                ARRAY_PUSH(&stacks, stack);
                break;
            }
        }
        uint32_t stack =
            is_new ? ARRAY_LAST(&stacks) : stacks.items[draw_skewed(generator, stacks.count)];
        trace_writer_add(writer, stream,
                         (uint64_t[]){i * 16 * NS_PER_US, 1 + draw(generator, threads),
                                      draw(generator, 64), stack, NS_PER_MS});
        if (i % CHUNK_SAMPLES == CHUNK_SAMPLES - 1)
            error = trace_writer_flush(writer);
    }
    error = error_first(error, trace_writer_finish(writer));
    trace_writer_destroy(writer);
    return error;
}

int main(int argc, char **argv)
{
    static struct generator generator;
    FILE *file = argc == 5 ? fopen(argv[1], "w") : NULL;
    if (!file) {
        print_message("give a FILE that can be written, then SAMPLES, STACKS and THREADS");
        return 2;
    }
    trace_tables_init(&generator.tables);
    add_functions(&generator);
    struct error *error = write_trace(&generator, file, strtoull(argv[2], NULL, 10),
                                      strtoull(argv[3], NULL, 10), strtoull(argv[4], NULL, 10));
    if (error)
        print_message("%s", error->message);
    return fclose(file) || error ? 2 : 0;
}
