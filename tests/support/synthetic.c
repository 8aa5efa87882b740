#include "tests/support/synthetic.h"

#include "common/text/text.h"

#include <elf.h>

static struct error *collect(void *context, const void *bytes, size_t size)
{
    ARRAY_APPEND((byte_array *)context, bytes, size);
    return nullptr;
}

struct synthetic *synthetic_create(uint64_t run_id)
{
    struct synthetic *trace = keep(NEW(struct synthetic));
    struct trace_tables *tables = &trace->tables;
    trace_tables_init(tables);
    trace->writer = trace_writer_create(tables, (struct trace_sink){collect, &trace->bytes},
                                        TRACE_EFFORT_RECORDING);
    trace->run = trace_add_run(tables, (struct trace_run){run_id});
    trace->stream =
        trace_add_stream(tables, (struct trace_stream){
                                     .period = NS_PER_MS,
                                     .run = trace->run,
                                     .name = trace_add_string(tables, "fprof"),
                                     .columns = trace_add_string(tables, TRACE_SAMPLE_COLUMNS),
                                     .measurement = trace_add_string(tables, "fprof"),
                                     .event = trace_add_string(tables, "cpu-clock"),
                                     .unit = trace_add_string(tables, TRACE_UNIT_NANOSECONDS),
                                 });
    synthetic_fact(trace, FACT_MEASUREMENTS, "fprof");
    synthetic_fact(trace, FACT_SCOPE, "launch");
    synthetic_thread(trace, "app", 100, "app", 100);
    return trace;
}

void synthetic_fact(struct synthetic *trace, const char *key, const char *value)
{
    uint64_t row[] = {trace_add_string(&trace->tables, key),
                      trace_add_string(&trace->tables, value)};
    trace_writer_add(trace->writer, trace_add_records(&trace->tables, trace->run, TRACE_FACTS),
                     row);
}

void synthetic_total(struct synthetic *trace, const char *name, uint64_t amount)
{
    uint64_t row[] = {trace_add_string(&trace->tables, name), amount};
    trace_writer_add(trace->writer, trace_add_records(&trace->tables, trace->run, TRACE_TOTALS),
                     row);
}

uint32_t synthetic_thread(struct synthetic *trace, const char *process, uint32_t pid,
                          const char *name, uint32_t tid)
{
    struct trace_tables *tables = &trace->tables;
    struct trace_process owner = {
        .serial = pid, .run = trace->run, .pid = pid, .name = trace_add_string(tables, process)};
    struct trace_thread thread = {
        .serial = tid, .process = trace_add_process(tables, owner), .tid = tid};
    thread.name = trace_add_string(tables, name);
    return trace->thread = trace_add_thread(tables, thread);
}

static uint32_t frame_named(struct trace_tables *tables, char *text)
{
    if (text_equal(text, "[truncated]"))
        return trace_add_truncation(tables, TRACE_TRUNCATED_SNAPSHOT_END);
    AUTO_FREE char *path =
        text_format("/nowhere/%s", strchr(text, '`') ? strsep(&text, "`") : "app");
    struct trace_module module = {.path = trace_add_string(tables, path), .machine = EM_X86_64};
    struct trace_symbol symbol = {
        .start = (hash_bytes(text, strlen(text)) & 0xffffffff) << 8,
        .size = 0x100,
        .module = trace_add_module(tables, module),
        .name = *text == '?' ? 0 : trace_add_string(tables, text),
    };
    return trace_add_frame(tables, trace_add_symbol(tables, symbol), symbol.start + 4);
}

uint32_t synthetic_stack(struct synthetic *trace, const char *folded)
{
    AUTO_FREE char *copy = text_copy(folded);
    uint32_t stack = 0;
    for (char *rest = copy, *frame; (frame = strsep(&rest, ";"));)
        stack = trace_add_stack(&trace->tables, stack, frame_named(&trace->tables, frame));
    return stack;
}

void synthetic_samples(struct synthetic *trace, const char *folded, size_t count)
{
    uint32_t stack = synthetic_stack(trace, folded);
    uint64_t period = trace->tables.streams.items[trace->stream].period;
    for (size_t i = 0; i < count; i++, trace->now_ns += period)
        trace_writer_add(trace->writer, trace->stream,
                         (uint64_t[]){trace->now_ns, trace->thread, 0, stack, period});
}

void synthetic_save(struct synthetic *trace, const char *name)
{
    assert_no_error(trace_writer_finish(trace->writer));
    write_file(name, trace->bytes.items, trace->bytes.count);
}
