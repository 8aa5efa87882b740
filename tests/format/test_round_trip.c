#include "common/text/text.h"
#include "format/layout.h"
#include "format/reader.h"
#include "tests/support/synthetic.h"

#include <zstd.h>

/* A digest of the samples that does not depend on how the tables are numbered. */
struct reading {
    struct trace_tables tables;
    struct trace_health health;
    struct warnings warnings;
    struct error *error;
    uint64_t samples, digest, unknown_parts;
};

static uint64_t digest_of(const struct trace_tables *tables, uint32_t stack, uint64_t time,
                          uint64_t weight)
{
    uint64_t digest = hash_u64(time) ^ weight;
    for (; stack; stack = tables->stacks.items[stack].caller) {
        uint32_t frame = tables->stacks.items[stack].frame;
        const char *name = trace_string(tables, trace_frame_symbol(tables, frame)->name);
        digest =
            hash_u64(digest + trace_frame_address(tables, frame)) ^ hash_bytes(name, strlen(name));
    }
    return digest;
}

static struct error *digest_batch(void *context, const struct trace_batch *batch)
{
    struct reading *reading = context;
    const uint64_t *stacks = trace_batch_column(batch, "stack:stack");
    for (size_t i = 0; stacks && i < batch->rows; i++, reading->samples++)
        reading->digest +=
            digest_of(&reading->tables, stacks[i], batch->columns[TRACE_SAMPLE_TIME][i],
                      batch->columns[TRACE_SAMPLE_WEIGHT][i]);
    return nullptr;
}

static void count_part(void *context, [[maybe_unused]] const char *name, const void *,
                       [[maybe_unused]] size_t size)
{
    ((struct reading *)context)->unknown_parts++;
}

static void reading_deinit(struct reading *reading)
{
    trace_tables_deinit(&reading->tables);
    warnings_deinit(&reading->warnings);
    error_free(reading->error);
}

static struct reading read_bytes(const void *bytes, size_t size)
{
    struct reading reading = {};
    write_file("t.clt", bytes, size);
    trace_tables_init(&reading.tables);
    struct trace_visitor visitor = {digest_batch, count_part, .context = &reading};
    reading.error = trace_read(scratch_path("t.clt"), &reading.tables, &visitor, &reading.warnings,
                               &reading.health);
    return reading;
}

static uint64_t add_random_samples(struct synthetic *trace, uint64_t seed, size_t count)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t stack = next_random(&seed) % trace->tables.stacks.count;
        for (uint64_t added = next_random(&seed) % 6; added; added--) {
            AUTO_FREE char *name = text_format("f%d", (int)(next_random(&seed) % 300));
            uint32_t leaf = synthetic_stack(trace, name);
            stack = trace_add_stack(&trace->tables, stack, trace->tables.stacks.items[leaf].frame);
        }
        uint64_t time = next_random(&seed) % 100000 * NS_PER_US;
        uint64_t weight = next_random(&seed) >> next_random(&seed) % 64;
        trace_writer_add(trace->writer, trace->stream,
                         (uint64_t[]){time, trace->thread, 1, stack, weight});
        digest += digest_of(&trace->tables, stack, time, weight);
    }
    return digest;
}

/* Three chunks of ten samples. digests[n] is that of the first n chunks. */
static struct synthetic *small_trace(uint64_t digests[4])
{
    struct synthetic *trace = synthetic_create(1);
    digests[0] = 0;
    for (int i = 0; i < 3; i++) {
        digests[i + 1] = digests[i] + add_random_samples(trace, i * 1000, 10);
        assert_no_error(i < 2 ? trace_writer_flush(trace->writer)
                              : trace_writer_finish(trace->writer));
    }
    return trace;
}

Test(format, a_large_trace_reads_back_as_written)
{
    struct synthetic *trace = synthetic_create(1);
    uint64_t digest = add_random_samples(trace, 7, 120000);
    assert_no_error(trace_writer_finish(trace->writer));
    AUTO(reading_deinit)
    struct reading reading = read_bytes(trace->bytes.items, trace->bytes.count);
    cr_assert(!reading.error && !reading.health.cut_short && !reading.health.damaged);
    cr_assert_gt(reading.health.chunks, 2);
    cr_assert_eq(reading.samples, 120000);
    cr_assert_eq(reading.digest, digest);
}

static struct error *refuse_second_batch(void *count, const struct trace_batch *)
{
    return ++*(int *)count == 2 ? error_new(ERROR_CORRUPT, "the visitor's own") : nullptr;
}

Test(format, a_visitors_failure_ends_the_reading_and_is_no_damage)
{
    struct synthetic *trace = synthetic_create(1);
    for (int i = 0; i < 8; i++) {
        synthetic_samples(trace, "main", 60000);
        assert_no_error(trace_writer_flush(trace->writer));
    }
    synthetic_save(trace, "t.clt");
    AUTO(reading_deinit) struct reading reading = {};
    int batches = 0;
    trace_tables_init(&reading.tables);
    reading.error = trace_read(scratch_path("t.clt"), &reading.tables,
                               &(struct trace_visitor){refuse_second_batch, .context = &batches},
                               &reading.warnings, &reading.health);
    cr_assert_str_eq(reading.error->message, "the visitor's own");
    cr_assert(batches == 2 && !reading.health.damaged && reading.health.bytes < trace->bytes.count);
}

Test(format, columns_of_every_mix_of_sizes_read_back)
{
    uint64_t seed = 5, written[300], read[LENGTH_OF(written)];
    for (unsigned round = 0; round < 2000; round++) {
        size_t count = next_random(&seed) % LENGTH_OF(written);
        for (size_t i = 0; i < count; i++)
            written[i] = next_random(&seed) >> (63 - next_random(&seed) % (round % 64 + 1));
        AUTO_ARRAY byte_array bytes = {};
        column_encode(&bytes, TRACE_TYPE_NUMBER, written, count, 1);
        size_t following = next_random(&seed) % 100;
        ARRAY_EXTEND(&bytes, bytes.count + following);
        struct cursor in = cursor_over(bytes.items, bytes.count);
        column_decode(&in, TRACE_TYPE_NUMBER, read, count);
        cr_assert(cursor_left(&in) == following && !memcmp(read, written, count * sizeof *read));
    }
}

Test(format, a_cut_at_any_byte_keeps_the_whole_chunks)
{
    uint64_t digests[4];
    struct synthetic *trace = small_trace(digests);
    for (size_t size = 0; size < trace->bytes.count; size++) {
        AUTO(reading_deinit) struct reading reading = read_bytes(trace->bytes.items, size);
        cr_assert_lt(reading.health.chunks, 3);
        cr_assert_eq(reading.digest, digests[reading.health.chunks]);
        cr_assert(reading.error ? !reading.samples : reading.warnings.messages.strings.count == 1);
    }
}

Test(format, a_changed_byte_is_never_misread)
{
    uint64_t digests[4], seed = 3;
    struct synthetic *trace = small_trace(digests);
    ARRAY_EACH (byte, &trace->bytes) {
        uint8_t flip = 1 << next_random(&seed) % 8;
        *byte ^= flip;
        AUTO(reading_deinit)
        struct reading reading = read_bytes(trace->bytes.items, trace->bytes.count);
        *byte ^= flip;
        cr_assert_eq(reading.digest, digests[reading.health.chunks]);
        cr_assert(reading.health.chunks == 3 || reading.error ||
                  reading.warnings.messages.strings.count);
    }
}

Test(format, reading_resumes_at_the_segment_after_a_cut)
{
    uint64_t digests[4];
    struct synthetic *trace = small_trace(digests);
    AUTO_ARRAY byte_array joined = {};
    ARRAY_APPEND(&joined, trace->bytes.items, trace->bytes.count - 9);
    ARRAY_APPEND(&joined, trace->bytes.items, trace->bytes.count);
    AUTO(reading_deinit) struct reading reading = read_bytes(joined.items, joined.count);
    cr_assert_null(reading.error);
    cr_assert_eq(reading.digest, digests[2] + digests[3]);
    cr_assert_eq(reading.tables.stacks.count, trace->tables.stacks.count, "entries are shared");
}

Test(format, rows_that_compress_past_the_expansion_limit_are_padded)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main", 200000);
    assert_no_error(trace_writer_finish(trace->writer));
    AUTO(reading_deinit)
    struct reading reading = read_bytes(trace->bytes.items, trace->bytes.count);
    cr_assert_eq(reading.samples, 200000);
}

static struct reading read_payload(const void *payload, size_t size)
{
    uint8_t file[1024] = TRACE_MAGIC "\1";
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    uint32_t stored = ZSTD_compress2(compressor, file + HEADER_BYTES + 4, 1000, payload, size);
    ZSTD_freeCCtx(compressor);
    memcpy(file + HEADER_BYTES, &stored, 4);
    return read_bytes(file, HEADER_BYTES + 4 + stored);
}

Test(format, unknown_parts_are_skipped_if_optional_and_refused_by_name_if_required)
{
    const char optional[] = "\0weather\0\0\1\0\0\0xend\0\1\0\0\0",
               required[] = "\0weather\0\1\0\0\0";
    AUTO(reading_deinit) struct reading skipped = read_payload(optional, sizeof optional);
    cr_assert(!skipped.error && !skipped.health.cut_short && skipped.unknown_parts == 1);
    AUTO(reading_deinit) struct reading refused = read_payload(required, sizeof required);
    assert_contains(refused.error->message, "'weather'");
}

Test(format, other_files_are_refused_with_a_cure)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"PERFILE2h", "calrec --import"},
        {"#!/bin/sh\necho\n", "not a trace"},
        {"\211CLT\n\032\n\1\1\1\1\1", "binary mode"},
        {TRACE_MAGIC "\1\1\1\1", "newer calrep"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        AUTO(reading_deinit) struct reading reading = read_bytes(cases[i][0], strlen(cases[i][0]));
        assert_contains(reading.error->message, cases[i][1]);
    }
}

Test(format, a_second_reader_written_from_the_manual_agrees)
{
    need_program("python3");
    need_program("zstd");
    struct synthetic *trace = synthetic_create(1);
    for (uint64_t seed = 0; seed < 3000; seed += 1000) {
        add_random_samples(trace, seed, 300);
        assert_no_error(trace_writer_flush(trace->writer));
    }
    synthetic_save(trace, "one.clt");
    const char *theirs =
        run_ok("cat one.clt one.clt >t.clt; python3 \"$SRC/tests/format/second_reader.py\" t.clt | "
               "grep -v '^ ' | sort");
    cr_assert_gt(strlen(theirs), 10000);
    cr_assert_str_eq(run_ok("calrep export --format folded t.clt | grep '^f' | sort"), theirs);
}
