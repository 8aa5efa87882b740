#include "common/elf/symbols/mini_debug_info.h"

#include <lzma.h>

static constexpr uint64_t MAX_BYTES = 256 * MIB;

struct elf_file *mini_debug_info_open(const struct elf_file *file)
{
    struct cursor packed = elf_file_section_bytes(file, ".gnu_debugdata");
    if (!cursor_left(&packed))
        return nullptr;
    lzma_stream stream = {.next_in = packed.at, .avail_in = cursor_left(&packed)};
    AUTO_ARRAY byte_array image = {};
    lzma_ret status = lzma_stream_decoder(&stream, MAX_BYTES, 0);
    while (status == LZMA_OK && image.count < MAX_BYTES) {
        ARRAY_RESERVE(&image, image.count + 64 * KIB);
        stream.next_out = image.items + image.count;
        stream.avail_out = image.capacity - image.count;
        status = lzma_code(&stream, LZMA_FINISH);
        image.count = stream.total_out;
    }
    lzma_end(&stream);
    struct elf_file *inner = nullptr;
    if (status == LZMA_STREAM_END)
        error_free(elf_file_from_image(TAKE(image.items), image.count, &inner));
    return inner;
}
