#include "common/elf/symbols/elf_symbols.h"

#include "common/containers/guide.h"
#include "common/elf/go_table.h"
#include "common/elf/symbols/mini_debug_info.h"
#include "common/elf/symbols/plt.h"
#include "common/text/text.h"

/* A span's value is its source, above its position there. */
enum source {
    SOURCE_SYMTAB,
    SOURCE_DYNSYM,
    SOURCE_MINI_DEBUG_INFO,
    SOURCE_PLT,
    SOURCE_GO,
};

enum {
    POSITION_BITS = 29,
    POSITION_MASK = (1 << POSITION_BITS) - 1,
    MAX_NESTING = 16,   /* of symbols within symbols */
    MAX_ALIASES = 4096, /* that are compared */
    VERSION_HIDDEN = 0x8000,
};

struct symbol_table {
    Elf *elf;
    Elf_Data *entries, *versions;
    size_t names; /* a section */
};

/* The symbols that start at one address. */
struct place {
    uint32_t first; /* span, which is given the largest size among them */
    uint32_t outer; /* 1 + the place that encloses this one, or 0 */
};

struct elf_symbols {
    struct symbol_table tables[SOURCE_PLT];
    struct elf_file *mini_debug_info;
    struct go_table go;
    ARRAY(struct span) spans;
    ARRAY(struct place) places;
    struct guide guide; /* to `places` */
    struct made_on_demand {
        struct plt plt;
        struct string_pool names;
    } *lazy;
};

static bool is_wanted(const GElf_Sym *symbol, enum symbol_kind kind)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (kind == SYMBOLS_OF_DATA)
        return type == STT_OBJECT && symbol->st_size;
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
}

/* "$x" and "$d" tell Arm code from data, and ".L" starts an assembler's own labels. */
static bool is_marker(const struct symbol_table *table, const GElf_Sym *symbol)
{
    if (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE)
        return false;
    const char *name = elf_strptr(table->elf, table->names, symbol->st_name);
    return !name || *name == '$' || *name == '.';
}

static void add_table(struct elf_symbols *symbols, enum source source,
                      const u64_array *section_ends, enum symbol_kind kind)
{
    const struct symbol_table *table = &symbols->tables[source];
    if (!table->entries)
        return;
    ARRAY_RESERVE(&symbols->spans,
                  symbols->spans.count + table->entries->d_size / sizeof(GElf_Sym));
    GElf_Sym symbol;
    for (uint32_t i = 1; i <= POSITION_MASK && gelf_getsym(table->entries, (int)i, &symbol); i++) {
        if (symbol.st_shndx >= section_ends->count || !symbol.st_name ||
            symbol.st_value >= section_ends->items[symbol.st_shndx] || !is_wanted(&symbol, kind) ||
            is_marker(table, &symbol))
            continue;
        ARRAY_PUSH(&symbols->spans, {symbol.st_value, MIN(symbol.st_size, UINT32_MAX),
                                     (uint32_t)source << POSITION_BITS | i});
    }
}

/* Symbols count only in sections that are given an end. Those of mold in its PLT do not. */
static void add_file(struct elf_symbols *symbols, const struct elf_file *file,
                     enum symbol_kind kind)
{
    bool is_mini = file == symbols->mini_debug_info;
    enum source symtab = is_mini ? SOURCE_MINI_DEBUG_INFO : SOURCE_SYMTAB;
    uint64_t needed_flag = kind == SYMBOLS_OF_CODE ? SHF_EXECINSTR : SHF_ALLOC;
    AUTO_ARRAY u64_array section_ends = {};
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(file->elf, section));) {
        ARRAY_EXTEND(&section_ends, elf_ndxscn(section) + 1);
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !is_mini)) {
            struct symbol_table *table =
                &symbols->tables[header.sh_type == SHT_SYMTAB ? symtab : SOURCE_DYNSYM];
            table->elf = file->elf;
            table->entries = elf_getdata(section, nullptr);
            table->names = header.sh_link;
        } else if (header.sh_type == SHT_GNU_versym && !is_mini) {
            symbols->tables[SOURCE_DYNSYM].versions = elf_getdata(section, nullptr);
        } else if (header.sh_flags & needed_flag) {
            if (kind == SYMBOLS_OF_DATA || !plt_add_section(&symbols->lazy->plt, file, section))
                ARRAY_LAST(&section_ends) = header.sh_addr + header.sh_size;
        }
    }
    add_table(symbols, symtab, &section_ends, kind);
    if (!is_mini)
        add_table(symbols, SOURCE_DYNSYM, &section_ends, kind);
}

static void add_go_functions(struct elf_symbols *symbols, const struct elf_file *file)
{
    symbols->go = go_table_of(file);
    struct go_function function;
    for (uint32_t i = 0; i < MIN(symbols->go.count, POSITION_MASK); i++)
        if (go_table_function_at(&symbols->go, i, &function))
            ARRAY_PUSH(&symbols->spans, {function.range.start, function.range.size,
                                         (uint32_t)SOURCE_GO << POSITION_BITS | i});
}

static enum source source_of(const struct span *span)
{
    return span->value >> POSITION_BITS;
}

static const struct symbol_table *table_of(const struct elf_symbols *symbols,
                                           const struct span *span)
{
    return &symbols->tables[source_of(span)];
}

static GElf_Sym entry_of(const struct elf_symbols *symbols, const struct span *span)
{
    GElf_Sym symbol = {};
    gelf_getsym(table_of(symbols, span)->entries, (int)(span->value & POSITION_MASK), &symbol);
    return symbol;
}

/*
 * Assembly often gives no size. Such a symbol lasts until the next one, or until the next function
 * that has unwind rules, whose own symbol may have been stripped. In a stripped file any amount of
 * other code may follow it, so it has only what its own unwind rules cover.
 */
static uint32_t implied_size(const struct elf_symbols *symbols, const struct span *span,
                             uint64_t next_start, struct cfi_entries *frames)
{
    struct cfi_entry entry;
    if (source_of(span) == SOURCE_DYNSYM && !symbols->mini_debug_info)
        return cfi_entries_find(frames, span->start, &entry) && entry.range.start == span->start
                   ? MIN(MIN(entry.range.size, next_start - span->start), UINT32_MAX)
                   : 0;
    if (source_of(span) >= SOURCE_PLT)
        return 0;
    GElf_Shdr section;
    Elf *elf = table_of(symbols, span)->elf;
    if (!gelf_getshdr(elf_getscn(elf, entry_of(symbols, span).st_shndx), &section) ||
        span->start < section.sh_addr)
        return 0;
    uint64_t end = MIN(next_start, section.sh_addr + section.sh_size);
    end = MIN(end, cfi_entries_next_start(frames, span->start));
    return MIN(end - span->start, UINT32_MAX);
}

static const struct span *span_of(const struct elf_symbols *symbols, size_t place)
{
    return &symbols->spans.items[symbols->places.items[place].first];
}

static uint64_t start_of(const void *symbols, size_t place)
{
    return span_of(symbols, place)->start;
}

/* Of a place (1 + its position) and those around it, the innermost that covers the address. */
static uint32_t covering_place(const struct elf_symbols *symbols, uint32_t place, uint64_t address)
{
    for (int depth = 0; place && depth < MAX_NESTING; depth++) {
        if (span_covers(span_of(symbols, place - 1), address))
            return place;
        place = symbols->places.items[place - 1].outer;
    }
    return 0;
}

static void find_places(struct elf_symbols *symbols, const struct elf_file *file)
{
    struct cfi_entries *frames = nullptr;
    struct span *spans = symbols->spans.items;
    size_t count = symbols->spans.count;
    ARRAY_RESERVE(&symbols->places, count);
    for (size_t first = 0, next; first < count; first = next) {
        struct span *span = &spans[first];
        for (next = first + 1; next < count && spans[next].start == span->start; next++)
            span->size = MAX(span->size, spans[next].size);
        uint32_t outer = covering_place(symbols, symbols->places.count, span->start);
        /* A label inside a function is no function. */
        if (!span->size && !outer) {
            frames = frames ? frames : cfi_entries_create(file, CFI_EH_FRAME);
            span->size =
                implied_size(symbols, span, next < count ? spans[next].start : UINT64_MAX, frames);
        }
        if (span->size)
            ARRAY_PUSH(&symbols->places, {first, outer});
    }
    cfi_entries_destroy(frames);
}

struct elf_symbols *elf_symbols_create(const struct elf_file *file, enum symbol_kind kind)
{
    struct elf_symbols *symbols = NEW(struct elf_symbols);
    symbols->lazy = NEW(struct made_on_demand);
    struct plt *plt = &symbols->lazy->plt;
    plt->file = file;
    add_file(symbols, file, kind);
    if (!symbols->tables[SOURCE_SYMTAB].entries)
        symbols->mini_debug_info = mini_debug_info_open(file);
    if (!symbols->tables[SOURCE_SYMTAB].entries && kind == SYMBOLS_OF_CODE)
        add_go_functions(symbols, file);
    if (symbols->mini_debug_info)
        add_file(symbols, symbols->mini_debug_info, kind);
    for (uint32_t i = 0; i < plt->stubs.count; i++)
        ARRAY_PUSH(&symbols->spans, {plt->stubs.items[i].start, plt->stubs.items[i].size,
                                     (uint32_t)SOURCE_PLT << POSITION_BITS | i});
    spans_sort(symbols->spans.items, symbols->spans.count);
    find_places(symbols, file);
    guide_init(&symbols->guide, symbols->places.count, start_of, symbols);
    return symbols;
}

void elf_symbols_destroy(struct elf_symbols *symbols)
{
    if (!symbols)
        return;
    plt_deinit(&symbols->lazy->plt);
    string_pool_deinit(&symbols->lazy->names);
    free(symbols->lazy);
    elf_file_close(symbols->mini_debug_info);
    free(symbols->spans.items);
    free(symbols->places.items);
    guide_deinit(&symbols->guide);
    free(symbols);
}

struct alias {
    const char *name;
    size_t size;    /* without the version */
    uint64_t flaws; /* the more, the less likely that users know this name */
};

static struct alias alias_of(const struct elf_symbols *symbols, const struct span *span,
                             int wanted_type)
{
    const struct symbol_table *table = table_of(symbols, span);
    GElf_Sym symbol = entry_of(symbols, span);
    const char *name = elf_strptr(table->elf, table->names, symbol.st_name);
    if (!name || !*name)
        return (struct alias){"", 0, UINT64_MAX};
    struct alias alias = {name, 1 + strcspn(name + 1, "@")};
    GElf_Versym version = 0;
    gelf_getversym(table->versions, (int)(span->value & POSITION_MASK), &version);
    bool is_outdated =
        version & VERSION_HIDDEN || (name[alias.size] && name[alias.size + 1] != '@');
    const uint64_t flaws[] = {
        !symbol.st_size,
        GELF_ST_TYPE(symbol.st_info) != wanted_type,
        GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
        is_outdated,
        strspn(name, "_"),
        GELF_ST_BIND(symbol.st_info) == STB_WEAK,
        alias.size,
    };
    for (size_t i = 0; i < LENGTH_OF(flaws); i++)
        alias.flaws = alias.flaws << 8 | MIN(flaws[i], UINT8_MAX);
    return alias;
}

static struct alias best_alias(const struct elf_symbols *symbols, const struct span *first,
                               int wanted_type)
{
    size_t left = symbols->spans.items + symbols->spans.count - first;
    const struct span *end = first + MIN(left, MAX_ALIASES);
    struct alias best = {"", 0, UINT64_MAX};
    for (const struct span *span = first; span < end && span->start == first->start; span++) {
        struct alias alias =
            source_of(span) >= SOURCE_PLT ? best : alias_of(symbols, span, wanted_type);
        if (alias.flaws < best.flaws ||
            (alias.flaws == best.flaws && strcmp(alias.name, best.name) < 0))
            best = alias;
    }
    return best;
}

size_t elf_symbols_place(const struct elf_symbols *symbols, uint64_t address)
{
    size_t below =
        GUIDED_PARTITION_POINT(&symbols->guide, address, at, start_of(symbols, at) <= address);
    return covering_place(symbols, below, address);
}

static const struct span *span_at(const struct elf_symbols *symbols, uint64_t address)
{
    size_t place = elf_symbols_place(symbols, address);
    return place ? span_of(symbols, place - 1) : nullptr;
}

static const char *made_name(const struct elf_symbols *symbols, struct alias alias,
                             const char *suffix)
{
    AUTO_FREE char *name = text_format("%.*s%s", (int)MIN(alias.size, MIB), alias.name, suffix);
    struct string_pool *names = &symbols->lazy->names;
    return string_pool_text(names, string_pool_add(names, name));
}

/* The table's header, and a stub whose target has no name, go by the section's name. */
static const char *stub_name(const struct elf_symbols *symbols, const struct span *span)
{
    struct plt *plt = &symbols->lazy->plt;
    struct plt_target target = plt_target_of(plt, &plt->stubs.items[span->value & POSITION_MASK]);
    struct alias alias = {target.name, target.name ? strlen(target.name) : 0};
    const struct span *resolver = target.resolver ? span_at(symbols, target.resolver) : nullptr;
    if (resolver && resolver->start == target.resolver)
        alias = best_alias(symbols, resolver, STT_GNU_IFUNC);
    return alias.size ? made_name(symbols, alias, "@plt") : ".plt";
}

static struct symbol symbol_of(const struct elf_symbols *symbols, const struct span *span)
{
    struct go_function function;
    if (source_of(span) == SOURCE_GO &&
        go_table_function_at(&symbols->go, span->value & POSITION_MASK, &function))
        return (struct symbol){function.name, span->start, span->size};
    if (source_of(span) == SOURCE_PLT)
        return (struct symbol){stub_name(symbols, span), span->start, span->size};
    struct alias alias = best_alias(symbols, span, STT_FUNC);
    const char *name = alias.name[alias.size] ? made_name(symbols, alias, "") : alias.name;
    return (struct symbol){name, span->start, span->size};
}

bool elf_symbols_find(const struct elf_symbols *symbols, uint64_t address, struct symbol *symbol)
{
    const struct span *span = span_at(symbols, address);
    if (span)
        *symbol = symbol_of(symbols, span);
    return span;
}

size_t elf_symbols_count(const struct elf_symbols *symbols)
{
    return symbols->places.count;
}

struct symbol elf_symbols_at(const struct elf_symbols *symbols, size_t index)
{
    return symbol_of(symbols, span_of(symbols, index));
}
