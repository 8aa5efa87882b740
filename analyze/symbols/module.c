#include "analyze/symbols/module.h"

#include "common/text/text.h"

struct debug_module *debug_module_create(struct trace_tables *tables, uint32_t number,
                                         struct debug_search *search, struct warnings *warnings)
{
    const struct trace_module *recorded = &tables->modules.items[number];
    struct debug_module *module = NEW(struct debug_module);
    *module = (struct debug_module){recorded->kind, search, &tables->strings, warnings};
    module_files_init(&module->files, trace_string(tables, recorded->path),
                      trace_string(tables, recorded->build_id), recorded->content_hash);
    return module;
}

void debug_module_destroy(struct debug_module *module)
{
    if (!module)
        return;
    for (int role = 0; role < FILE_ROLES; role++)
        elf_symbols_destroy(module->symbols[role]);
    cfi_entries_destroy(module->frames);
    debug_info_close(module->debug_info);
    module_files_deinit(&module->files);
    free(module);
}

/* A kernel module's file is not yet relocated, so it has no addresses to look up. */
static bool can_have_files(const struct debug_module *module)
{
    if (module->kind == TRACE_MODULE_KERNEL)
        return text_equal(module->files.path, "[kernel]");
    return *module->files.path &&
           (module->kind == TRACE_MODULE_FILE || module->kind == TRACE_MODULE_UNREAD ||
            module->kind == TRACE_MODULE_VDSO);
}

static void note_lack(struct debug_module *module, enum module_lack lack)
{
    module->lacks |= lack;
    module->misses++;
}

static const struct elf_file *file_with(struct debug_module *module, enum file_role role)
{
    const struct found_file *found = debug_search_find(module->search, &module->files, role);
    return found ? found->elf : nullptr;
}

static uint64_t address_of_symbol(const struct elf_file *file, const char *wanted)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *entries = elf_getdata(elf_file_section(file, ".symtab", &header), nullptr);
    for (int i = 0; gelf_getsym(entries, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (name && text_equal(name, wanted))
            return symbol.st_value;
    }
    return 0;
}

/* The one place where an address of the trace becomes a link-time address. */
static bool to_link_address(struct debug_module *module, uint64_t *address)
{
    if (module->kind == TRACE_MODULE_UNREAD) {
        const struct elf_file *binary = file_with(module, FILE_WITH_CODE);
        return binary && elf_file_address_of(binary, *address, address);
    }
    if (module->kind != TRACE_MODULE_KERNEL)
        return true;
    if (!TAKE_LEAVING(module->sought_kernel_base, true) && file_with(module, FILE_WITH_SYMTAB))
        module->kernel_base = address_of_symbol(file_with(module, FILE_WITH_SYMTAB), "_stext");
    /* Address 0 is where the recorder pools what it cannot name. */
    bool is_known = *address && module->kernel_base;
    *address += module->kernel_base;
    return is_known;
}

static bool find_symbol(struct debug_module *module, enum file_role role, uint64_t address,
                        struct symbol *symbol)
{
    const struct elf_file *file = file_with(module, role);
    if (file && !module->symbols[role])
        module->symbols[role] = elf_symbols_create(file, SYMBOLS_OF_CODE);
    return file && elf_symbols_find(module->symbols[role], address, symbol);
}

static bool find_bounds(struct debug_module *module, uint64_t address, struct symbol *symbol)
{
    if (!module->frames)
        module->frames = cfi_entries_create(file_with(module, FILE_WITH_CODE), CFI_EH_FRAME);
    struct cfi_entry entry;
    if (!cfi_entries_find(module->frames, address, &entry))
        return false;
    *symbol = (struct symbol){nullptr, entry.range.start, entry.range.size};
    return true;
}

bool debug_module_function(struct debug_module *module, uint64_t address, struct symbol *function)
{
    uint64_t linked = address;
    bool is_unread = module->kind == TRACE_MODULE_UNREAD;
    if (!can_have_files(module) || module->kind == TRACE_MODULE_KERNEL ||
        !to_link_address(module, &linked)) {
        note_lack(module, LACKS_NAMES);
        return false;
    }
    /* The recorder has already looked in a binary that it could read. */
    bool is_found = (is_unread && find_symbol(module, FILE_WITH_CODE, linked, function)) ||
                    find_symbol(module, FILE_WITH_SYMTAB, linked, function);
    if (!is_found && !module->files.of[FILE_WITH_DWARF] && file_with(module, FILE_WITH_DWARF))
        is_found = find_symbol(module, FILE_WITH_DWARF, linked, function);
    if (!is_found && !module->files.of[FILE_WITH_DWARF])
        note_lack(module, LACKS_NAMES);
    if (!is_found && !(is_unread && find_bounds(module, linked, function)))
        return false;
    function->start -= linked - address;
    return true;
}

bool debug_module_symbol(struct debug_module *module, uint64_t address, struct symbol *symbol)
{
    uint64_t linked = address;
    if (!can_have_files(module) || !to_link_address(module, &linked) ||
        !(find_symbol(module, FILE_WITH_CODE, linked, symbol) ||
          find_symbol(module, FILE_WITH_SYMTAB, linked, symbol)))
        return false;
    symbol->start -= linked - address;
    return true;
}

static void warn_of_damage(struct debug_module *module, const char *cause)
{
    warnings_add(module->warnings,
                 "%s has damaged debug information (%s), so lines or inlined frames are left out; "
                 "replace the file",
                 module->files.of[FILE_WITH_DWARF]->path, cause);
    module->lacks |= DEBUG_DAMAGED;
}

static bool open_dwarf(struct debug_module *module)
{
    if (module->debug_info || module->is_dwarf_unreadable || !file_with(module, FILE_WITH_DWARF))
        return module->debug_info;
    struct error *error =
        debug_info_open(module->search, &module->files, module->strings, &module->debug_info);
    module->is_dwarf_unreadable = error;
    if (error)
        warn_of_damage(module, error->message);
    error_free(error);
    return module->debug_info;
}

void debug_module_locate(struct debug_module *module, uint64_t address, debug_locations *chain)
{
    if (can_have_files(module) && to_link_address(module, &address) && open_dwarf(module)) {
        unsigned flaws = debug_info_locate(module->debug_info, address, chain);
        if (flaws & ~module->lacks & DEBUG_DAMAGED)
            warn_of_damage(module, "a unit does not parse");
        module->lacks |= flaws;
        return;
    }
    if (can_have_files(module) && !module->debug_info && !module->is_dwarf_unreadable)
        note_lack(module, LACKS_LINES);
    chain->count = 0;
    ARRAY_PUSH(chain, {});
}

struct cursor debug_module_code(struct debug_module *module, uint64_t start, uint64_t size)
{
    if (!can_have_files(module))
        return (struct cursor){};
    const struct elf_file *binary = file_with(module, FILE_WITH_CODE);
    size_t available = 0;
    const uint8_t *bytes = binary && to_link_address(module, &start)
                               ? elf_file_bytes_at(binary, start, &available)
                               : nullptr;
    if (!binary)
        note_lack(module, LACKS_CODE);
    return cursor_over(bytes, MIN(size, available));
}

struct build_traits debug_module_traits(struct debug_module *module, uint64_t start, uint64_t size)
{
    struct build_traits traits = {};
    if (module->files.of[FILE_WITH_CODE])
        traits.code = debug_module_code(module, start, size);
    if (module->debug_info && to_link_address(module, &start))
        traits.producer = debug_info_producer(module->debug_info, start);
    return traits;
}
