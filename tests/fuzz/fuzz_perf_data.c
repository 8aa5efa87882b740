/*
 * The first byte says how the rest arrives: as a file, down a pipe, or with all that follows the
 * pipe form's header in compressed records. The trace that comes of it must be whole.
 */
#include "record/import/import.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <zstd.h>

enum arrival {
    AS_FILE,
    DOWN_A_PIPE,
    COMPRESSED,
    COMPRESSED2,
    ARRIVALS,
};

enum {
    PIPE_HEADER_BYTES = 16,
    PIECE_BYTES = 501, /* so that records, and zstd's blocks, span pieces */
};

static byte_array compressed(struct cursor in, enum arrival arrival)
{
    byte_array file = {};
    size_t head = MIN(cursor_left(&in), PIPE_HEADER_BYTES),
           room = ZSTD_compressBound(cursor_left(&in));
    ARRAY_APPEND(&file, (const uint8_t *)cursor_bytes(&in, head), head);
    AUTO_FREE void *frame = memory_resize(nullptr, room, 1);
    struct cursor packed =
        cursor_over(frame, ZSTD_compress(frame, room, in.at, cursor_left(&in), -5));
    while (cursor_left(&packed)) {
        uint64_t size = MIN(cursor_left(&packed), PIECE_BYTES);
        size_t size_bytes = arrival == COMPRESSED2 ? sizeof size : 0;
        struct perf_event_header header = {size_bytes ? PERF_TOOL_COMPRESSED2
                                                      : PERF_TOOL_COMPRESSED,
                                           0, sizeof header + size_bytes + size};
        ARRAY_APPEND(&file, (uint8_t *)&header, sizeof header);
        ARRAY_APPEND(&file, (uint8_t *)&size, size_bytes);
        ARRAY_APPEND(&file, packed.at, size);
        cursor_bytes(&packed, size);
    }
    return file;
}

/* What does not fit into the pipe is cut off. */
static int pipe_with(struct cursor in)
{
    int ends[2];
    if (pipe2(ends, O_NONBLOCK) != 0 || write(ends[1], in.at, cursor_left(&in)) < 0)
        abort();
    close(ends[1]);
    return ends[0];
}

static void import(struct perf_file *file)
{
    AUTO_CLOSE int trace = fuzz_file("", 0);
    AUTO_FREE char *path = text_format("/dev/fd/%d", trace);
    struct record_options options = {.spool.path = path};
    AUTO(spool_deinit) struct spool spool;
    AUTO(recording_deinit) struct recording recording = {};
    AUTO(warnings_deinit) struct warnings warnings = {};
    if (spool_init(&spool, &options.spool))
        abort();
    if (!warnings_take(&warnings, import_file(file, &options, &spool, &recording, &warnings,
                                              &(struct import_summary){})))
        fuzz_check_trace(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return -1;
    enum arrival arrival = data[0] % ARRIVALS;
    struct cursor in = cursor_over(data + 1, size - 1);
    /* Memory of its own, unlike a mapped file, lets the sanitizer see a read past the end. */
    AUTO_ARRAY byte_array packed = arrival >= COMPRESSED ? compressed(in, arrival) : (byte_array){};
    if (packed.count)
        in = cursor_over(packed.items, packed.count);
    AUTO_FREE void *exact =
        memcpy(memory_resize(nullptr, cursor_left(&in), 1), in.at, cursor_left(&in));
    AUTO_CLOSE int fd = arrival == DOWN_A_PIPE ? pipe_with(in) : -1;
    AUTO_FREE char *path = text_format("/dev/fd/%d", fd);
    AUTO(perf_file_deinit) struct perf_file file;
    struct error *error = fd >= 0 ? perf_file_open(&file, path)
                                  : perf_file_open_bytes(&file, exact, cursor_left(&in));
    if (!error)
        import(&file);
    error_free(error);
    return 0;
}
