#pragma once

#include "common/text/text.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int tool_main(int argc, char **argv);

/* A file in memory with these bytes. */
static inline int fuzz_file(const void *bytes, size_t size)
{
    int fd = memfd_create("input", 0);
    if (fd < 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size)
        abort();
    return fd;
}

/* Runs the tool with the words of `command`, and the path of the file after them. */
static inline void fuzz_tool(const char *command, int fd)
{
    AUTO_FREE char *line = text_format("tool %s /dev/fd/%d", command, fd);
    char *words[32] = {0};
    int count = 0;
    for (char *rest = line; rest;)
        words[count++] = strsep(&rest, " ");
    tool_main(count, words);
}
