#include "record/import/perf/perf_file.h"

#include "common/clock.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum {
    MAGIC_BYTES = 8,
    PIPE_HEADER_BYTES = 16,
    SECTION_BYTES = 16,
    FEATURE_WORDS = 4,
    MOST_PARTS = 4096,
    RESIDENT_BYTES = 16 * MIB,
};

static void add_part(struct perf_file *file, struct perf_source *source)
{
    ARRAY_PUSH(&file->parts, (struct perf_file_part){source});
}

static struct error *check_magic(struct cursor *in)
{
    const char *magic = cursor_bytes(in, MAGIC_BYTES);
    if (magic && memcmp(magic, "PERFILE2", MAGIC_BYTES) == 0)
        return nullptr;
    if (magic && memcmp(magic, "2ELIFREP", MAGIC_BYTES) == 0)
        return error_new(ERROR_UNSUPPORTED,
                         "it comes from a big-endian machine; report it with perf");
    if (magic && memcmp(magic, "PERFFILE", MAGIC_BYTES) == 0)
        return error_new(ERROR_UNSUPPORTED, "it has the format of Linux 3.3; report it with perf");
    return error_new(ERROR_CORRUPT,
                     "it is not a perf recording; give a file that `perf record` wrote");
}

/* Fails where the section does not lie within the file. */
static struct cursor read_section(struct cursor *in, struct cursor whole)
{
    uint64_t offset = cursor_u64(in), size = cursor_u64(in);
    cursor_bytes(&whole, in->failed ? UINT64_MAX : offset);
    return whole.failed ? whole : cursor_slice(&whole, size);
}

static struct error *read_events(struct perf_file *file, struct cursor entries, uint64_t entry_size,
                                 struct cursor whole)
{
    uint64_t id_bytes = 0;
    while (cursor_left(&entries)) {
        struct cursor attr = cursor_slice(&entries, entry_size - SECTION_BYTES);
        struct cursor ids = read_section(&entries, whole);
        /* Lists that overlap would be read over and over. */
        id_bytes += cursor_left(&ids);
        ids.failed |= id_bytes > cursor_left(&whole);
        TRY(perf_header_add_event(&file->header, attr, ids));
    }
    return file->header.events.count ? nullptr : error_new(ERROR_CORRUPT, "it describes no event");
}

static void read_features(struct perf_file *file, struct cursor bits, struct cursor sections,
                          struct cursor whole)
{
    for (uint64_t word = 0; word < FEATURE_WORDS; word++) {
        for (uint64_t set = cursor_u64(&bits); set; set &= set - 1) {
            struct cursor bytes = read_section(&sections, whole);
            if (!bytes.failed)
                perf_header_add_feature(&file->header, word * 64 + (uint64_t)__builtin_ctzll(set),
                                        bytes);
            else if (!file->damage)
                file->damage =
                    error_new(ERROR_TRUNCATED, "the descriptions at its end are incomplete");
        }
    }
}

static struct error *open_whole(struct perf_file *file, struct cursor whole)
{
    struct cursor in = whole;
    TRY(check_magic(&in));
    if (cursor_u64(&in) == PIPE_HEADER_BYTES) {
        add_part(file, perf_source_over(in));
        return nullptr;
    }
    uint64_t entry_size = cursor_u64(&in);
    struct cursor entries = read_section(&in, whole), data = whole;
    cursor_bytes(&data, cursor_u64(&in));
    uint64_t data_size = cursor_u64(&in);
    cursor_bytes(&in, SECTION_BYTES); /* no longer used */
    if (in.failed || entries.failed || data.failed)
        return error_new(ERROR_CORRUPT, "its header is cut short or damaged; record it again");
    TRY(error_context(read_events(file, entries, entry_size, whole), "its header is not valid"));

    /* perf fills in the size, and adds the descriptions, only when it ends well. */
    if (!data_size && cursor_left(&data))
        file->damage = error_new(ERROR_TRUNCATED, "perf did not finish it");
    else if (data_size > cursor_left(&data))
        file->damage = error_new(ERROR_TRUNCATED, "it is cut short");
    struct cursor records = cursor_slice(&data, file->damage ? cursor_left(&data) : data_size);
    if (!file->damage)
        read_features(file, in, data, whole);
    add_part(file, perf_source_over(records));
    return nullptr;
}

struct error *perf_file_open_bytes(struct perf_file *file, const void *bytes, size_t size)
{
    *file = (struct perf_file){.own_fd = -1};
    return open_whole(file, cursor_over(bytes, size));
}

static struct error *map_file(struct perf_file *file, int fd, struct cursor *whole)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_os(errno, "cannot read it");
    if (!status.st_size)
        return nullptr;
    void *bytes = mmap(nullptr, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_os(errno, "cannot map it");
    *whole = cursor_over(bytes, (size_t)status.st_size);
    ARRAY_PUSH(&file->mappings, *whole);
    return nullptr;
}

static struct error *open_mapped(struct perf_file *file, int fd)
{
    struct cursor whole = {};
    TRY(map_file(file, fd, &whole));
    return open_whole(file, whole);
}

/* The file form has its descriptions at the end, so one that comes down a pipe is stored first. */
static struct error *open_stored(struct perf_file *file, int fd, const void *start, size_t size)
{
    AUTO_FCLOSE FILE *store = tmpfile();
    if (!store)
        return error_os(errno, "cannot make a temporary file for it");
    AUTO_FREE uint8_t *buffer = memory_resize(nullptr, MIB, 1);
    memcpy(buffer, start, size);
    for (ssize_t got = (ssize_t)size; got; got = TEMP_FAILURE_RETRY(read(fd, buffer, MIB)))
        if (got < 0 || fwrite(buffer, (size_t)got, 1, store) != 1 || fflush(store) != 0)
            return error_os(errno, "cannot copy it to a temporary file");
    return open_mapped(file, fileno(store));
}

static struct error *open_stream(struct perf_file *file, int fd)
{
    uint8_t start[PIPE_HEADER_BYTES];
    size_t size = 0;
    for (ssize_t got = 1; got && size < sizeof start; size += (size_t)got)
        if ((got = TEMP_FAILURE_RETRY(read(fd, start + size, sizeof start - size))) < 0)
            return error_os(errno, "cannot read it");
    struct cursor in = cursor_over(start, size);
    TRY(check_magic(&in));
    if (cursor_u64(&in) != PIPE_HEADER_BYTES)
        return open_stored(file, fd, start, size);
    add_part(file, perf_source_from_fd(fd));
    return nullptr;
}

/* "data" is a file like any other, and data.0, data.1 and so on hold bare records. */
static struct error *open_folder(struct perf_file *file, int folder)
{
    AUTO_CLOSE int fd = openat(folder, "data", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_new(
            ERROR_MISSING,
            "it is a folder, but not one that `perf record` wrote; give the perf.data");
    TRY(open_mapped(file, fd));
    for (int i = 0; i < MOST_PARTS; i++) {
        AUTO_FREE char *name = text_format("data.%d", i);
        AUTO_CLOSE int part = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (part < 0)
            return errno == ENOENT ? nullptr : error_os(errno, "cannot open its part %s", name);
        struct cursor records = {};
        TRY(map_file(file, part, &records));
        add_part(file, perf_source_over(records));
    }
    return error_new(ERROR_LIMIT, "it has more than %d parts", MOST_PARTS);
}

struct error *perf_file_open(struct perf_file *file, const char *path)
{
    *file = (struct perf_file){.own_fd = -1};
    int fd = STDIN_FILENO;
    if (!text_equal(path, "-"))
        fd = file->own_fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_os(errno, "cannot open it");
    file->written_at = status.st_mtim;
    if (S_ISDIR(status.st_mode))
        return open_folder(file, fd);
    if (S_ISREG(status.st_mode))
        return open_mapped(file, fd);
    if (isatty(fd))
        return error_new(ERROR_USAGE, "it is a terminal; pipe `perf record -o -` into calrec");
    clock_gettime(CLOCK_REALTIME, &file->written_at);
    file->is_stream = true;
    return open_stream(file, fd);
}

void perf_file_deinit(struct perf_file *file)
{
    perf_order_deinit(&file->order);
    ARRAY_EACH (part, &file->parts)
        perf_source_destroy(part->source);
    ARRAY_EACH (mapping, &file->mappings)
        munmap((void *)mapping->at, cursor_left(mapping));
    ARRAY_FREE(&file->parts);
    ARRAY_FREE(&file->mappings);
    perf_header_deinit(&file->header);
    error_free(TAKE(file->damage));
    close_at_exit(&file->own_fd);
}

static void hold(struct perf_file *file, struct perf_file_part *part,
                 struct perf_source_record next)
{
    size_t event;
    struct sample sample;
    bool is_sample = next.record->type == PERF_RECORD_SAMPLE;
    if (!perf_header_find_event(&file->header, next.record, &event) ||
        !(is_sample ? decode_sample : decode_trailer)(&file->header.events.items[event].attr,
                                                      next.record, &sample)) {
        file->bad_records++;
        return;
    }
    /* Without times on the other records, the order of the file is all that there is. */
    if (!file->header.events.items[event].attr.sample_id_all || sample.time_ns == UINT64_MAX)
        sample.time_ns = 0;
    part->latest_ns = MAX(part->latest_ns, sample.time_ns);
    perf_order_add(&file->order, next, event, &sample);
}

/* Pages that have been read would count as calrec's memory. A held record's come back on use. */
static void release_pages(struct perf_file *file)
{
    ARRAY_EACH (mapping, &file->mappings)
        madvise((void *)mapping->at, cursor_left(mapping), MADV_DONTNEED);
    file->resident_bytes = 0;
}

static struct error *read_one(struct perf_file *file, struct perf_file_part *part, bool *is_at_end)
{
    struct perf_source_record next;
    TRY(perf_source_next(part->source, &next));
    *is_at_end = !next.record;
    if (!next.record)
        return nullptr;
    if (next.is_lasting && (file->resident_bytes += next.record->size) > RESIDENT_BYTES)
        release_pages(file);
    uint32_t type = next.record->type;
    file->has_hardware_trace |= type == PERF_TOOL_AUXTRACE;
    file->has_counts |= type == PERF_TOOL_STAT;
    if (type == PERF_TOOL_FINISHED_ROUND && file->mappings.count <= 1)
        perf_order_end_round(&file->order);
    if (type >= PERF_TOOL_FIRST)
        return perf_header_add_record(&file->header, next.record);
    hold(file, part, next);
    return nullptr;
}

const struct perf_record *perf_file_next(struct perf_file *file)
{
    const struct perf_record *held;
    while (!(held = perf_order_take(&file->order, !file->parts.count)) && file->parts.count) {
        struct perf_file_part *behind = file->parts.items;
        ARRAY_EACH (part, &file->parts)
            if (part->latest_ns < behind->latest_ns)
                behind = part;
        bool is_at_end = false;
        struct error *damage = read_one(file, behind, &is_at_end);
        if (damage || is_at_end) {
            file->damage = error_first(file->damage, damage);
            perf_source_destroy(behind->source);
            *behind = file->parts.items[--file->parts.count];
        }
    }
    return held;
}

bool perf_file_is_of_this_boot(const struct perf_file *file)
{
    struct utsname system;
    const char *host = file->header.texts[PERF_TEXT_HOST],
               *kernel = file->header.texts[PERF_TEXT_KERNEL];
    return uname(&system) == 0 && host && text_equal(host, system.nodename) && kernel &&
           text_equal(kernel, system.release) &&
           timespec_ns(file->written_at) > clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
}
