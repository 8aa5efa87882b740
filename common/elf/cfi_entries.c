#include "common/elf/cfi_entries.h"

#include "common/containers/guide.h"
#include "common/containers/map.h"
#include "common/elf/debug_section.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

static constexpr uint64_t MAX_UNPACKED_BYTES = 256 * MIB;

enum {
    MAX_COMMONS = 1 << 20
};

/* As in .eh_frame_hdr, which is searched in place. Both are relative to a base. */
struct [[gnu::packed]] index_item {
    int32_t start, entry;
};

struct cfi_entries {
    const struct elf_file *file;
    enum cfi_kind kind;
    Elf_Data section;
    uint64_t section_address;
    void *unpacked;

    const struct index_item *index;
    size_t count;
    uint64_t start_base, entry_base;
    ARRAY(struct index_item) built_index;
    struct guide guide;

    ARRAY(struct cfi_common) commons;
    struct map common_at; /* by offset: its position plus 1 */
};

static uint64_t read_number(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return cfi_signed(cursor, 4);
    case DW_EH_PE_udata2:
        return cursor_uint(cursor, 2);
    case DW_EH_PE_sdata2:
        return cfi_signed(cursor, 2);
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    case DW_EH_PE_sleb128:
        return cfi_signed_varint(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

/* `here` is the address of the cursor's next byte. */
static uint64_t read_address(struct cursor *cursor, uint8_t encoding, uint64_t here)
{
    uint8_t base = encoding & 0xf0;
    if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel)
        cursor_fail(cursor);
    return read_number(cursor, encoding) + (base == DW_EH_PE_pcrel ? here : 0);
}

/* 0 on success, as dwarf_next_cfi. `next` is left alone if there is no way on. */
static int read_record(struct cfi_entries *entries, uint64_t offset, Dwarf_Off *next,
                       Dwarf_CFI_Entry *record)
{
    if (offset >= entries->section.d_size)
        return 1;
    return dwarf_next_cfi(entries->file->header.e_ident, &entries->section,
                          entries->kind == CFI_EH_FRAME, offset, next, record);
}

static bool read_augmentation(const Dwarf_CIE *cie, struct cfi_common *common)
{
    common->has_augmentation = cie->augmentation[0] == 'z';
    struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);
    for (const char *letter = cie->augmentation + common->has_augmentation; *letter; letter++) {
        if (*letter == 'R')
            common->address_encoding = cursor_uint(&data, 1);
        else if (*letter == 'L')
            cursor_uint(&data, 1);
        else if (*letter == 'P')
            read_number(&data, cursor_uint(&data, 1));
        else if (*letter == 'S')
            common->is_signal_frame = true;
        else if (*letter != 'B' && *letter != 'G') /* aarch64's signing key and tagged stack */
            return false;
    }
    return !data.failed;
}

static struct cfi_common read_common(struct cfi_entries *entries, uint64_t offset)
{
    struct cfi_common common = {.program.failed = true};
    Dwarf_Off next;
    Dwarf_CFI_Entry record;
    if (read_record(entries, offset, &next, &record) != 0 || !dwarf_cfi_cie_p(&record))
        return common;
    const Dwarf_CIE *cie = &record.cie;
    if (cie->initial_instructions > cie->initial_instructions_end ||
        !read_augmentation(cie, &common))
        return common;
    common.program = (struct cursor){cie->initial_instructions, cie->initial_instructions_end};
    common.code_factor = cie->code_alignment_factor;
    common.data_factor = cie->data_alignment_factor;
    common.return_column = cie->return_address_register;
    return common;
}

static bool find_common(struct cfi_entries *entries, uint64_t offset, struct cfi_common *common)
{
    uint32_t position = map_get(&entries->common_at, offset);
    if (!position && entries->commons.count == MAX_COMMONS)
        return false;
    if (!position) {
        ARRAY_PUSH(&entries->commons, read_common(entries, offset));
        position = entries->commons.count;
        map_put(&entries->common_at, offset, position);
    }
    *common = entries->commons.items[position - 1];
    return !common->program.failed;
}

static bool read_entry(struct cfi_entries *entries, uint64_t offset, Dwarf_Off *next,
                       struct cfi_entry *entry)
{
    Dwarf_CFI_Entry record;
    if (read_record(entries, offset, next, &record) != 0 || dwarf_cfi_cie_p(&record) ||
        record.fde.start > record.fde.end ||
        !find_common(entries, record.fde.CIE_pointer, &entry->common))
        return false;
    struct cursor body = {record.fde.start, record.fde.end};
    uint64_t here = entries->section_address + (body.at - (const uint8_t *)entries->section.d_buf);
    entry->range.start = read_address(&body, entry->common.address_encoding, here);
    entry->range.size = read_number(&body, entry->common.address_encoding);
    if (entry->common.has_augmentation)
        cursor_bytes(&body, cursor_varint(&body));
    entry->program = body;
    return !body.failed && entry->range.size;
}

static int compare_items(const void *a, const void *b)
{
    return COMPARE(((const struct index_item *)a)->start, ((const struct index_item *)b)->start);
}

static void build_index(struct cfi_entries *entries)
{
    uint64_t lowest = UINT64_MAX;
    ARRAY_EACH (segment, &entries->file->segments)
        if (segment->p_flags & PF_X)
            lowest = MIN(lowest, segment->p_vaddr);
    entries->start_base = lowest - INT32_MIN;
    for (Dwarf_Off offset = 0, next = 0; offset <= INT32_MAX; offset = next) {
        struct cfi_entry entry;
        /* Linkers leave the entries of discarded functions in .debug_frame, at address 0. */
        if (read_entry(entries, offset, &next, &entry) && entry.range.start &&
            entry.range.start - lowest <= UINT32_MAX)
            ARRAY_PUSH(&entries->built_index,
                       {(int32_t)(entry.range.start - entries->start_base), (int32_t)offset});
        if (next <= offset)
            break;
    }
    ARRAY_SORT(&entries->built_index, compare_items);
    entries->index = entries->built_index.items;
    entries->count = entries->built_index.count;
}

static void set_section(struct cfi_entries *entries, uint64_t address, uint64_t size)
{
    size_t available = 0;
    entries->section.d_buf = (void *)elf_file_bytes_at(entries->file, address, &available);
    entries->section.d_size = MIN(size, available);
    entries->section_address = address;
}

/* The program header is there even where the section headers are gone. */
static bool open_linker_index(struct cfi_entries *entries)
{
    GElf_Phdr segment = {};
    for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
        if (!gelf_getphdr(entries->file->elf, i, &segment))
            return false;
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(entries->file, segment.p_vaddr, &available);
    struct cursor header = cursor_over(bytes, available);
    uint8_t version = cursor_uint(&header, 1), section_encoding = cursor_uint(&header, 1);
    uint8_t count_encoding = cursor_uint(&header, 1), index_encoding = cursor_uint(&header, 1);
    uint64_t section_address = read_address(&header, section_encoding, segment.p_vaddr + 4);
    uint64_t count = read_number(&header, count_encoding);
    entries->index = cursor_items(&header, count, sizeof *entries->index);
    if (header.failed || !count || version != 1 ||
        index_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;
    set_section(entries, section_address, UINT64_MAX);
    entries->count = count;
    entries->start_base = segment.p_vaddr;
    entries->entry_base = segment.p_vaddr - section_address;
    return true;
}

static void open_eh_frame(struct cfi_entries *entries)
{
    GElf_Shdr header;
    if (open_linker_index(entries) || !elf_file_section(entries->file, ".eh_frame", &header))
        return;
    set_section(entries, header.sh_addr, header.sh_size);
    build_index(entries);
}

static void open_debug_frame(struct cfi_entries *entries)
{
    struct debug_section section;
    struct error *error = debug_section_find(entries->file, ".debug_frame", &section);
    if (!error && section.size && section.compression && section.size <= MAX_UNPACKED_BYTES) {
        entries->unpacked = NEW_N(uint8_t, section.size);
        error = debug_section_expand(&section, entries->unpacked);
    }
    void *bytes = error || section.compression ? entries->unpacked : (void *)section.stored;
    if (!error && bytes) {
        entries->section = (Elf_Data){.d_buf = bytes, .d_size = section.size};
        build_index(entries);
    }
    error_free(error);
}

static uint64_t start_of(const void *context, size_t item)
{
    const struct cfi_entries *entries = context;
    return entries->start_base + entries->index[item].start;
}

struct cfi_entries *cfi_entries_create(const struct elf_file *file, enum cfi_kind kind)
{
    struct cfi_entries *entries = NEW(struct cfi_entries);
    entries->file = file;
    entries->kind = kind;
    if (file->header.e_ident[EI_CLASS] == ELFCLASS64)
        (kind == CFI_EH_FRAME ? open_eh_frame : open_debug_frame)(entries);
    guide_init(&entries->guide, entries->count, start_of, entries);
    return entries;
}

void cfi_entries_destroy(struct cfi_entries *entries)
{
    if (!entries)
        return;
    free(entries->unpacked);
    free(entries->built_index.items);
    guide_deinit(&entries->guide);
    free(entries->commons.items);
    map_deinit(&entries->common_at);
    free(entries);
}

size_t cfi_entries_count(const struct cfi_entries *entries)
{
    return entries->count;
}

bool cfi_entries_at(struct cfi_entries *entries, size_t index, struct cfi_entry *entry)
{
    Dwarf_Off next;
    return read_entry(entries, entries->entry_base + entries->index[index].entry, &next, entry);
}

static size_t count_up_to(const struct cfi_entries *entries, uint64_t address)
{
    return GUIDED_PARTITION_POINT(&entries->guide, address, at, start_of(entries, at) <= address);
}

bool cfi_entries_find(struct cfi_entries *entries, uint64_t address, struct cfi_entry *entry)
{
    size_t next = count_up_to(entries, address);
    return next && cfi_entries_at(entries, next - 1, entry) &&
           address_range_covers(entry->range, address);
}

uint64_t cfi_entries_next_start(const struct cfi_entries *entries, uint64_t address)
{
    size_t next = count_up_to(entries, address);
    return next < entries->count ? start_of(entries, next) : UINT64_MAX;
}
