#include "tests/support/subject.h"

#include "common/elf/symbols/elf_symbols.h"
#include "common/text/text.h"

#include <inttypes.h>

enum {
    MAX_ADDRESSES = 3000
};

static void choose_addresses(struct subject *subject, const struct elf_file *file)
{
    struct elf_symbols *symbols = elf_symbols_create(file, SYMBOLS_OF_CODE);
    uint64_t bytes = 0, offset = 0;
    for (size_t i = 0; i < elf_symbols_count(symbols); i++)
        bytes += elf_symbols_at(symbols, i).size;
    for (size_t i = 0; i < elf_symbols_count(symbols); i++) {
        struct symbol symbol = elf_symbols_at(symbols, i);
        if (strstr(symbol.name, "plt"))
            continue;
        for (; offset < symbol.size; offset += 1 + bytes / MAX_ADDRESSES)
            ARRAY_PUSH(&subject->addresses, symbol.start + offset);
        offset -= symbol.size;
    }
    elf_symbols_destroy(symbols);
}

static uint64_t file_offset_of(const struct elf_file *file, uint64_t address)
{
    size_t available;
    return elf_file_bytes_at(file, address, &available) -
           (const uint8_t *)elf_rawfile(file->elf, nullptr);
}

struct subject *subject_create(const char *path, enum trace_module_kind kind)
{
    struct subject *subject = keep(NEW(struct subject));
    struct elf_file *file;
    path = *path == '/' ? path : scratch_path(path);
    assert_no_error(elf_file_open(path, &file));
    subject->trace = synthetic_create(hash_bytes(path, strlen(path)));
    struct trace_tables *tables = &subject->trace->tables;
    struct trace_module module = {.kind = kind, .machine = file->header.e_machine};
    module.path = trace_add_string(tables, path);
    module.build_id =
        trace_add_string(tables, keep(text_hex(file->build_id.bytes, file->build_id.size)));
    module.content_hash = module.build_id ? 0 : elf_file_content_hash(file);
    subject->module = trace_add_module(tables, module);
    choose_addresses(subject, file);
    uint32_t nameless = trace_add_symbol(tables, (struct trace_symbol){.module = subject->module});
    ARRAY_EACH (address, &subject->addresses)
        ARRAY_PUSH(&subject->frames,
                   trace_add_frame(tables, nameless,
                                   kind == TRACE_MODULE_UNREAD ? file_offset_of(file, *address)
                                                               : *address));
    keep(subject->addresses.items);
    keep(subject->frames.items);
    elf_file_close(file);
    return subject;
}

const char *subject_describe(struct subject *subject, const char *search_path)
{
    struct trace_tables *tables = &subject->trace->tables;
    struct symbol_options options = {{search_path ? scratch_path(search_path) : nullptr},
                                     .offline = true};
    struct warnings warnings = {};
    struct symbolizer *symbolizer = symbolizer_create(tables, &options, &warnings);
    char *text;
    size_t size;
    FILE *out = memory_checked(open_memstream(&text, &size));
    ARRAY_EACH (frame, &subject->frames) {
        const struct source_location *at;
        for (size_t left = symbolizer_locations(symbolizer, *frame, &at); left--; at++)
            fprintf(out, "%s %s:%" PRIu32 "%s", trace_string(tables, at->function),
                    basename(trace_string(tables, at->file)), at->line, left ? " < " : "\n");
    }
    fclose(out);
    AUTO_FREE char *gap = symbolizer_module_gap(symbolizer, subject->module);
    subject->gap = keep(text_copy(gap ? gap : ""));
    subject->warnings =
        keep(text_copy(string_pool_text(&warnings.messages, warnings.messages.strings.count)));
    symbolizer_destroy(symbolizer);
    warnings_deinit(&warnings);
    return keep(text);
}

void subject_save(struct subject *subject, const char *name)
{
    struct synthetic *trace = subject->trace;
    ARRAY_EACH (frame, &subject->frames) {
        uint64_t row[] = {trace->now_ns += NS_PER_MS, trace->thread, 0,
                          trace_add_stack(&trace->tables, 0, *frame), NS_PER_MS};
        trace_writer_add(trace->writer, trace->stream, row);
    }
    synthetic_save(trace, name);
}
