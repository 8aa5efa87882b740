#include "analyze/symbols/dwarf/split.h"

#include "analyze/symbols/dwarf/entry.h"

#include <dwarf.h>

struct split_file *split_file_open(const char *path)
{
    struct split_file *split = NEW(struct split_file);
    struct error *error = elf_file_open(path, &split->file);
    if (!error)
        error = dwarf_sections_read(&split->sections, split->file, ".dwo");
    if (error)
        split_file_close(TAKE(split));
    error_free(error);
    return split;
}

void split_file_close(struct split_file *split)
{
    if (!split)
        return;
    dwarf_sections_deinit(&split->sections);
    elf_file_close(split->file);
    free(split);
}

/* The section that a column of a package's index is about, or -1 if it is not needed. */
static int section_of_column(uint32_t column, unsigned version)
{
    switch (column) {
    case DW_SECT_INFO:
        return SECTION_INFO;
    case DW_SECT_ABBREV:
        return SECTION_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return SECTION_STR_OFFSETS;
    case DW_SECT_RNGLISTS: /* GNU's version 2 has macros here */
        return version == 5 ? SECTION_RNGLISTS : -1;
    default:
        return -1;
    }
}

static uint64_t item_at(struct cursor items, uint64_t position, size_t size)
{
    cursor_items(&items, position, size);
    return cursor_uint(&items, size);
}

/* Narrows a package's sections to one unit's parts. DWARF 5, section 7.3.5, has the layout. */
static bool select_unit(struct dwarf_sections *sections, uint64_t id)
{
    struct cursor index = sections->of[SECTION_CU_INDEX];
    unsigned version = (uint16_t)cursor_u32(&index);
    uint64_t columns = cursor_u32(&index), units = cursor_u32(&index), slots = cursor_u32(&index);
    struct cursor ids = cursor_slice(&index, slots * 8), rows = cursor_slice(&index, slots * 4);
    struct cursor kinds = cursor_slice(&index, columns * 4);
    uint64_t row = 0, slot = id, step = id >> 32 | 1;
    for (uint64_t probes = 0; probes < slots && !index.failed; probes++, slot += step) {
        row = item_at(rows, slot & (slots - 1), 4);
        if (!row || item_at(ids, slot & (slots - 1), 8) == id)
            break;
    }
    for (uint64_t column = 0; row && column < columns; column++) {
        int section = section_of_column(item_at(kinds, column, 4), version);
        if (section < 0)
            continue;
        struct cursor *whole = &sections->of[section];
        cursor_bytes(whole, item_at(index, (row - 1) * columns + column, 4));
        *whole = cursor_slice(whole, item_at(index, (units + row - 1) * columns + column, 4));
    }
    return row;
}

static struct cursor from_offset(struct cursor section, uint64_t offset)
{
    cursor_bytes(&section, offset);
    return section;
}

Dwarf *split_file_unit(const struct split_file *split, Dwarf_Die *skeleton,
                       const struct dwarf_sections *skeleton_sections, Dwarf_Die *unit)
{
    uint64_t wanted_id, id;
    if (!split || dwarf_cu_info(skeleton->cu, nullptr, nullptr, nullptr, nullptr, &wanted_id,
                                nullptr, nullptr) != 0)
        return nullptr;
    struct dwarf_sections view = split->sections;
    if (cursor_left(&view.of[SECTION_CU_INDEX]) && !select_unit(&view, wanted_id))
        return nullptr;
    /* Addresses stay in the binary, and so do DWARF 4's ranges. */
    view.of[SECTION_ADDR] = from_offset(skeleton_sections->of[SECTION_ADDR],
                                        entry_number(skeleton, DW_AT_addr_base) +
                                            entry_number(skeleton, DW_AT_GNU_addr_base));
    view.of[SECTION_RANGES] = from_offset(skeleton_sections->of[SECTION_RANGES],
                                          entry_number(skeleton, DW_AT_GNU_ranges_base));
    Dwarf *dwarf = dwarf_sections_open(&view);
    uint8_t type;
    for (Dwarf_CU *at = nullptr;
         dwarf_get_units(dwarf, at, &at, nullptr, &type, unit, nullptr) == 0;)
        if (type == DW_UT_split_compile &&
            dwarf_cu_info(at, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr) == 0 &&
            id == wanted_id)
            return dwarf;
    dwarf_sections_close(dwarf);
    return nullptr;
}
