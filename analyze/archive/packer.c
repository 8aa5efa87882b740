#include "analyze/archive/packer.h"

#include "analyze/command/delivery/progress.h"
#include "analyze/details/disassembly.h"
#include "analyze/symbols/files/sources.h"
#include "common/text/text.h"
#include "format/streams/late_names.h"
#include "format/streams/packed.h"

#include <lzma.h>

enum held_source {
    HELD_HASH = 1,
    HELD_TEXT,
};

void packer_deinit(struct packer *packer)
{
    carried_deinit(&packer->held);
    map_deinit(&packer->held_sources);
    map_deinit(&packer->leaf_frames);
}

static void note_held_sources(struct packer *packer, const struct trace_batch *batch)
{
    const uint64_t *const *columns = batch->columns;
    for (size_t row = 0; row < batch->rows; row++) {
        uint32_t *held =
            map_entry(&packer->held_sources, map_pair(columns[PACKED_SOURCE_MODULE][row],
                                                      columns[PACKED_SOURCE_FILE][row]));
        *held = columns[PACKED_SOURCE_TEXT][row] || *held == HELD_TEXT ? HELD_TEXT : HELD_HASH;
    }
}

static void note_leaf_frames(struct packer *packer, const uint64_t *stacks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        map_put(&packer->leaf_frames, packer->tables->stacks.items[stacks[i]].frame, true);
}

void packer_take_batch(struct packer *packer, const struct trace_batch *batch)
{
    symbolizer_take_batch(packer->symbolizer, batch);
    carried_take_batch(&packer->held, packer->tables, batch);
    if (trace_batch_is(packer->tables, batch, TRACE_PACKED_SOURCES))
        note_held_sources(packer, batch);
    for (size_t i = 0; i < batch->schema.count; i++)
        if (batch->schema.columns[i].type == TRACE_STACKS)
            note_leaf_frames(packer, batch->columns[i], batch->rows);
}

/* The rows are about modules, and belong to no run. */
#define ADD_ROW(packer, type, ...)                                                                 \
    trace_writer_add((packer)->writer, trace_add_records((packer)->tables, 0, type),               \
                     (const uint64_t[]){__VA_ARGS__})

static void write_name(struct packer *packer, struct named_function function)
{
    struct overlay *held = &carried_module(&packer->held, function.module)->functions;
    const struct span *span = overlay_find(held, function.start);
    if (!function.size ||
        (span && span->start == function.start && span->value == function.raw_name))
        return;
    overlay_add(held,
                (struct span){function.start, MIN(function.size, UINT32_MAX), function.raw_name});
    ADD_ROW(packer, TRACE_LATE_NAMES, function.module, function.start, function.size,
            function.raw_name);
}

/* Where distributions and rustc build: nobody expects to have those sources. */
static bool is_users_own(const char *path)
{
    static const char *const foreign[] = {"/rustc/", "/rust/deps/", "/usr/src/", "/build/",
                                          "/builddir/"};
    for (size_t i = 0; i < LENGTH_OF(foreign); i++)
        if (text_starts_with(path, foreign[i]))
            return false;
    return *path == '/';
}

static void write_source(struct packer *packer, uint32_t module, uint32_t file)
{
    enum held_source wanted = packer->with_source ? HELD_TEXT : HELD_HASH;
    if (!file || map_get(&packer->held_sources, map_pair(module, file)) >= wanted)
        return;
    map_put(&packer->held_sources, map_pair(module, file), wanted);
    const struct source_text *source = symbolizer_source(packer->symbolizer, module, file);
    if (!source) {
        if (packer->with_source && !packer->missing_source &&
            is_users_own(trace_string(packer->tables, file)))
            packer->missing_source = file;
        return;
    }
    const byte_array *text = &source->bytes;
    uint64_t hash = lzma_crc64(text->items, text->count, 0);
    size_t packed_size = packer->with_source ? text->count : 0;
    for (size_t at = 0, piece = 0; !piece || at < packed_size;
         at += TRACE_MAX_STRING_BYTES, piece++)
        ADD_ROW(packer, TRACE_PACKED_SOURCES, module, file, hash, piece,
                trace_add_bytes(packer->tables, text->items + at, packed_size - at));
}

static void write_statements(struct packer *packer, uint32_t frame, uint32_t module,
                             const struct disassembly *code)
{
    const struct instruction *first = code->instructions.items;
    struct source_location line = {};
    for (size_t i = 0; first && i <= code->instructions.count; i++) {
        const struct instruction *next = &code->instructions.items[i];
        bool is_end = i == code->instructions.count;
        struct source_location at =
            is_end ? line : symbolizer_statement(packer->symbolizer, frame, next->address);
        if (i && (is_end || at.file != line.file || at.line != line.line)) {
            if (line.file || symbolizer_module_is_whole(packer->symbolizer, module))
                ADD_ROW(packer, TRACE_PACKED_STATEMENTS, module, first->address,
                        next[-1].address + next[-1].size - first->address, line.file, line.line);
            write_source(packer, module, line.file);
            first = next;
        }
        line = at;
    }
}

/* With the names of the functions that it calls. */
static void write_code(struct packer *packer, uint32_t frame, struct named_function function)
{
    if (map_get(&carried_module(&packer->held, function.module)->code, function.start))
        return;
    struct cursor bytes = symbolizer_code(packer->symbolizer, frame);
    uint32_t string = trace_add_bytes(packer->tables, bytes.at, cursor_left(&bytes));
    if (!string)
        return;
    map_put(&carried_module(&packer->held, function.module)->code, function.start, string);
    ADD_ROW(packer, TRACE_PACKED_CODE, function.module, function.start, string);
    AUTO(disassembly_deinit)
    struct disassembly code = disassemble(trace_frame_module(packer->tables, frame)->machine, bytes,
                                          function.start, packer->warnings);
    write_statements(packer, frame, function.module, &code);
    ARRAY_EACH (instruction, &code.instructions)
        if (instruction->target && instruction->target - function.start >= function.size)
            write_name(packer,
                       symbolizer_target(packer->symbolizer, function.module, instruction->target));
}

static void write_producer(struct packer *packer, uint32_t frame, struct named_function function)
{
    if (map_get(&carried_module(&packer->held, function.module)->producers, function.start))
        return;
    uint32_t producer = trace_add_string(
        packer->tables, symbolizer_build_traits(packer->symbolizer, frame).producer);
    if (!producer)
        return;
    map_put(&carried_module(&packer->held, function.module)->producers, function.start, producer);
    ADD_ROW(packer, TRACE_PACKED_PRODUCERS, function.module, function.start, producer);
}

static void write_lines(struct packer *packer, uint32_t frame, bool is_partial)
{
    AUTO_ARRAY source_locations held = {};
    const struct source_location *chain;
    size_t count = symbolizer_locations(packer->symbolizer, frame, &chain);
    if (carried_locations(&packer->held, frame, false, &held) ||
        (is_partial && (!chain->file || carried_locations(&packer->held, frame, true, &held))))
        return;
    for (size_t depth = 0; depth < count; depth++)
        ADD_ROW(packer, TRACE_PACKED_LINES, frame, depth,
                depth + 1 < count ? chain[depth].function : 0, chain[depth].file, chain[depth].line,
                is_partial);
}

static void write_frame(struct packer *packer, uint32_t frame, bool is_partial)
{
    struct named_function function = symbolizer_function(packer->symbolizer, frame);
    const struct trace_symbol *recorded = trace_frame_symbol(packer->tables, frame);
    if (function.raw_name != recorded->name || function.size != recorded->size)
        write_name(packer, function);
    write_lines(packer, frame, is_partial);
    if (!map_get(&packer->leaf_frames, frame))
        return;
    const struct source_location *chain;
    size_t count = symbolizer_locations(packer->symbolizer, frame, &chain);
    write_source(packer, function.module, chain[0].file);
    write_source(packer, function.module, chain[count - 1].file);
    write_producer(packer, frame, function);
    if (packer->with_source)
        write_code(packer, frame, function);
}

void packer_write(struct packer *packer, struct trace_writer *writer)
{
    const struct trace_tables *tables = packer->tables;
    packer->writer = writer;
    AUTO(progress_end)
    struct progress progress = progress_start("reading debug files", tables->frames.count);
    const struct source_location *unused;
    for (uint32_t frame = 1; frame < tables->frames.count; frame++) {
        symbolizer_locations(packer->symbolizer, frame, &unused);
        progress_show(&progress, frame);
    }
    AUTO_FREE bool *is_partial = NEW_N(bool, tables->modules.count);
    for (uint32_t module = 1; module < tables->modules.count; module++)
        is_partial[module] = tables->modules.items[module].kind >= TRACE_MODULE_ANONYMOUS ||
                             !symbolizer_module_is_whole(packer->symbolizer, module);
    for (uint32_t frame = 1; frame < tables->frames.count; frame++)
        write_frame(packer, frame, is_partial[trace_frame_symbol(tables, frame)->module]);
}
