/*
 * address_trace BINARY FUNCTIONS >TRACE 2>ADDRESSES writes a trace with frames in that many of the
 * binary's functions, evenly spread, and lists their addresses for another symbolizer.
 */
#include "common/elf/symbols/elf_symbols.h"
#include "common/text/text.h"
#include "format/writer.h"

#include <inttypes.h>

enum {
    FRAMES_PER_FUNCTION = 5
};

[[noreturn]] void out_of_memory()
{
    abort();
}

static struct error *print_bytes(void *, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stdout) == size ? nullptr : error_os(errno, "cannot write");
}

static struct error *print_trace(const char *path, size_t functions)
{
    static struct trace_tables tables;
    struct elf_file *file;
    TRY(elf_file_open(path, &file));
    trace_tables_init(&tables);
    AUTO_FREE char *build_id = text_hex(file->build_id.bytes, file->build_id.size);
    struct trace_module module = {.path = trace_add_string(&tables, path)};
    module.build_id = trace_add_string(&tables, build_id);
    const struct elf_symbols *symbols = elf_symbols_create(file, SYMBOLS_OF_CODE);
    size_t count = elf_symbols_count(symbols);
    functions = MIN(functions, count);
    for (size_t i = 0; i < functions; i++) {
        struct symbol found = elf_symbols_at(symbols, i * count / functions);
        struct trace_symbol symbol = {found.start, found.size, trace_add_module(&tables, module)};
        symbol.name = trace_add_string(&tables, found.name);
        for (size_t part = 0; part < MIN(FRAMES_PER_FUNCTION, found.size); part++) {
            uint64_t address = found.start + MAX(part, found.size * part / FRAMES_PER_FUNCTION);
            trace_add_frame(&tables, trace_add_symbol(&tables, symbol), address);
            fprintf(stderr, "0x%" PRIx64 "\n", address);
        }
    }
    return trace_writer_finish(
        trace_writer_create(&tables, (struct trace_sink){print_bytes}, TRACE_EFFORT_RECORDING));
}

int main(int argc, char **argv)
{
    struct error *error = argc == 3 ? print_trace(argv[1], strtoull(argv[2], nullptr, 10))
                                    : error_new(ERROR_USAGE, "give a BINARY and FUNCTIONS");
    if (error)
        print_message("%s", error->message);
    return error ? 2 : 0;
}
