#include "analyze/export/gzip.h"

enum {
    BLOCK_BYTES = 512 * KIB,
    OUTPUT_BYTES = 64 * KIB,
    GZIP_WINDOW_BITS = 15 + 16,
    USUAL_MEMORY_LEVEL = 8,
};

void gzip_start(struct gzip *gzip, FILE *out)
{
    *gzip = (struct gzip){out};
    if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, USUAL_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
}

static void compress_bytes(struct gzip *gzip, byte_array *bytes, int flush)
{
    uint8_t output[OUTPUT_BYTES];
    gzip->stream.next_in = bytes->items;
    gzip->stream.avail_in = bytes->count;
    do {
        gzip->stream.next_out = output;
        gzip->stream.avail_out = sizeof output;
        deflate(&gzip->stream, flush);
        fwrite(output, 1, sizeof output - gzip->stream.avail_out, gzip->out);
    } while (!gzip->stream.avail_out);
    bytes->count = 0;
}

static void compress_block(void *context)
{
    struct gzip *gzip = context;
    compress_bytes(gzip, &gzip->compressing, Z_NO_FLUSH);
}

uint8_t *gzip_extend(struct gzip *gzip, size_t size)
{
    byte_array *filling = &gzip->filling;
    if (filling->count >= BLOCK_BYTES) {
        background_wait(&gzip->background);
        byte_array emptied = gzip->compressing;
        gzip->compressing = *filling;
        *filling = emptied;
        background_start(&gzip->background, true, compress_block, gzip);
    }
    ARRAY_RESERVE(filling, filling->count + size);
    filling->count += size;
    return filling->items + filling->count - size;
}

void gzip_finish(struct gzip *gzip)
{
    background_wait(&gzip->background);
    compress_bytes(gzip, &gzip->filling, Z_FINISH);
    deflateEnd(&gzip->stream);
    free(gzip->filling.items);
    free(gzip->compressing.items);
}
