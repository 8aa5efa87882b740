#include "record/import/perf/perf_source.h"

#include <inttypes.h>
#include <zstd.h>

enum {
    LARGEST_RECORD = 1 << 16,
    /* Small enough to stay in the cache between its filling and its reading. */
    WINDOW_BYTES = 4 * LARGEST_RECORD,
};

/* Bytes that are ready, and where they lie if they had to be fetched. */
struct window {
    struct cursor ready;
    uint8_t *buffer;
};

struct perf_source {
    int fd; /* or -1 */
    struct window outer, unpacked;
    uint64_t offset; /* of the next outer record */

    /* All compressed records are one zstd stream, and may end in the middle of a record. */
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer packed;
    bool may_hold_more;

    uint64_t aligned[LARGEST_RECORD / sizeof(uint64_t)];
};

struct perf_source *perf_source_over(struct cursor bytes)
{
    struct perf_source *source = NEW(struct perf_source);
    source->fd = -1;
    source->outer.ready = bytes;
    return source;
}

struct perf_source *perf_source_from_fd(int fd)
{
    struct perf_source *source = NEW(struct perf_source);
    source->fd = fd;
    return source;
}

void perf_source_destroy(struct perf_source *source)
{
    if (!source)
        return;
    ZSTD_freeDCtx(source->zstd);
    free(source->outer.buffer);
    free(source->unpacked.buffer);
    free(source);
}

/* Moves what is ready to the buffer's start, and gives its size. */
static size_t make_room(struct window *window)
{
    size_t kept = cursor_left(&window->ready);
    if (!window->buffer)
        window->buffer = memory_resize(nullptr, WINDOW_BYTES, 1);
    if (kept)
        memmove(window->buffer, window->ready.at, kept);
    window->ready = cursor_over(window->buffer, kept);
    return kept;
}

static bool has_record(const struct window *window, struct perf_event_header *header)
{
    if (cursor_left(&window->ready) < sizeof *header)
        return false;
    memcpy(header, window->ready.at, sizeof *header);
    return header->size <= cursor_left(&window->ready);
}

static struct error *fetch(struct perf_source *source, bool *is_at_end)
{
    *is_at_end = true;
    if (source->fd < 0)
        return nullptr;
    size_t kept = make_room(&source->outer);
    ssize_t added =
        TEMP_FAILURE_RETRY(read(source->fd, source->outer.buffer + kept, WINDOW_BYTES - kept));
    if (added < 0)
        return error_os(errno, "cannot read on");
    source->outer.ready.end += added;
    *is_at_end = added == 0;
    return nullptr;
}

static struct error *cut_short(const struct perf_source *source)
{
    return error_new(ERROR_TRUNCATED,
                     "it ends in the middle of a record, %" PRIu64 " bytes into its data",
                     source->offset);
}

static struct error *skip(struct perf_source *source, uint64_t size)
{
    for (bool is_at_end = false; !is_at_end;) {
        uint64_t part = MIN(size, cursor_left(&source->outer.ready));
        cursor_bytes(&source->outer.ready, part);
        source->offset += part;
        size -= part;
        if (!size)
            return nullptr;
        TRY(fetch(source, &is_at_end));
    }
    return cut_short(source);
}

static struct error *take(struct perf_source *source, struct window *window, size_t size,
                          struct perf_source_record *next)
{
    if (size < sizeof *next->record)
        return error_new(ERROR_CORRUPT, "a record is damaged, %" PRIu64 " bytes into its data",
                         source->offset);
    const void *bytes = cursor_bytes(&window->ready, size);
    bool is_aligned = (uintptr_t)bytes % sizeof(uint64_t) == 0;
    next->record = is_aligned ? bytes : memcpy(source->aligned, bytes, size);
    next->is_lasting = is_aligned && !window->buffer;
    return nullptr;
}

static struct error *unpack(struct perf_source *source)
{
    size_t kept = make_room(&source->unpacked);
    ZSTD_outBuffer out = {source->unpacked.buffer, WINDOW_BYTES, kept};
    size_t status = ZSTD_decompressStream(source->zstd, &out, &source->packed);
    if (ZSTD_isError(status))
        return error_new(ERROR_CORRUPT,
                         "a compressed record is damaged, %" PRIu64 " bytes into its data (%s)",
                         source->offset, ZSTD_getErrorName(status));
    source->unpacked.ready = cursor_over(out.dst, out.pos);
    source->may_hold_more = source->packed.pos < source->packed.size || out.pos == out.size;
    return nullptr;
}

/* The record stays in place until all of it is unpacked, since nothing is fetched before then. */
static void start_unpacking(struct perf_source *source, struct perf_event_header header)
{
    struct cursor in = cursor_slice(&source->outer.ready, header.size);
    cursor_bytes(&in, sizeof header);
    if (header.type == PERF_TOOL_COMPRESSED2)
        in = cursor_slice(&in, cursor_u64(&in));
    if (!source->zstd)
        source->zstd = memory_checked(ZSTD_createDCtx());
    source->packed = (ZSTD_inBuffer){in.at, cursor_left(&in)};
    source->may_hold_more = true;
}

/* Two kinds of record are followed by data that their size does not cover. */
static struct error *skip_attachment(struct perf_source *source, struct perf_source_record *next)
{
    const struct perf_event_header *record = next->record;
    if (record->type != PERF_TOOL_TRACING_DATA && record->type != PERF_TOOL_AUXTRACE)
        return nullptr;
    struct cursor in = cursor_over(record + 1, record->size - sizeof *record);
    uint64_t size = record->type == PERF_TOOL_AUXTRACE ? cursor_u64(&in) : cursor_u32(&in);
    *next = (struct perf_source_record){memmove(source->aligned, record, record->size)};
    return skip(source, size);
}

struct error *perf_source_next(struct perf_source *source, struct perf_source_record *next)
{
    *next = (struct perf_source_record){};
    for (bool is_at_end = false; !is_at_end;) {
        struct perf_event_header header;
        if (has_record(&source->unpacked, &header))
            return take(source, &source->unpacked, header.size, next);
        if (source->may_hold_more) {
            TRY(unpack(source));
        } else if (!has_record(&source->outer, &header)) {
            TRY(fetch(source, &is_at_end));
        } else if (header.size >= sizeof header &&
                   (header.type == PERF_TOOL_COMPRESSED || header.type == PERF_TOOL_COMPRESSED2)) {
            start_unpacking(source, header);
            source->offset += header.size;
        } else {
            TRY(take(source, &source->outer, header.size, next));
            source->offset += header.size;
            return skip_attachment(source, next);
        }
    }
    bool has_rest = cursor_left(&source->outer.ready) || cursor_left(&source->unpacked.ready);
    return has_rest ? cut_short(source) : nullptr;
}
