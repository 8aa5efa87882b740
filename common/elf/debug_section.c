#include "common/elf/debug_section.h"

#include "common/cursor.h"
#include "common/text/text.h"

#include <libdeflate.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

enum {
    MAX_EXPANSION = 1032 /* deflate's own limit; DWARF shrinks by a factor of 3 to 10 */
};

static void read_standard_header(struct cursor *bytes, bool is_64_bit,
                                 struct debug_section *section)
{
    section->compression = (uint32_t)cursor_uint(bytes, is_64_bit ? 8 : 4);
    section->size = cursor_uint(bytes, is_64_bit ? 8 : 4);
    cursor_uint(bytes, is_64_bit ? 8 : 4);
}

/* "ZLIB", and the size in big-endian order. */
static void read_gnu_header(struct cursor *bytes, struct debug_section *section)
{
    cursor_u32(bytes);
    section->compression = ELFCOMPRESS_ZLIB;
    section->size = __builtin_bswap64(cursor_u64(bytes));
}

struct error *debug_section_find(const struct elf_file *file, const char *name,
                                 struct debug_section *section)
{
    *section = (struct debug_section){name};
    GElf_Shdr header;
    AUTO_FREE char *gnu_name = text_format(".z%s", name + 1);
    Elf_Scn *standard = elf_file_section(file, name, &header);
    Elf_Scn *found = standard ? standard : elf_file_section(file, gnu_name, &header);
    if (!found || header.sh_type == SHT_NOBITS || !header.sh_size)
        return nullptr;
    const Elf_Data *data = elf_rawdata(found, nullptr);
    struct cursor bytes = cursor_over(data ? data->d_buf : nullptr, data ? data->d_size : 0);
    if (!standard)
        read_gnu_header(&bytes, section);
    else if (header.sh_flags & SHF_COMPRESSED)
        read_standard_header(&bytes, gelf_getclass(file->elf) == ELFCLASS64, section);
    else
        section->size = cursor_left(&bytes);
    section->stored = bytes.at;
    section->stored_size = cursor_left(&bytes);
    uint64_t most = section->stored_size * (section->compression ? MAX_EXPANSION : 1);
    if (data && !bytes.failed && section->size <= most)
        return nullptr;
    section->size = 0;
    return error_new(ERROR_CORRUPT, "%s is damaged", name);
}

static bool inflate_section(const struct debug_section *section, void *into)
{
    struct libdeflate_decompressor *inflater = memory_checked(libdeflate_alloc_decompressor());
    enum libdeflate_result result = libdeflate_zlib_decompress(
        inflater, section->stored, section->stored_size, into, section->size, nullptr);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS;
}

struct error *debug_section_expand(const struct debug_section *section, void *into)
{
    bool is_whole = true;
    if (!section->size)
        return nullptr;
    if (!section->compression)
        memcpy(into, section->stored, section->size);
    else if (section->compression == ELFCOMPRESS_ZLIB)
        is_whole = inflate_section(section, into);
    else if (section->compression == ELFCOMPRESS_ZSTD)
        is_whole = ZSTD_decompress(into, section->size, section->stored, section->stored_size) ==
                   section->size;
    else
        return error_new(ERROR_UNSUPPORTED, "%s is compressed in an unknown way", section->name);
    return is_whole ? nullptr : error_new(ERROR_CORRUPT, "%s does not decompress", section->name);
}
