/* What the files on this machine tell of one of a trace's modules. Addresses are the trace's. */
#pragma once

#include "analyze/symbols/dwarf/debug_info.h"
#include "common/elf/cfi_entries.h"
#include "common/elf/symbols/elf_symbols.h"

/* After the bits of enum debug_flaw. */
enum module_lack {
    LACKS_NAMES = 8,
    LACKS_LINES = 16,
    LACKS_CODE = 32,
};

struct debug_module {
    enum trace_module_kind kind;
    struct debug_search *search;
    struct string_pool *strings;
    struct warnings *warnings;
    struct module_files files;
    unsigned lacks; /* among what was asked of it */
    size_t misses;  /* questions that went unanswered */

    struct elf_symbols *symbols[FILE_ROLES];
    struct cfi_entries *frames;
    struct debug_info *debug_info;
    bool is_dwarf_unreadable, sought_kernel_base;
    uint64_t kernel_base;
};

struct debug_module *debug_module_create(struct trace_tables *tables, uint32_t number,
                                         struct debug_search *search, struct warnings *warnings);
void debug_module_destroy(struct debug_module *module);

/* For a frame that has no name. The name is nullptr where only bounds are found. */
bool debug_module_function(struct debug_module *module, uint64_t address, struct symbol *function);
/* For a branch target: any symbol, and no lack is noted. */
bool debug_module_symbol(struct debug_module *module, uint64_t address, struct symbol *symbol);
/* Replaces `chain` with at least one location. */
void debug_module_locate(struct debug_module *module, uint64_t address, debug_locations *chain);
struct cursor debug_module_code(struct debug_module *module, uint64_t start, uint64_t size);
struct build_traits debug_module_traits(struct debug_module *module, uint64_t start, uint64_t size);

/* Whether its files were checked, and gave all that was asked of them. */
static inline bool debug_module_is_whole(const struct debug_module *module)
{
    return !module->lacks &&
           (!module->files.opened.count || module_files_are_checked(&module->files));
}
