#include "analyze/symbols/dwarf/debug_info.h"

#include "analyze/symbols/dwarf/entry.h"
#include "analyze/symbols/dwarf/line_table.h"
#include "analyze/symbols/dwarf/scopes.h"
#include "analyze/symbols/dwarf/split.h"
#include "common/text/text.h"

#include <dwarf.h>

struct unit_contents {
    struct line_table lines;
    struct scopes scopes;
    struct split_file *dwo;
    Dwarf *split_dwarf;
    unsigned flaws;
};

struct unit {
    Dwarf_Die entry;
    struct unit_contents *contents; /* once it is hit */
};

struct debug_info {
    struct debug_search *search;
    const struct module_files *files;
    struct string_pool *strings;
    struct dwarf_sections sections, dwz_sections;
    Dwarf *dwarf, *dwz_dwarf;
    struct module_files dwz_files;
    struct split_file *package;
    bool sought_package, is_damaged;
    uint64_t lowest_address;
    ARRAY(struct unit) units;
    span_array unit_ranges;
};

static uint64_t lowest_code_address(const struct elf_file *file)
{
    uint64_t lowest = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            lowest = MIN(lowest, header.sh_addr);
    return lowest;
}

/* dwz moves what several files share into one more, which a path and a build-id identify. */
static struct error *open_dwz_file(struct debug_info *info, const struct found_file *owner)
{
    struct cursor link = elf_file_section_bytes(owner->elf, ".gnu_debugaltlink");
    const char *name = cursor_text(&link);
    if (!cursor_left(&link))
        return nullptr;
    AUTO_FREE char *path = path_beside(owner->path, name);
    AUTO_FREE char *build_id = text_hex(link.at, cursor_left(&link));
    module_files_init(&info->dwz_files, path, build_id, 0);
    const struct found_file *found =
        debug_search_find(info->search, &info->dwz_files, FILE_WITH_DWARF);
    if (!found)
        return nullptr;
    TRY(error_context(dwarf_sections_read(&info->dwz_sections, found->elf, ""), "%s", found->path));
    info->dwz_dwarf = dwarf_sections_open(&info->dwz_sections);
    dwarf_setalt(info->dwarf, info->dwz_dwarf);
    return nullptr;
}

/* From each unit's first entry: clang and rustc may write no .debug_aranges. */
static void index_units(struct debug_info *info)
{
    struct code_limits limits = {info->lowest_address};
    Dwarf_CU *unit = nullptr;
    Dwarf_Die entry;
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(info->dwarf, unit, &unit, nullptr, &type, &entry, nullptr)) ==
           0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton && type != DW_UT_split_compile)
            continue;
        info->is_damaged |= dwarf_tag(&entry) == DW_TAG_invalid;
        scope_ranges(&entry, &limits, info->units.count, &info->unit_ranges);
        ARRAY_PUSH(&info->units, {entry});
    }
    info->is_damaged |= status < 0 || !info->unit_ranges.count;
    scope_ranges_sort(&info->unit_ranges);
}

static struct error *read_debug_info(struct debug_info *info, const struct found_file *file)
{
    TRY(dwarf_sections_read(&info->sections, file->elf, ""));
    info->dwarf = dwarf_sections_open(&info->sections);
    if (!info->dwarf)
        return error_new(ERROR_CORRUPT, "%s", dwarf_errmsg(-1));
    TRY(open_dwz_file(info, file));
    info->lowest_address = lowest_code_address(file->elf);
    index_units(info);
    return nullptr;
}

struct error *debug_info_open(struct debug_search *search, const struct module_files *files,
                              struct string_pool *strings, struct debug_info **info)
{
    *info = NEW(struct debug_info);
    **info = (struct debug_info){search, files, strings};
    struct error *error = read_debug_info(*info, files->of[FILE_WITH_DWARF]);
    if (error)
        debug_info_close(TAKE(*info));
    return error;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    ARRAY_EACH (unit, &info->units) {
        if (!unit->contents)
            continue;
        line_table_deinit(&unit->contents->lines);
        scopes_deinit(&unit->contents->scopes);
        dwarf_sections_close(unit->contents->split_dwarf);
        split_file_close(unit->contents->dwo);
        free(unit->contents);
    }
    free(info->units.items);
    free(info->unit_ranges.items);
    split_file_close(info->package);
    dwarf_sections_close(info->dwarf);
    dwarf_sections_close(info->dwz_dwarf);
    dwarf_sections_deinit(&info->sections);
    dwarf_sections_deinit(&info->dwz_sections);
    module_files_deinit(&info->dwz_files);
    free(info);
}

/* Sought once. nullptr if there is none. */
static const struct split_file *package_of(struct debug_info *info)
{
    if (TAKE_LEAVING(info->sought_package, true))
        return info->package;
    AUTO_FREE char *path = text_format("%s.dwp", info->files->path);
    AUTO(name_array_free)
    name_array paths = debug_search_companions(info->search, info->files, path);
    for (size_t i = 0; i < paths.count && !info->package; i++)
        info->package = split_file_open(paths.items[i]);
    return info->package;
}

static void open_dwo(struct debug_info *info, Dwarf_Die *skeleton, const char *name,
                     struct unit_contents *contents, Dwarf_Die *unit)
{
    const char *folder = entry_text(skeleton, DW_AT_comp_dir);
    AUTO_FREE char *path =
        folder && *name != '/' ? text_format("%s/%s", folder, name) : text_copy(name);
    AUTO(name_array_free)
    name_array paths = debug_search_companions(info->search, info->files, path);
    for (size_t i = 0; i < paths.count && !contents->split_dwarf; i++) {
        split_file_close(contents->dwo);
        contents->dwo = split_file_open(paths.items[i]);
        contents->split_dwarf = split_file_unit(contents->dwo, skeleton, &info->sections, unit);
    }
}

static void open_split_unit(struct debug_info *info, Dwarf_Die *skeleton, const char *dwo_name,
                            struct unit_contents *contents)
{
    Dwarf_Die unit;
    contents->split_dwarf = split_file_unit(package_of(info), skeleton, &info->sections, &unit);
    if (!contents->split_dwarf)
        open_dwo(info, skeleton, dwo_name, contents, &unit);
    if (!contents->split_dwarf) {
        contents->flaws |= DEBUG_LACKS_SPLIT_UNIT;
        return;
    }
    Dwarf_Addr base;
    contents->scopes.unit = unit;
    contents->scopes.limits.split_base = dwarf_lowpc(skeleton, &base) == 0 ? base : 0;
}

static struct unit_contents *read_unit(struct debug_info *info, Dwarf_Die *entry)
{
    struct unit_contents *contents = NEW(struct unit_contents);
    contents->scopes = (struct scopes){*entry, {info->lowest_address}};
    if (dwarf_hasattr(entry, DW_AT_stmt_list) &&
        !line_table_read(&contents->lines, &info->sections, entry_number(entry, DW_AT_stmt_list),
                         entry_text(entry, DW_AT_comp_dir), info->lowest_address))
        contents->flaws |= DEBUG_DAMAGED;
    const char *dwo_name = entry_text(entry, DW_AT_dwo_name);
    if (dwo_name || (dwo_name = entry_text(entry, DW_AT_GNU_dwo_name)))
        open_split_unit(info, entry, dwo_name, contents);
    return contents;
}

static struct debug_location location_in(struct debug_info *info, struct line_table *lines,
                                         uint64_t file_number, uint32_t line)
{
    struct line_file *file =
        file_number < lines->files.count ? &lines->files.items[file_number] : nullptr;
    if (!file || !*file->name)
        return (struct debug_location){};
    if (!file->path) {
        AUTO_FREE char *path = line_table_path(lines, file);
        file->path = string_pool_add(info->strings, path);
    }
    return (struct debug_location){0, file->path, line, file->md5};
}

static uint32_t name_of(struct debug_info *info, struct scope *scope)
{
    static const unsigned best_first[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute found;
    for (size_t i = 0; i < LENGTH_OF(best_first) && !scope->name; i++)
        scope->name = string_pool_add(info->strings, dwarf_formstring(dwarf_attr_integrate(
                                                         &scope->entry, best_first[i], &found)));
    return scope->name;
}

static struct unit_contents *unit_at(struct debug_info *info, uint64_t address)
{
    const struct span *range =
        spans_find(info->unit_ranges.items, info->unit_ranges.count, address);
    if (!range)
        return nullptr;
    struct unit *unit = &info->units.items[range->value];
    if (!unit->contents)
        unit->contents = read_unit(info, &unit->entry);
    return unit->contents;
}

const char *debug_info_producer(struct debug_info *info, uint64_t address)
{
    struct unit_contents *unit = unit_at(info, address);
    return unit ? entry_text(&unit->scopes.unit, DW_AT_producer) : nullptr;
}

unsigned debug_info_locate(struct debug_info *info, uint64_t address, debug_locations *chain)
{
    chain->count = 0;
    struct unit_contents *unit = unit_at(info, address);
    if (!unit) {
        ARRAY_PUSH(chain, {});
        return info->is_damaged ? DEBUG_DAMAGED : 0;
    }
    struct line_table *lines = &unit->lines;
    struct scopes *scopes = &unit->scopes;
    unsigned flaws = unit->flaws;

    const struct line_row *row = line_table_find(lines, address);
    struct debug_location location =
        row ? location_in(info, lines, row->file, row->line) : (struct debug_location){};
    for (struct scope *scope = scopes_find(scopes, address); scope && scope->outer;
         scope = &scopes->all.items[scope->outer - 1]) {
        /* A frame without a name is left out: its cost stays with the line that calls it. */
        location.raw_function = name_of(info, scope);
        if (location.raw_function)
            ARRAY_PUSH(chain, location);
        else if (info->dwz_files.path && !info->dwz_dwarf)
            flaws |= DEBUG_LACKS_DWZ_FILE;
        location = location_in(info, lines, entry_number(&scope->entry, DW_AT_call_file),
                               entry_number(&scope->entry, DW_AT_call_line));
    }
    ARRAY_PUSH(chain, location);
    return flaws | (scopes->is_damaged ? DEBUG_DAMAGED : 0);
}
