/* Finds the segments and chunks of a file, and gets past damage. */
#include "format/reader.h"

#include "common/text/text.h"
#include "format/reading/chunk_decoder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    READ_BYTES = 128 * KIB,
    ZSTD_DESCRIPTOR_AT = 4,
    ZSTD_HAS_CHECKSUM = 1 << 2,
};

struct reader {
    const char *name;
    int fd;
    int read_errno;
    byte_array buffer;
    size_t consumed; /* of the buffer */
    bool keeps_all;  /* since a pipe cannot be read twice */
    ZSTD_DCtx *expander;
    byte_array payload;

    struct merger merger;
    bool is_previewing;
    struct trace_health *health;
    struct error *first_fault;
    uint64_t first_fault_at;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->buffer.items);
    free(reader->payload.items);
    ZSTD_freeDCtx(reader->expander);
    error_free(reader->first_fault);
}

/* What lies ahead: at least `size` bytes, unless the file ends first. */
static struct cursor peek(struct reader *reader, size_t size)
{
    byte_array *buffer = &reader->buffer;
    while (buffer->count - reader->consumed < size && !reader->read_errno) {
        if (reader->consumed >= buffer->count / 2 && reader->consumed && !reader->keeps_all) {
            buffer->count -= reader->consumed;
            memmove(buffer->items, buffer->items + reader->consumed, buffer->count);
            reader->consumed = 0;
        }
        ARRAY_RESERVE(buffer, buffer->count + READ_BYTES);
        ssize_t got =
            TEMP_FAILURE_RETRY(read(reader->fd, buffer->items + buffer->count, READ_BYTES));
        if (got < 0)
            reader->read_errno = errno;
        if (got <= 0)
            break;
        buffer->count += got;
    }
    return cursor_over(buffer->items + reader->consumed, buffer->count - reader->consumed);
}

static void consume(struct reader *reader, size_t size)
{
    reader->consumed += size;
    reader->health->bytes += size;
}

static bool is_at(struct reader *reader, const char *magic)
{
    struct cursor ahead = peek(reader, strlen(magic));
    const void *bytes = cursor_bytes(&ahead, strlen(magic));
    return bytes && memcmp(bytes, magic, strlen(magic)) == 0;
}

static bool is_at_end(struct reader *reader)
{
    struct cursor ahead = peek(reader, 1);
    return !cursor_left(&ahead);
}

static struct error *cut_short()
{
    return error_new(ERROR_TRUNCATED, "its recorder is still running or was killed, or a copy "
                                      "was not finished");
}

static struct error *expand(struct reader *reader, const uint8_t *stored, size_t size)
{
    size_t frame_size = ZSTD_findFrameCompressedSize(stored, size);
    if (ZSTD_isError(frame_size) || !(stored[ZSTD_DESCRIPTOR_AT] & ZSTD_HAS_CHECKSUM))
        return error_new(ERROR_CORRUPT, "a chunk is not valid");
    uint64_t expanded = ZSTD_getFrameContentSize(stored, size);
    if (expanded > MIN(MAX_CHUNK_BYTES, size * MAX_EXPANSION))
        return error_new(ERROR_CORRUPT,
                         "a chunk expands past the limit of %d times its size, or %d MiB",
                         MAX_EXPANSION, (int)(MAX_CHUNK_BYTES / MIB));
    ARRAY_RESERVE(&reader->payload, expanded);
    size_t got =
        ZSTD_decompressDCtx(reader->expander, reader->payload.items, expanded, stored, frame_size);
    if (ZSTD_getErrorCode(got) == ZSTD_error_memory_allocation)
        out_of_memory();
    if (ZSTD_isError(got))
        return error_new(ERROR_CORRUPT, "a chunk fails its check (%s)", ZSTD_getErrorName(got));
    for (size_t i = frame_size; i < size; i++)
        if (stored[i])
            return error_new(ERROR_CORRUPT, "a chunk has the wrong size");
    reader->payload.count = got;
    return nullptr;
}

static struct error *read_chunk(struct reader *reader, struct chunk_decoder *decoder)
{
    struct cursor ahead = peek(reader, sizeof(uint32_t));
    size_t size = cursor_u32(&ahead);
    if (ahead.failed || is_at(reader, TRACE_MAGIC))
        return cut_short();
    if (size > MAX_CHUNK_BYTES)
        return error_new(ERROR_CORRUPT, "a chunk is larger than the limit of %d MiB",
                         (int)(MAX_CHUNK_BYTES / MIB));
    ahead = peek(reader, sizeof(uint32_t) + size);
    const uint8_t *stored = cursor_bytes(&ahead, cursor_u32(&ahead));
    if (!stored)
        return cut_short();
    TRY(expand(reader, stored, size));
    TRY(chunk_decoder_decode(decoder, reader->payload.items, reader->payload.count));
    consume(reader, sizeof(uint32_t) + size);
    reader->health->chunks++;
    const struct trace_visitor *visitor = reader->merger.visitor;
    if (visitor->progress)
        visitor->progress(visitor->context, reader->health->bytes);
    return nullptr;
}

static struct error *read_header(struct reader *reader)
{
    if (!is_at(reader, TRACE_MAGIC))
        return error_new(ERROR_CORRUPT, "other data follows a segment");
    struct cursor ahead = peek(reader, HEADER_BYTES);
    cursor_bytes(&ahead, MAGIC_BYTES);
    uint32_t version = cursor_u32(&ahead);
    consume(reader, ahead.failed ? MAGIC_BYTES : HEADER_BYTES);
    if (ahead.failed)
        return cut_short();
    if (!version)
        return error_new(ERROR_CORRUPT, "it has no version");
    if (version > TRACE_VERSION)
        return error_new(
            ERROR_UNSUPPORTED,
            "it has format version %u, and this release reads up to %d; use a newer calrep",
            version, TRACE_VERSION);
    reader->health->version = version;
    reader->health->segments++;
    return nullptr;
}

/* Later chunks depend on the tables of the one that is lost, so reading resumes at a header. */
static void pass_over_fault(struct reader *reader, struct error *fault)
{
    if (!reader->first_fault)
        reader->first_fault_at = reader->health->bytes;
    reader->health->cut_short |= fault->kind == ERROR_TRUNCATED;
    reader->health->damaged |= fault->kind == ERROR_CORRUPT;
    reader->first_fault = error_first(reader->first_fault, fault);
    while (!is_at(reader, TRACE_MAGIC) && !is_at_end(reader)) {
        struct cursor ahead = peek(reader, 1);
        const uint8_t *next = memchr(ahead.at + 1, TRACE_MAGIC[0], cursor_left(&ahead) - 1);
        size_t passed = (next ? next : ahead.end) - ahead.at;
        consume(reader, passed);
        reader->health->unread_bytes += passed;
    }
}

static struct error *read_segment(struct reader *reader, struct stack_decoder *stacks)
{
    AUTO(chunk_decoder_deinit) struct chunk_decoder decoder;
    chunk_decoder_init(&decoder, &reader->merger, stacks, reader->is_previewing);
    struct error *error = read_header(reader);
    while (!error && !decoder.has_ended && !reader->merger.has_failed)
        error = read_chunk(reader, &decoder);
    if (!error)
        return nullptr;
    if (error->kind != ERROR_CORRUPT && error->kind != ERROR_TRUNCATED)
        return error_context(error, "cannot read %s", reader->name);
    pass_over_fault(reader, error);
    return nullptr;
}

static struct error *read_segments(struct reader *reader, struct trace_tables *tables,
                                   const struct trace_visitor *visitor)
{
    reader->merger = (struct merger){reader->name, tables, visitor};
    AUTO(stack_decoder_deinit) struct stack_decoder stacks = {};
    struct error *error = nullptr;
    while (!error && !reader->merger.has_failed && !is_at_end(reader))
        error = read_segment(reader, &stacks);
    TRY(error_first(merger_finish(&reader->merger), error));
    return reader->read_errno ? error_os(reader->read_errno, "cannot read %s", reader->name)
                              : nullptr;
}

/* Leaves the reader at the start again, where it will meet the same faults. */
static struct error *preview(struct reader *reader, struct trace_tables *tables,
                             const struct trace_visitor *visitor)
{
    off_t read_to = lseek(reader->fd, 0, SEEK_CUR), start = read_to - (off_t)reader->buffer.count;
    reader->keeps_all = read_to < 0;
    reader->is_previewing = true;
    TRY(read_segments(reader, tables,
                      &(struct trace_visitor){visitor->preview, .context = visitor->context}));
    if (!reader->keeps_all) {
        reader->buffer.count = 0;
        lseek(reader->fd, start, SEEK_SET);
    }
    reader->consumed = 0;
    reader->is_previewing = false;
    *reader->health = (struct trace_health){};
    error_free(TAKE(reader->first_fault));
    return nullptr;
}

static struct error *refuse_other_file(struct reader *reader)
{
    const char *cure = "; name a file that calrec wrote";
    if (is_at_end(reader))
        cure = " (it is empty); record it again";
    else if (is_at(reader, "PERFILE2"))
        cure = " but a perf recording; convert it with `calrec --import`";
    else if (is_at(reader, "\211CLT"))
        cure = " (its start is cut or altered); copy it again, in binary mode";
    return error_new(ERROR_UNSUPPORTED, "%s is not a trace%s", reader->name, cure);
}

static struct error *report_fault(const struct reader *reader, struct warnings *warnings)
{
    const struct error *fault = reader->first_fault;
    const struct trace_health *health = reader->health;
    AUTO_FREE char *what = text_format("%s is %s at byte %" PRIu64 " (%s)", reader->name,
                                       fault->kind == ERROR_CORRUPT ? "damaged" : "cut short",
                                       reader->first_fault_at, fault->message);
    if (!health->chunks)
        return error_new(fault->kind, "%s, and no part of it is whole; copy or record it again",
                         what);
    warnings_add(warnings, "%s; using the part that is whole, %" PRIu64 " of %" PRIu64 " bytes",
                 what, health->bytes - health->unread_bytes, health->bytes);
    return nullptr;
}

struct error *trace_read(const char *path, struct trace_tables *tables,
                         const struct trace_visitor *visitor, struct warnings *warnings,
                         struct trace_health *health)
{
    *health = (struct trace_health){};
    bool is_input = text_equal(path, "-");
    AUTO_CLOSE int fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_os(errno, "cannot open %s", path);
    AUTO(reader_deinit)
    struct reader reader = {
        .name = is_input ? "standard input" : path,
        .fd = fd,
        .expander = memory_checked(ZSTD_createDCtx()),
        .health = health,
    };
    if (!is_at(&reader, TRACE_MAGIC) && !reader.read_errno)
        return refuse_other_file(&reader);
    if (visitor->preview)
        TRY(preview(&reader, tables, visitor));
    TRY(read_segments(&reader, tables, visitor));
    return reader.first_fault ? report_fault(&reader, warnings) : nullptr;
}

bool trace_is_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO(reader_deinit) struct reader reader = {.fd = fd};
    return fd >= 0 && is_at(&reader, TRACE_MAGIC);
}
