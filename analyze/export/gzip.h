/* Writes a gzip stream. One block is compressed in the background while the next one fills. */
#pragma once

#include "common/background.h"
#include "common/containers/array.h"

#include <zlib.h>

/* It must not move. */
struct gzip {
    FILE *out;
    z_stream stream;
    byte_array filling, compressing;
    struct background background;
};

void gzip_start(struct gzip *gzip, FILE *out);
/* Where the next `size` bytes go. They must be written before the next call. */
uint8_t *gzip_extend(struct gzip *gzip, size_t size);
/* The caller checks `out` for errors. */
void gzip_finish(struct gzip *gzip);
