#include "record/names/kallsyms.h"

#include "common/clock.h"
#include "common/text/text.h"
#include "record/names/function_cache.h"

enum {
    /* kallsyms has no sizes, and nothing tells where a BPF program or a trampoline ends. */
    MAX_GUESSED_BYTES = 64 * KIB,
    /* Nor does anything cheap tell of new ones: the pause between readings doubles each time. */
    FIRST_PAUSE_SECONDS = 1,
    LONGEST_PAUSE_SECONDS = 32,
};

struct line {
    uint64_t address;
    char type;
    const char *name, *module;
};

struct loaded_symbol {
    uint32_t name; /* an offset in the text */
    uint32_t module;
    bool is_code;
};

/* What follows the kernel's own symbols, in no order: modules, BPF programs and trampolines. */
struct loaded_code {
    ARRAY(struct span) spans; /* values are positions in `symbols` */
    ARRAY(struct loaded_symbol) symbols;
    byte_array text;
    struct string_pool modules;
    u64_array bases;            /* by module */
    ARRAY(struct span) extents; /* by module, from /proc/modules */
};

/* The kernel's own functions, as they are read. */
struct core_code {
    ARRAY(struct span) spans; /* values are offsets in `text` */
    byte_array text;
    uint64_t read_up_to;
    unsigned last_flaws; /* of the name of the last span */
};

struct kallsyms {
    const char *root;
    const char *saved; /* or nullptr */
    FILE *file;        /* while a reading is under way */
    char *line;
    size_t line_capacity;
    bool was_opened, is_hidden, is_core_whole;

    uint64_t base;                     /* _stext; 0 if it is hidden or absent */
    struct kernel_functions functions; /* in `core`, or in `cache` */
    struct core_code core;
    struct function_cache *cache; /* or nullptr */
    bool is_worth_saving;

    struct loaded_code loaded;
    uint64_t modules_hash;
    uint64_t next_reading_ns, pause_ns;
};

struct kallsyms *kallsyms_create(const char *root)
{
    struct kallsyms *table = NEW(struct kallsyms);
    table->root = root;
    table->pause_ns = FIRST_PAUSE_SECONDS * NS_PER_SECOND;
    return table;
}

struct kallsyms *kallsyms_create_saved(const char *path)
{
    struct kallsyms *table = kallsyms_create("");
    table->saved = path;
    return table;
}

static void clear_loaded(struct loaded_code *loaded)
{
    free(loaded->spans.items);
    free(loaded->symbols.items);
    free(loaded->text.items);
    string_pool_deinit(&loaded->modules);
    free(loaded->bases.items);
    free(loaded->extents.items);
    *loaded = (struct loaded_code){};
}

void kallsyms_destroy(struct kallsyms *table)
{
    if (!table)
        return;
    fclose_at_exit(&table->file);
    free(table->line);
    if (table->is_worth_saving) /* only now, when no ring can fill meanwhile */
        function_cache_save(table->cache, &table->functions);
    function_cache_close(table->cache);
    free(table->core.spans.items);
    free(table->core.text.items);
    clear_loaded(&table->loaded);
    free(table);
}

static FILE *open_in_proc(const struct kallsyms *table, const char *name)
{
    if (table->saved)
        return text_equal(name, "kallsyms") ? fopen(table->saved, "re") : nullptr;
    AUTO_FREE char *path = text_format("%s/proc/%s", table->root, name);
    return fopen(path, "re");
}

/* "ADDRESS TYPE NAME", then maybe a tab and "[MODULE]". */
static bool parse_line(char *text, struct line *line)
{
    line->address = strtoull(text, &text, 16);
    if (text[0] != ' ' || !text[1] || text[2] != ' ')
        return false;
    line->type = text[1];
    text += 3;
    line->name = strsep(&text, "\t\n");
    line->module = text && *text++ == '[' ? strsep(&text, "]") : "";
    return true;
}

static bool is_code(const struct line *line)
{
    return strchr("TtWw", line->type);
}

static uint32_t keep_text(byte_array *text, const char *name)
{
    uint32_t offset = text->count;
    ARRAY_APPEND(text, name, strlen(name) + 1);
    return offset;
}

/* The linker script's marks share their addresses with real functions. */
static unsigned flaws_of(const struct line *line)
{
    bool is_mark = text_ends_with(line->name, "text") || text_ends_with(line->name, "_start") ||
                   text_ends_with(line->name, "_end");
    return is_mark << 9 | (line->type != 'T') << 8 | (uint8_t)strspn(line->name, "_");
}

static void add_core_symbol(struct kallsyms *table, const struct line *line)
{
    struct core_code *core = &table->core;
    if (text_equal(line->name, "_stext")) {
        table->base = line->address;
        table->is_hidden = !line->address;
    }
    if (line->address < core->read_up_to)
        return;
    core->read_up_to = line->address;
    struct span *last = core->spans.count ? &ARRAY_LAST(&core->spans) : nullptr;
    bool is_alias = last && last->start == line->address;
    if (last && !last->size)
        last->size = MIN(line->address - last->start, UINT32_MAX);
    table->is_core_whole = text_equal(line->name, "_etext");
    /* __pfx_NAME is the padding before each function. */
    if (!is_code(line) || table->is_core_whole || text_starts_with(line->name, "__pfx_"))
        return;
    unsigned flaws = flaws_of(line);
    if (is_alias && flaws > core->last_flaws)
        return;
    core->last_flaws = flaws;
    core->spans.count -= is_alias;
    ARRAY_PUSH(&core->spans, {line->address, 0, keep_text(&core->text, line->name)});
}

static struct kernel_functions count_from(struct core_code *core, uint64_t base)
{
    size_t kept = 0;
    ARRAY_EACH (span, &core->spans)
        if (span->start >= base)
            core->spans.items[kept++] = (struct span){span->start - base, span->size, span->value};
    return (struct kernel_functions){core->spans.items, kept, (const char *)core->text.items,
                                     core->text.count};
}

static void add_loaded_symbol(struct loaded_code *loaded, const struct line *line)
{
    uint32_t module = string_pool_add(&loaded->modules, line->module);
    ARRAY_EXTEND(&loaded->bases, module + 1);
    uint64_t *base = &loaded->bases.items[module];
    if (is_code(line) && (!*base || line->address < *base))
        *base = line->address;
    ARRAY_PUSH(&loaded->spans, {line->address, 0, loaded->symbols.count});
    ARRAY_PUSH(&loaded->symbols, {keep_text(&loaded->text, line->name), module, is_code(line)});
}

/* Lines are "NAME SIZE USERS DEPENDENTS STATE ADDRESS". Gives a hash of the modules' places. */
static uint64_t read_modules(const struct kallsyms *table, struct loaded_code *into)
{
    AUTO_FCLOSE FILE *file = open_in_proc(table, "modules");
    AUTO_FREE char *text = nullptr;
    uint64_t hash = 0;
    for (size_t capacity = 0; file && getline(&text, &capacity, file) > 0;) {
        const char *address = strstr(text, " 0x");
        char *rest = text;
        const char *name = strsep(&rest, " ");
        if (!address || !rest)
            continue;
        struct span extent = {strtoull(address + 1, nullptr, 16), strtoul(rest, nullptr, 10)};
        hash = hash_u64(hash ^ extent.start) ^ hash_bytes(name, strlen(name));
        if (into) {
            extent.value = string_pool_add(&into->modules, name);
            ARRAY_EXTEND(&into->extents, extent.value + 1);
            into->extents.items[extent.value] = extent;
        }
    }
    return hash;
}

static const struct span *extent_of(const struct loaded_code *loaded, const struct span *span)
{
    uint32_t module = loaded->symbols.items[span->value].module;
    const struct span *extent =
        module < loaded->extents.count ? &loaded->extents.items[module] : nullptr;
    return extent && span_covers(extent, span->start) ? extent : nullptr;
}

static void finish_reading(struct kallsyms *table)
{
    struct loaded_code *loaded = &table->loaded;
    fclose(TAKE(table->file));
    table->is_core_whole = true;
    table->modules_hash = read_modules(table, loaded);
    table->next_reading_ns = monotonic_ns() + table->pause_ns;
    spans_sort(loaded->spans.items, loaded->spans.count);
    ARRAY_EACH (span, &loaded->spans) {
        const struct span *extent = extent_of(loaded, span);
        uint64_t size = extent ? extent->start + extent->size - span->start : MAX_GUESSED_BYTES;
        span->size =
            span < &ARRAY_LAST(&loaded->spans) ? MIN(size, span[1].start - span->start) : size;
    }
}

static void read_line(struct kallsyms *table)
{
    struct line line;
    if (getline(&table->line, &table->line_capacity, table->file) < 0 || table->is_hidden)
        finish_reading(table);
    else if (!parse_line(table->line, &line))
        return;
    else if (*line.module)
        add_loaded_symbol(&table->loaded, &line);
    else if (!table->is_core_whole)
        add_core_symbol(table, &line);
}

static const struct span *loaded_span_at(const struct loaded_code *loaded, uint64_t address)
{
    const struct span *span = spans_find(loaded->spans.items, loaded->spans.count, address);
    return span && loaded->symbols.items[span->value].is_code ? span : nullptr;
}

static void refresh_loaded(struct kallsyms *table, uint64_t address)
{
    if (!table->file && read_modules(table, nullptr) == table->modules_hash) {
        const struct span *span = loaded_span_at(&table->loaded, address);
        if ((span && extent_of(&table->loaded, span)) || monotonic_ns() <= table->next_reading_ns)
            return;
        table->pause_ns = MIN(2 * table->pause_ns, LONGEST_PAUSE_SECONDS * NS_PER_SECOND);
    }
    if (!table->file) {
        clear_loaded(&table->loaded);
        table->file = open_in_proc(table, "kallsyms");
    }
    while (table->file)
        read_line(table);
}

static bool find_loaded(struct kallsyms *table, uint64_t address, struct kernel_symbol *found)
{
    const struct loaded_code *loaded = &table->loaded;
    refresh_loaded(table, address);
    const struct span *span = loaded_span_at(loaded, address);
    if (!span)
        return false;
    const struct loaded_symbol *symbol = &loaded->symbols.items[span->value];
    *found = (struct kernel_symbol){
        {(const char *)loaded->text.items + symbol->name, span->start, span->size},
        string_pool_text(&loaded->modules, symbol->module),
        loaded->bases.items[symbol->module],
    };
    return true;
}

/* The base always comes from the file, so the cache shows nothing to one who may not read that. */
static void read_core(struct kallsyms *table)
{
    table->file = open_in_proc(table, "kallsyms");
    while (table->file && !table->base)
        read_line(table);
    if (!table->base)
        return;
    table->cache = table->saved ? nullptr : function_cache_open(table->root);
    if (table->cache && function_cache_load(table->cache, &table->functions)) {
        table->is_core_whole = true;
        return;
    }
    while (!table->is_core_whole)
        read_line(table);
    table->functions = count_from(&table->core, table->base);
    table->is_worth_saving = table->cache && table->file; /* the reading was not cut short */
}

static bool has_addresses(struct kallsyms *table)
{
    if (!TAKE_LEAVING(table->was_opened, true))
        read_core(table);
    return table->base;
}

void kallsyms_read_ahead(struct kallsyms *table)
{
    if (has_addresses(table) && read_modules(table, nullptr))
        refresh_loaded(table, 0);
}

bool kallsyms_find(struct kallsyms *table, uint64_t address, struct kernel_symbol *found)
{
    if (!has_addresses(table))
        return false;
    const struct kernel_functions *functions = &table->functions;
    uint64_t offset = address - table->base;
    size_t below = spans_up_to(functions->spans, functions->count, offset);
    if (!below || address < table->base)
        return find_loaded(table, address, found);
    const struct span *span = &functions->spans[below - 1];
    if (!span_covers(span, offset) || span->value >= functions->names_size)
        return below == functions->count && find_loaded(table, address, found);
    *found = (struct kernel_symbol){
        {functions->names + span->value, table->base + span->start, span->size}, "", table->base};
    return true;
}
