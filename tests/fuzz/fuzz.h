/* What the targets share. Each aborts where it sees a wrong answer, not only on a crash. */
#pragma once

#include "common/cursor.h"
#include "common/text/text.h"
#include "format/reader.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
/* calrep's own main. */
int tool_main(int argc, char **argv);

/* A file in memory with these bytes. */
static inline int fuzz_file(const void *bytes, size_t size)
{
    int fd = memfd_create("input", 0);
    if (fd < 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size)
        abort();
    return fd;
}

/* The caller frees the items. */
static inline byte_array fuzz_contents(int fd)
{
    byte_array bytes = {};
    ARRAY_EXTEND(&bytes, (size_t)lseek(fd, 0, SEEK_END));
    if (pread(fd, bytes.items, bytes.count, 0) != (ssize_t)bytes.count)
        abort();
    return bytes;
}

/* Takes what stands before the next separator, or else the rest. */
static inline struct cursor fuzz_take(struct cursor *in, const char *separator)
{
    const uint8_t *end = memmem(in->at, cursor_left(in), separator, strlen(separator));
    struct cursor piece = cursor_slice(in, end ? (size_t)(end - in->at) : cursor_left(in));
    if (end)
        cursor_bytes(in, strlen(separator));
    return piece;
}

static inline char *fuzz_text(struct cursor bytes)
{
    return memory_checked(strndup((const char *)bytes.at, cursor_left(&bytes)));
}

/* Runs calrep with the words of a line, and gives its status. */
PRINTF_LIKE(1) static inline int fuzz_calrep(const char *format, ...)
{
    AUTO_FREE char *line = TEXT_OF_ARGUMENTS(format);
    AUTO_ARRAY ARRAY(char *) words = {};
    ARRAY_PUSH(&words, program_invocation_name);
    for (char *rest = line, *word; (word = strtok_r(rest, " ", &rest));)
        ARRAY_PUSH(&words, word);
    ARRAY_PUSH(&words, nullptr);
    return tool_main((int)words.count - 1, words.items);
}

static inline struct error *fuzz_ignore_batch(void *, const struct trace_batch *)
{
    return nullptr;
}

/* What a tool has written must read back without a complaint. */
static inline void fuzz_check_trace(int fd)
{
    AUTO_FREE char *path = text_format("/dev/fd/%d", fd);
    AUTO(trace_tables_deinit) struct trace_tables tables;
    AUTO(warnings_deinit) struct warnings warnings = {};
    struct trace_health health;
    trace_tables_init(&tables);
    if (trace_read(path, &tables, &(struct trace_visitor){fuzz_ignore_batch}, &warnings, &health) ||
        health.damaged || health.cut_short)
        abort();
}
