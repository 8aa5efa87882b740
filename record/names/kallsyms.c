#include "record/names/kallsyms.h"

#include "common/containers/sorted.h"
#include "common/text/text.h"

#include <time.h>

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

struct kallsyms {
    const char *root;
    const char *saved; /* or NULL */
    FILE *file;        /* while a reading is under way */
    char *line;
    size_t line_capacity;
    bool was_opened, is_hidden, is_core_whole, is_past_code;

    ARRAY(struct span) core; /* values are offsets in `core_text` */
    byte_array core_text;
    uint64_t base, read_up_to;
    unsigned last_flaws; /* of the name of the last of `core` */

    struct loaded_code loaded;
    uint64_t modules_hash;
    time_t next_reading, pause;
};

struct kallsyms *kallsyms_create(const char *root)
{
    struct kallsyms *table = NEW(struct kallsyms);
    table->root = root;
    table->pause = FIRST_PAUSE_SECONDS;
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
    *loaded = (struct loaded_code){0};
}

void kallsyms_destroy(struct kallsyms *table)
{
    if (!table)
        return;
    fclose_at_exit(&table->file);
    free(table->line);
    free(table->core.items);
    free(table->core_text.items);
    clear_loaded(&table->loaded);
    free(table);
}

static FILE *open_in_proc(const struct kallsyms *table, const char *name)
{
    if (table->saved)
        return text_equal(name, "kallsyms") ? fopen(table->saved, "re") : NULL;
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
    if (text_equal(line->name, "_stext")) {
        table->base = line->address;
        table->is_hidden = !line->address;
    }
    if (line->address < table->read_up_to)
        return;
    table->read_up_to = line->address;
    struct span *last = table->core.count ? &ARRAY_LAST(&table->core) : NULL;
    bool is_alias = last && last->start == line->address;
    if (last && !last->size)
        last->size = MIN(line->address - last->start, UINT32_MAX);
    table->is_past_code |= text_equal(line->name, "_etext");
    /* __pfx_NAME is the padding before each function. */
    if (!is_code(line) || table->is_past_code || text_starts_with(line->name, "__pfx_"))
        return;
    unsigned flaws = flaws_of(line);
    if (is_alias && flaws > table->last_flaws)
        return;
    table->last_flaws = flaws;
    table->core.count -= is_alias;
    ARRAY_PUSH(&table->core, {line->address, 0, keep_text(&table->core_text, line->name)});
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
    AUTO_FREE char *text = NULL;
    uint64_t hash = 0;
    for (size_t capacity = 0; file && getline(&text, &capacity, file) > 0;) {
        const char *address = strstr(text, " 0x");
        char *rest = text;
        const char *name = strsep(&rest, " ");
        if (!address || !rest)
            continue;
        struct span extent = {strtoull(address + 1, NULL, 16), strtoul(rest, NULL, 10)};
        hash = hash_u64(hash ^ extent.start) ^ hash_bytes(name, strlen(name));
        if (into) {
            extent.value = string_pool_add(&into->modules, name);
            ARRAY_EXTEND(&into->extents, extent.value + 1);
            into->extents.items[extent.value] = extent;
        }
    }
    return hash;
}

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static const struct span *extent_of(const struct loaded_code *loaded, const struct span *span)
{
    uint32_t module = loaded->symbols.items[span->value].module;
    const struct span *extent =
        module < loaded->extents.count ? &loaded->extents.items[module] : NULL;
    return extent && span_covers(extent, span->start) ? extent : NULL;
}

static void finish_reading(struct kallsyms *table)
{
    struct loaded_code *loaded = &table->loaded;
    fclose(TAKE(table->file));
    table->is_core_whole = true;
    table->modules_hash = read_modules(table, loaded);
    table->next_reading = seconds_now() + table->pause;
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
    return span && loaded->symbols.items[span->value].is_code ? span : NULL;
}

static void refresh_loaded(struct kallsyms *table, uint64_t address)
{
    if (!table->file && read_modules(table, NULL) == table->modules_hash) {
        const struct span *span = loaded_span_at(&table->loaded, address);
        if ((span && extent_of(&table->loaded, span)) || seconds_now() <= table->next_reading)
            return;
        table->pause = MIN(2 * table->pause, LONGEST_PAUSE_SECONDS);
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

bool kallsyms_find(struct kallsyms *table, uint64_t address, struct kernel_symbol *found)
{
    if (!TAKE_LEAVING(table->was_opened, true)) {
        table->file = open_in_proc(table, "kallsyms");
        table->is_hidden = !table->file;
    }
    while (table->file && (!table->base || table->read_up_to <= address))
        read_line(table);
    if (table->is_hidden || !table->base)
        return false;
    size_t below = spans_up_to(table->core.items, table->core.count, address);
    if (!below || address < table->base)
        return find_loaded(table, address, found);
    const struct span *span = &table->core.items[below - 1];
    if (!span_covers(span, address))
        return below == table->core.count && find_loaded(table, address, found);
    const char *name = (const char *)table->core_text.items + span->value;
    *found = (struct kernel_symbol){{name, span->start, span->size}, "", table->base};
    return true;
}
