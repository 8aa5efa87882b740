/*
 * The first byte picks a report. The rest is a whole file if it starts like one; otherwise it is
 * the parts of one chunk, which are given a valid checksum so that mutations reach the decoder.
 */
#include "format/layout.h"
#include "tests/fuzz/fuzz.h"

#include <zstd.h>

static byte_array trace_around(const uint8_t *parts, size_t size)
{
    AUTO_ARRAY byte_array payload = {0};
    ARRAY_PUSH(&payload, 0);
    ARRAY_APPEND(&payload, parts, size);
    byte_array file = {0};
    ARRAY_EXTEND(&file, HEADER_BYTES + sizeof(uint32_t) + ZSTD_compressBound(payload.count));
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, -5);
    size_t start = HEADER_BYTES + sizeof(uint32_t);
    uint32_t words[] = {TRACE_VERSION,
                        ZSTD_compress2(compressor, file.items + start, file.count - start,
                                       payload.items, payload.count)};
    ZSTD_freeCCtx(compressor);
    memcpy(file.items, TRACE_MAGIC, MAGIC_BYTES);
    memcpy(file.items + MAGIC_BYTES, words, sizeof words);
    file.count = start + words[1];
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const commands[] = {
        "fprof --thread all",
        "scgprof --inlines",
        "scgprof --format json",
        "show",
        "html",
        "advise",
        "export --format folded",
        "export --format pprof",
        "export --format svg",
        "export --format perf-script",
        "cstack --thread all",
        "overview",
        "fcount",
        "fcover --format lcov",
        "cgprof",
        "ecount",
        "cpu",
        "dcache",
        "branch",
        "cycles",
        "traps --format csv",
        "pmu_trace",
        "fprof --focus a --skip-functions b",
        "diff",
        "trend",
    };
    if (!size)
        return 0;
    const char *report = commands[data[0] % LENGTH_OF(commands)];
    bool is_file = size > 1 && data[1] == (uint8_t)TRACE_MAGIC[0];
    AUTO_ARRAY byte_array wrapped = is_file ? (byte_array){0} : trace_around(data + 1, size - 1);
    AUTO_CLOSE int fd =
        is_file ? fuzz_file(data + 1, size - 1) : fuzz_file(wrapped.items, wrapped.count);
    bool takes_two = text_equal(report, "diff") || text_equal(report, "trend");
    AUTO_FREE char *command = takes_two ? text_format("%s --offline /dev/fd/%d", report, fd)
                                        : text_format("%s --offline", report);
    fuzz_tool(command, fd);
    return 0;
}
