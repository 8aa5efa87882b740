#include "common/elf/frame_index.h"

#include "common/cursor.h"
#include "common/sorted.h"

#include <dwarf.h>

/* Version 1, and the encodings that GNU ld, gold, lld and mold all write. */
static const uint8_t usual_header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                       DW_EH_PE_datarel | DW_EH_PE_sdata4};

struct index_entry {
    int32_t function, description; /* from the table's base */
};

static struct cursor cursor_at(const struct elf_file *file, uint64_t address)
{
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(file, address, &available);
    return cursor_over(bytes, available);
}

struct frame_index frame_index_of(const struct elf_file *file)
{
    struct frame_index index = {file};
    GElf_Shdr header;
    if (!elf_file_section(file, ".eh_frame_hdr", &header) || header.sh_type == SHT_NOBITS)
        return index;
    struct cursor table = cursor_at(file, header.sh_addr);
    const void *encodings = cursor_bytes(&table, sizeof usual_header);
    cursor_u32(&table);
    uint32_t count = cursor_u32(&table);
    index.entries = cursor_items(&table, count, sizeof(struct index_entry));
    index.base = header.sh_addr;
    if (encodings && !table.failed && memcmp(encodings, usual_header, sizeof usual_header) == 0)
        index.count = count;
    return index;
}

static struct index_entry entry_at(const struct frame_index *index, size_t position)
{
    struct index_entry entry;
    memcpy(&entry, index->entries + position * sizeof entry, sizeof entry);
    return entry;
}

static size_t first_above(const struct frame_index *index, uint64_t address)
{
    return PARTITION_POINT(index->count, at, index->base + entry_at(index, at).function <= address);
}

uint64_t frame_index_next_start(const struct frame_index *index, uint64_t address)
{
    size_t next = first_above(index, address);
    return next < index->count ? index->base + entry_at(index, next).function : UINT64_MAX;
}

bool frame_index_bounds(const struct frame_index *index, uint64_t address, uint64_t *start,
                        uint64_t *size)
{
    size_t next = first_above(index, address);
    if (!next)
        return false;
    struct index_entry entry = entry_at(index, next - 1);
    /* After the description's length and its CIE come the start and the size, in one encoding. */
    uint64_t fields_address = index->base + entry.description + 8;
    struct cursor fields = cursor_at(index->file, fields_address);
    uint64_t described = fields_address + (int32_t)cursor_u32(&fields);
    uint64_t length = cursor_u32(&fields);
    if (described != index->base + entry.function || address - described >= length)
        return false;
    *start = described;
    *size = length;
    return true;
}
