/*
 * An input is a line with a calrep command, and then one or two traces with NEXT_TRACE between
 * them. A trace is a whole file if it starts like one. Otherwise it is parts, each a name, a 0 and
 * a body up to NEXT_PART, which get their sizes, chunks and checksums here: so a mutation reaches
 * the decoder, and the parts before a damaged one reach the report.
 */
#include "analyze/command/delivery/deliver.h"
#include "format/layout.h"
#include "tests/fuzz/fuzz.h"

#include <jansson.h>
#include <zstd.h>

#define NEXT_TRACE "<trace>"
#define NEXT_PART "<part>"

static void add_chunk(byte_array *file, const byte_array *payload)
{
    static ZSTD_CCtx *compressor;
    if (!compressor) {
        compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, -5);
    }
    size_t room = ZSTD_compressBound(payload->count);
    AUTO_FREE void *frame = memory_resize(nullptr, room, 1);
    uint32_t size = ZSTD_compress2(compressor, frame, room, payload->items, payload->count);
    ARRAY_APPEND(file, (uint8_t *)&size, sizeof size);
    ARRAY_APPEND(file, (uint8_t *)frame, size);
}

static int trace_file(struct cursor in)
{
    if (cursor_left(&in) && *in.at == (uint8_t)TRACE_MAGIC[0])
        return fuzz_file(in.at, cursor_left(&in));
    AUTO_ARRAY byte_array file = {};
    for (uint64_t number = 0; cursor_left(&in); number++) {
        if (!number)
            ARRAY_APPEND(&file, (const uint8_t *)TRACE_MAGIC "\1\0\0", HEADER_BYTES);
        struct cursor part = fuzz_take(&in, NEXT_PART);
        const char *name = cursor_text(&part);
        if (part.failed)
            break;
        uint32_t size = cursor_left(&part);
        AUTO_ARRAY byte_array payload = {};
        column_put_varint(&payload, number);
        ARRAY_APPEND(&payload, (const uint8_t *)name, strlen(name) + 1);
        ARRAY_PUSH(&payload, 0); /* flags */
        ARRAY_APPEND(&payload, (uint8_t *)&size, sizeof size);
        ARRAY_APPEND(&payload, part.at, size);
        add_chunk(&file, &payload);
        if (text_equal(name, PART_END))
            number = UINT64_MAX; /* another segment begins */
    }
    return fuzz_file(file.items, file.count);
}

static void add_variants(struct string_pool *commands, const struct report *report,
                         const char *format)
{
    const char *const variants[] = {
        "",
        report->flags & REPORT_UNFILTERED ? "" : " --thread=all --inlines",
        report->flags & REPORT_UNFILTERED ? "" : " --focus=a --skip-functions=b --time=0.001-",
        (report->flags & REPORT_FLAT) == REPORT_FLAT ? " -r all --per-module-data --width=70" : "",
    };
    for (size_t i = 0; i < LENGTH_OF(variants); i++) {
        AUTO_FREE char *command =
            text_format("%s%s%s%s", report->name, *format ? " --format=" : "", format, variants[i]);
        string_pool_add(commands, command);
    }
}

/* Every report that reads traces, in each of its formats. They are numbered from 1. */
static struct string_pool *all_commands()
{
    static struct string_pool commands;
    if (commands.strings.count)
        return &commands;
    AUTO_ARRAY report_array reports = report_list();
    ARRAY_EACH (report, &reports) {
        AUTO_ARRAY text_array formats = deliver_format_names(*report);
        if (((*report)->flags & REPORT_NO_TRACES) == REPORT_NO_TRACES)
            continue;
        add_variants(&commands, *report, "");
        for (size_t i = 1; !((*report)->flags & REPORT_WRITES_TRACE) && formats.items[i]; i++)
            add_variants(&commands, *report, formats.items[i]);
    }
    return &commands;
}

static bool is_command(const char *line)
{
    ARRAY_EACH (command, &all_commands()->strings)
        if (text_equal(command->text, line))
            return true;
    return false;
}

static void check_output(const char *command, int fd)
{
    AUTO_ARRAY byte_array output = fuzz_contents(fd);
    if (!output.count || strstr(command, "pprof"))
        return;
    if (output.items[0] == (uint8_t)TRACE_MAGIC[0]) {
        fuzz_check_trace(fd);
    } else if (strstr(command, "=json")) {
        json_t *document = json_loadb((char *)output.items, output.count,
                                      JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, nullptr);
        if (!document)
            abort();
        json_decref(document);
    } else if (memchr(output.items, '\033', output.count)) {
        abort(); /* a name would drive the terminal */
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor in = cursor_over(data, size);
    AUTO_FREE char *command = fuzz_text(fuzz_take(&in, "\n"));
    if (!is_command(command))
        return -1;
    AUTO_CLOSE int first = trace_file(fuzz_take(&in, NEXT_TRACE));
    AUTO_CLOSE int second = cursor_left(&in) ? trace_file(in) : -1;
    AUTO_CLOSE int output = fuzz_file("", 0);
    bool needs_two = text_starts_with(command, "diff") || text_starts_with(command, "trend");
    AUTO_FREE char *other = second >= 0 || needs_two
                                ? text_format("/dev/fd/%d", second >= 0 ? second : first)
                                : text_copy("");
    if (fuzz_calrep("%s -o /dev/fd/%d /dev/fd/%d %s", command, output, first, other) == 0)
        check_output(command, output);
    return 0;
}

/*
 * Gives one varint another length, which a mutation of bytes cannot do without spoiling the part.
 */
static void replace_varint(byte_array *out, struct cursor in, uint64_t random)
{
    static const uint64_t edges[] = {
        0, 1, 2, 1000, UINT32_MAX, UINT64_C(1) << 32, INT64_MAX, UINT64_MAX - 1, UINT64_MAX};
    size_t start = random % cursor_left(&in);
    while (start && in.at[start - 1] & 0x80)
        start--;
    ARRAY_APPEND(out, in.at, start);
    column_put_varint(out, edges[hash_u64(random) % LENGTH_OF(edges)]);
    cursor_bytes(&in, start);
    cursor_varint(&in);
    ARRAY_APPEND(out, in.at, cursor_left(&in));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct cursor in = cursor_over(data, size);
    AUTO_FREE char *old = fuzz_text(fuzz_take(&in, "\n"));
    const struct string_pool *commands = all_commands();
    uint64_t random = hash_u64(seed);
    const char *command = old,
               *drawn = string_pool_text(commands, 1 + random % commands->strings.count);
    if (!is_command(old) || seed % 16 == 0)
        command = drawn;
    /* Most reports refuse a trace of another measurement, so their other forms are drawn too. */
    for (uint64_t turn = random; seed % 16 == 1 && command == old; turn++) {
        drawn = string_pool_text(commands, 1 + hash_u64(turn) % commands->strings.count);
        if (strncmp(drawn, old, strcspn(old, " ")) == 0)
            command = drawn;
    }
    AUTO_ARRAY byte_array out = {};
    ARRAY_APPEND(&out, (const uint8_t *)command, strlen(command));
    ARRAY_PUSH(&out, '\n');
    size_t start = out.count;
    if (seed % 16 > 10 && cursor_left(&in))
        replace_varint(&out, in, random);
    else
        ARRAY_APPEND(&out, in.at, cursor_left(&in));
    size = MIN(out.count, max_size);
    memcpy(data, out.items, size);
    if (seed % 16 < 2 || seed % 16 > 10 || start >= size)
        return size;
    return start + LLVMFuzzerMutate(data + start, size - start, max_size - start);
}
