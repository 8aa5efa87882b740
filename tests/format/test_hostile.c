/*
 * Valid traces of extreme shapes, through every report. Each is a frozen trace whose rows are
 * repeated with other entries. With HOSTILE_SIZE=40000 they reach the format's limits, and a step
 * that is quadratic in any of them runs out of its CPU time or memory.
 */
#include "common/text/text.h"
#include "format/reader.h"
#include "format/streams/counters.h"
#include "tests/support/synthetic.h"

static size_t chosen_size()
{
    const char *size = getenv("HOSTILE_SIZE");
    return size ? strtoul(size, nullptr, 10) : 200;
}

struct hostile {
    struct synthetic *trace;
    u32_array entries[TRACE_TABLE_COUNT]; /* that take the place of a row's own */
    size_t size;                          /* of the shape */
    size_t rows;                          /* for each stream */
    bool has_tiny_chunks;
};

static uint32_t add_frame(struct hostile *hostile, const char *module, const char *function)
{
    struct trace_tables *tables = &hostile->trace->tables;
    struct trace_symbol symbol = {
        16 * tables->symbols.count, 16,
        trace_add_module(tables, (struct trace_module){.path = trace_add_string(tables, module)}),
        trace_add_string(tables, function)};
    uint32_t frame = trace_add_frame(tables, trace_add_symbol(tables, symbol), symbol.start);
    ARRAY_PUSH(&hostile->entries[TRACE_FRAMES], frame);
    return frame;
}

static const char *numbered(const char *stem, size_t number)
{
    return keep(text_format("%s%zu", stem, number));
}

static void add_functions(struct hostile *hostile, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_frame(hostile, "/nowhere/app", numbered("f", i));
}

/* Of frames that are drawn at random from the first `choices`, or else taken in turn. */
static void add_stack(struct hostile *hostile, size_t depth, size_t choices)
{
    const u32_array *frames = &hostile->entries[TRACE_FRAMES];
    uint64_t seed = hash_u64(hostile->entries[TRACE_STACKS].count);
    uint32_t stack = 0;
    for (size_t i = 0; i < depth; i++)
        stack = trace_add_stack(&hostile->trace->tables, stack,
                                frames->items[choices ? next_random(&seed) % choices : i]);
    ARRAY_PUSH(&hostile->entries[TRACE_STACKS], stack);
}

static void add_thread(struct hostile *hostile, const char *name)
{
    uint32_t id = 1000 + hostile->entries[TRACE_THREADS].count;
    uint32_t thread = synthetic_thread(hostile->trace, name, id, name, id);
    ARRAY_PUSH(&hostile->entries[TRACE_THREADS], thread);
}

static void deep(struct hostile *hostile)
{
    size_t depth = MIN(hostile->size, TRACE_MAX_STACK_DEPTH);
    add_functions(hostile, depth);
    add_stack(hostile, depth, 0);
    add_stack(hostile, depth, 2);
}

/* Each function calls many of the others, so all are one cycle. */
static void tangled(struct hostile *hostile)
{
    add_functions(hostile, hostile->size / 8);
    for (size_t i = 0; i < hostile->size; i++)
        add_stack(hostile, 6, hostile->size / 8);
}

static void crowded(struct hostile *hostile)
{
    for (size_t i = 0; i < hostile->size; i++) {
        add_frame(hostile, numbered("/nowhere/lib", i), numbered("f", i));
        add_thread(hostile, numbered("t", i));
        uint32_t string = trace_add_string(&hostile->trace->tables, numbered("s", i));
        ARRAY_PUSH(&hostile->entries[TRACE_STRINGS], string);
    }
    for (size_t i = 0; i < hostile->size; i++)
        add_stack(hostile, 2, hostile->size);
}

static void long_named(struct hostile *hostile)
{
    size_t size = MIN(32 * hostile->size, TRACE_MAX_STRING_BYTES);
    char *name = memset(keep(NEW_N(char, size + 1)), 'P', size);
    hostile->rows = 50; /* pmu_trace prints the name in each */
    add_thread(hostile, name);
    add_frame(hostile, name, name);
    add_frame(hostile, "/nowhere/app", keep(text_format("_Z1f%s", name)));
    add_stack(hostile, 2, 0);
    uint32_t string = trace_add_string(&hostile->trace->tables, name);
    ARRAY_PUSH(&hostile->entries[TRACE_STRINGS], string);
}

static void in_tiny_chunks(struct hostile *hostile)
{
    hostile->has_tiny_chunks = true;
}

static struct error *repeat_rows(void *context, const struct trace_batch *batch)
{
    struct hostile *hostile = context;
    struct synthetic *trace = hostile->trace;
    trace_writer_add_batch(trace->writer, batch);
    if (trace_batch_is(&trace->tables, batch, TRACE_FACTS) ||
        trace_batch_is(&trace->tables, batch, TRACE_TOTALS))
        return nullptr;
    /* These name events, of which there may be only few. */
    bool keeps_strings = trace_batch_is(&trace->tables, batch, TRACE_COUNTS) ||
                         trace_batch_column(batch, "counter0:string");
    uint64_t row[TRACE_MAX_COLUMNS], seed = 0;
    for (size_t i = 0; i < hostile->rows; i++) {
        trace_batch_row(batch, i % batch->rows, row);
        for (size_t column = 0; column < batch->schema.count; column++) {
            int type = batch->schema.columns[column].type;
            if (type == TRACE_TYPE_TIME)
                row[column] += i * NS_PER_MS;
            else if (type < TRACE_TABLE_COUNT && !(type == TRACE_STRINGS && keeps_strings) &&
                     row[column] && hostile->entries[type].count)
                row[column] =
                    hostile->entries[type].items[next_random(&seed) % hostile->entries[type].count];
        }
        trace_writer_add(trace->writer, batch->stream, row);
        if (hostile->has_tiny_chunks)
            TRY(trace_writer_flush(trace->writer));
    }
    return nullptr;
}

static void save_hostile(const char *measurement, void (*shape)(struct hostile *))
{
    struct hostile hostile = {synthetic_create(1), .size = chosen_size(), chosen_size()};
    shape(&hostile);
    AUTO(warnings_deinit) struct warnings warnings = {};
    const char *name = keep(text_format("%s.clt", measurement));
    assert_no_error(trace_read(source_path(keep(text_format("tests/frozen/%s", name))),
                               &hostile.trace->tables,
                               &(struct trace_visitor){repeat_rows, .context = &hostile}, &warnings,
                               &(struct trace_health){}));
    synthetic_save(hostile.trace, name);
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        free(hostile.entries[table].items);
}

static void assert_is_reported(const char *command, const char *trace)
{
    run_ok(WITHIN(2000, 20) "calrep %s %s.clt -o /dev/null", command, trace);
}

static void assert_all_of_samples_work()
{
    static const char *const commands[] = {"fprof --thread all",
                                           "scgprof --format json",
                                           "show",
                                           "advise",
                                           "html",
                                           "export",
                                           "export --format pprof",
                                           "export --format svg",
                                           "diff scgprof.clt",
                                           "trend scgprof.clt",
                                           "merge",
                                           "pack"};
    for (size_t i = 0; i < LENGTH_OF(commands); i++)
        assert_is_reported(commands[i], "scgprof");
}

static void assert_all_reports_work(void (*shape)(struct hostile *))
{
    static const char *const measurements[] = {"branch",    "cgprof",  "cpu",    "cycles",
                                               "dcache",    "fcount",  "fcover", "overview",
                                               "pmu_trace", "scgprof", "traps"};
    for (size_t i = 0; i < LENGTH_OF(measurements); i++) {
        save_hostile(measurements[i], shape);
        assert_is_reported(measurements[i], measurements[i]);
    }
    assert_all_of_samples_work();
}

Test(hostile, deep_stacks)
{
    assert_all_reports_work(deep);
}

Test(hostile, one_large_cycle)
{
    assert_all_reports_work(tangled);
}

Test(hostile, many_threads_and_modules)
{
    assert_all_reports_work(crowded);
}

Test(hostile, long_names)
{
    assert_all_reports_work(long_named);
}

Test(hostile, a_chunk_for_each_row)
{
    save_hostile("scgprof", in_tiny_chunks);
    assert_all_of_samples_work();
}

Test(hostile, many_segments_of_many_runs)
{
    AUTO_ARRAY byte_array all = {};
    for (size_t run = 1; run <= chosen_size() / 8; run++) {
        struct synthetic *trace = synthetic_create(run);
        synthetic_samples(trace, numbered("main;f", run), 1);
        assert_no_error(trace_writer_finish(trace->writer));
        trace_writer_destroy(TAKE(trace->writer));
        ARRAY_APPEND(&all, trace->bytes.items, trace->bytes.count);
    }
    write_file("scgprof.clt", all.items, all.count);
    assert_all_of_samples_work();
}

Test(hostile, rows_at_the_highest_expansion)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main", 250 * chosen_size());
    synthetic_save(trace, "scgprof.clt");
    assert_all_of_samples_work();
}
