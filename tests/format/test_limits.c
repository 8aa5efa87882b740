/* At each stated limit a file is read. Past it the refusal is quick, small, and names the limit. */
#include "common/text/text.h"
#include "format/layout.h"
#include "record/import/perf/perf_header.h"
#include "tests/support/recorded.h"
#include "tests/support/synthetic.h"

#include <zstd.h>

#define QUICKLY WITHIN(400, 5)

/* A trace of one chunk that has one part, and a stored size of at least `padded_size`. */
static void save_part(const char *name, byte_array body, size_t padded_size)
{
    AUTO_ARRAY byte_array payload = {};
    AUTO_ARRAY byte_array file = {};
    uint32_t size = body.count;
    ARRAY_PUSH(&payload, 0);
    ARRAY_APPEND(&payload, name, strlen(name) + 1);
    ARRAY_PUSH(&payload, 0);
    ARRAY_APPEND(&payload, &size, sizeof size);
    ARRAY_APPEND(&payload, body.items, size);
    free(body.items);

    size_t start = HEADER_BYTES + sizeof size;
    ARRAY_APPEND(&file, TRACE_MAGIC "\1\0\0", HEADER_BYTES);
    ARRAY_EXTEND(&file, start + MIB);
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(compressor, file.items + start, MIB, payload.items, payload.count);
    ZSTD_freeCCtx(compressor);
    memset(file.items + start + size, 0, MIB - size);
    size = MAX(size, padded_size);
    memcpy(file.items + HEADER_BYTES, &size, sizeof size);
    write_file("t.clt", file.items, start + size);
}

/* Some varints, and then zeros. */
static byte_array body_of(const uint64_t *numbers, size_t count, size_t zeros)
{
    byte_array body = {};
    column_encode(&body, TRACE_TYPE_NUMBER, numbers, count, 1);
    ARRAY_EXTEND(&body, body.count + zeros);
    return body;
}

static void assert_is_past_limit(const char *limit)
{
    assert_refused(2, QUICKLY "calrep fprof t.clt", limit);
}

static void assert_is_within_limits()
{
    cr_assert_null(strstr(run_ok(QUICKLY "calrep show t.clt 2>&1"), "damaged"));
}

Test(limits, the_size_of_a_chunk)
{
    write_file("t.clt", TRACE_MAGIC "\1\0\0\0\1\0\0\2", HEADER_BYTES + 4);
    assert_is_past_limit("larger than the limit of 32 MiB");
    save_part("later", body_of(nullptr, 0, MAX_CHUNK_BYTES), 64 * KIB);
    assert_is_past_limit("expands past the limit");
}

Test(limits, the_expansion_of_a_chunk)
{
    size_t around_body = 1 + sizeof "later" + 1 + 4;
    save_part("later", body_of(nullptr, 0, MIB - around_body), MIB / MAX_EXPANSION);
    assert_is_within_limits();
    save_part("later", body_of(nullptr, 0, MIB - around_body), MIB / MAX_EXPANSION - 1);
    assert_is_past_limit("1024 times its size");
}

Test(limits, the_values_of_a_part)
{
    save_part("strings", body_of((uint64_t[]){MAX_PART_VALUES}, 1, MAX_PART_VALUES), 4 * KIB);
    assert_is_within_limits();
    save_part("strings", body_of((uint64_t[]){MAX_PART_VALUES + 1}, 1, MAX_PART_VALUES + 1),
              4 * KIB);
    assert_is_past_limit("a part has more than 2097152 values");
    save_part("strings", body_of((uint64_t[]){UINT64_MAX}, 1, 100), 0);
    assert_is_past_limit("'strings' is not valid");
}

Test(limits, the_length_of_a_string)
{
    size_t most = TRACE_MAX_STRING_BYTES;
    save_part("strings", body_of((uint64_t[]){1, most}, 2, most), 4 * KIB);
    assert_is_within_limits();
    save_part("strings", body_of((uint64_t[]){1, most + 1}, 2, most + 1), 4 * KIB);
    assert_is_past_limit("a string has more than 1048576 bytes");
}

static void save_stack(size_t depth)
{
    struct synthetic *trace = synthetic_create(1);
    uint32_t stack = synthetic_stack(trace, "f"), frame = trace->tables.stacks.items[stack].frame;
    while (--depth)
        stack = trace_add_stack(&trace->tables, stack, frame);
    trace_writer_add(trace->writer, trace->stream, (uint64_t[]){0, trace->thread, 0, stack, 1});
    synthetic_save(trace, "t.clt");
}

Test(limits, the_depth_of_a_stack)
{
    save_stack(TRACE_MAX_STACK_DEPTH);
    cr_assert_str_eq(run_ok(QUICKLY "calrep export t.clt | tr ';' '\\n' | grep -c ^f"), "16384\n");
    save_stack(TRACE_MAX_STACK_DEPTH + 1);
    assert_is_past_limit("a stack has more than 16384 frames");
}

static void save_stream(int columns, int name_size)
{
    struct synthetic *trace = synthetic_create(1);
    const char *list = run_ok("seq -f '%%0%dg:number' -s ' ' %d | tr -d '\\n'", name_size, columns);
    trace_add_records(&trace->tables, trace->run, (struct trace_stream_type){"later", list});
    synthetic_save(trace, "t.clt");
}

Test(limits, the_columns_of_a_stream)
{
    save_stream(TRACE_MAX_COLUMNS, 50);
    assert_is_within_limits();
    save_stream(TRACE_MAX_COLUMNS + 1, 2);
    assert_is_past_limit("a stream has more than 64 columns");
    save_stream(1, TRACE_MAX_COLUMNS_BYTES);
    assert_is_past_limit("longer than 4096 bytes");
}

Test(limits, the_facts_of_a_run_and_the_sampled_events)
{
    struct synthetic *facts = synthetic_create(1), *events = synthetic_create(1);
    struct trace_stream stream = events->tables.streams.items[events->stream];
    for (int i = 0; i <= 4096; i++) {
        AUTO_FREE char *name = text_format("label.%d", i);
        synthetic_fact(facts, name, "x");
        stream.event = trace_add_string(&events->tables, name);
        trace_add_stream(&events->tables, stream);
    }
    synthetic_save(facts, "t.clt");
    assert_is_past_limit("more than 4096 facts");
    synthetic_save(events, "t.clt");
    assert_is_past_limit("more than 4096 sampled events");
}

/* A table at its limit takes gigabytes, so the check alone is tried. */
Test(limits, the_entries_of_a_table)
{
    assert_no_error(table_check_size(TRACE_STACKS, MAX_TABLE_ENTRIES));
    struct error *error = table_check_size(TRACE_STACKS, MAX_TABLE_ENTRIES + 1);
    assert_contains(error->message, "more than 268435456 stacks");
    error_free(error);
}

/* The file form of perf.data with blank events, the last of which has `ids` ids. It is sparse. */
static void save_recording(uint64_t events, uint64_t ids)
{
    uint64_t header_bytes = 104, entry_bytes = PERF_ATTR_SIZE_VER0 + 16;
    uint64_t end = header_bytes + events * entry_bytes;
    AUTO_FREE uint64_t *words = NEW_N(uint64_t, end / 8);
    memcpy(words, (uint64_t[]){0, header_bytes, entry_bytes, header_bytes, events * entry_bytes},
           40);
    memcpy(words, "PERFILE2", 8);
    memcpy(words + end / 8 - 2, (uint64_t[]){end, 8 * ids}, 16);
    write_file("perf.data", words, end);
    run_ok("truncate -s +%lu perf.data", (unsigned long)(8 * ids));
}

Test(limits, the_events_and_parts_of_a_perf_recording)
{
    const char *import = QUICKLY "calrec --import perf.data";
    save_recording(PERF_MAX_EVENTS + 1, 0);
    assert_refused(125, import, "more than 16384 events");
    save_recording(1, PERF_MAX_IDS + 1);
    assert_refused(125, import, "16777216 event ids");
    save_recording(PERF_MAX_EVENTS, 1);
    assert_refused(125, import, "no sample");
    run_ok("mkdir folder; mv perf.data folder/data; touch folder/data.{0..4096}");
    assert_refused(125, QUICKLY "calrec --import folder", "more than 4096 parts");
}

Test(limits, a_jit_map_without_end_holds_calrec_up_only_briefly)
{
    need_perf_events();
    build_program("jit", "record/jit.c", "");
    run_ok(QUICKLY "rm -f \"$(calrec -o t.clt ./jit endless)\"; test -s t.clt");
    cr_assert_str_eq(run("calrep show t.clt").err, "");
    cr_assert_gt(folded_percent(recorded_stacks(), "old_code"), 0);
}

/* Each of these sections claims to expand to a terabyte. */
Test(limits, compressed_sections_of_an_elf_file_cost_only_themselves)
{
    need_perf_events();
    build_program("app", "record/chain.c", "-fno-asynchronous-unwind-tables -fno-unwind-tables");
    run_ok("printf 'ZLIB\\0\\0\\1\\0\\0\\0\\0\\0x' >bomb; objcopy -R .debug_frame -R .debug_info "
           "--add-section .zdebug_frame=bomb --add-section .zdebug_info=bomb app");
    struct outcome outcome = run(QUICKLY "calrec -o t.clt ./app && calrep export t.clt");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert_gt(folded_percent(outcome.out, "spin"), 50);
    assert_contains(outcome.err, "debug_info is damaged");
}
