/* An ELF file goes through all that reads one: names, unwind rules, patch plans, and lines. */
#include "analyze/symbols/symbolizer.h"
#include "common/elf/symbols/elf_symbols.h"
#include "record/exact/patch/plan.h"
#include "record/unwind/unwind.h"
#include "tests/fuzz/fuzz.h"

enum {
    MAX_FUNCTIONS = 24,
    PLACES_IN_FUNCTION = 3,
    MAX_FRAMES = 8,
    STACK_WORDS = 64,
};

static void add_places(u64_array *addresses, uint64_t start, uint64_t size)
{
    for (uint64_t place = 0; place < PLACES_IN_FUNCTION; place++)
        ARRAY_PUSH(addresses, start + size / PLACES_IN_FUNCTION * place);
}

static void add_symbols(u64_array *addresses, const struct elf_file *file, enum symbol_kind kind)
{
    struct elf_symbols *symbols = elf_symbols_create(file, kind);
    for (size_t i = 0; i < MIN(elf_symbols_count(symbols), MAX_FUNCTIONS); i++) {
        struct symbol listed = elf_symbols_at(symbols, i), found;
        if (elf_symbols_find(symbols, listed.start, &found) &&
            listed.start - found.start >= found.size)
            abort();
        if (kind == SYMBOLS_OF_CODE)
            add_places(addresses, listed.start, listed.size);
    }
    elf_symbols_destroy(symbols);
}

struct sites {
    struct unwind_table *table;
    size_t count;
    struct code_site items[3 * MAX_FRAMES + 300];
};

static struct code_site *find_site(void *context, uint64_t address)
{
    struct sites *sites = context;
    if (sites->count == LENGTH_OF(sites->items))
        abort();
    sites->items[sites->count] = (struct code_site){.table = sites->table, .address = address};
    return &sites->items[sites->count++];
}

/* From each address, over a stack that is full of the others. */
static void unwind_from(const u64_array *addresses, struct unwind_table *table, uint16_t machine)
{
    uint64_t stack[STACK_WORDS], stack_address = 0x7000000;
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = i % 4 ? addresses->items[i % addresses->count] : stack_address + 8 * (i + 4);
    struct unwinder *unwinder = unwinder_create();
    AUTO_FREE struct sites *sites = NEW(struct sites);
    sites->table = table;
    ARRAY_EACH (address, addresses) {
        struct registers registers = {machine, UINT32_MAX, *address};
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            registers.value[i] = stack_address;
        struct unwind_input input = {&registers, (uint8_t *)stack, sizeof stack,
                                     .find_site = find_site, sites};
        uint32_t frames[MAX_FRAMES];
        sites->count = 0;
        unwind_stack(unwinder, &input, frames, MAX_FRAMES);
    }
    unwinder_destroy(unwinder);
}

static void locate(const u64_array *addresses, const struct elf_file *file, int fd)
{
    AUTO(trace_tables_deinit) struct trace_tables tables;
    AUTO(warnings_deinit) struct warnings warnings = {};
    AUTO_FREE char *path = text_format("/dev/fd/%d", fd);
    AUTO_FREE char *build_id = text_hex(file->build_id.bytes, file->build_id.size);
    trace_tables_init(&tables);
    struct trace_module module = {*build_id ? 0 : elf_file_content_hash(file), TRACE_MODULE_FILE,
                                  trace_add_string(&tables, path),
                                  trace_add_string(&tables, build_id), file->header.e_machine};
    uint32_t nameless = trace_add_symbol(
        &tables, (struct trace_symbol){.module = trace_add_module(&tables, module)});
    ARRAY_EACH (address, addresses)
        trace_add_frame(&tables, nameless, *address);
    struct symbolizer *symbolizer =
        symbolizer_create(&tables, &(struct symbol_options){.offline = true}, &warnings);
    for (uint32_t frame = 1; frame < tables.frames.count; frame++) {
        const struct source_location *locations;
        if (!symbolizer_locations(symbolizer, frame, &locations))
            abort();
        symbolizer_code(symbolizer, frame);
        symbolizer_build_traits(symbolizer, frame);
    }
    symbolizer_destroy(symbolizer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct elf_file *file;
    AUTO(warnings_deinit) struct warnings warnings = {};
    if (warnings_take(
            &warnings,
            elf_file_from_image(memcpy(memory_resize(nullptr, size, 1), data, size), size, &file)))
        return 0;
    AUTO_ARRAY u64_array addresses = {};
    ARRAY_PUSH(&addresses, file->header.e_entry);
    add_symbols(&addresses, file, SYMBOLS_OF_CODE);
    add_symbols(&addresses, file, SYMBOLS_OF_DATA);
    struct unwind_table *table = unwind_table_create(file);
    for (size_t i = 0; i < MIN(unwind_table_function_count(table), MAX_FUNCTIONS); i++) {
        struct address_range function = unwind_table_function_at(table, i);
        ARRAY_PUSH(&addresses, function.start + function.size - 1);
    }
    uint16_t machine = file->header.e_machine;
    unwind_from(&addresses, table, machine);
    unwind_table_destroy(table);
    if (machine == EM_X86_64 || machine == EM_AARCH64)
        patch_plan_destroy(
            patch_plan_create(file, (struct patch_request){COUNTING_ARCS, .max_sites = 1000}));
    AUTO_CLOSE int fd = fuzz_file(data, size);
    locate(&addresses, file, fd);
    elf_file_close(file);
    return 0;
}
