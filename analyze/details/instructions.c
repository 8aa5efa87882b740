/* Annotated disassembly. */
#include "analyze/details/body.h"

#include "analyze/details/disassembly.h"
#include "common/containers/sorted.h"

#include <inttypes.h>

/* By position in the disassembly. */
static void sum_instructions(const struct body *body, const struct disassembly *code,
                             struct sums *sums)
{
    const struct instruction *all = code->instructions.items;
    ARRAY_EACH (hit, &body->hits) {
        size_t below =
            PARTITION_POINT(code->instructions.count, at, all[at].address <= hit->address);
        if (below && hit->address - all[below - 1].address < all[below - 1].size)
            sums_add(sums, below - 1, hit->sums);
    }
}

/* Marks those within `context` of one with samples. The caller frees the result. */
static bool *choose_shown(const struct sums *sums, size_t count, uint64_t context)
{
    bool *shown = NEW_N(bool, count);
    for (size_t pass = 0; pass < 2; pass++) {
        uint64_t left = 0;
        for (size_t step = 0; step < count; step++) {
            size_t i = pass ? count - 1 - step : step;
            left = sums_find(sums, i) ? context + 1 : left - (left > 0);
            shown[i] |= left > 0;
        }
    }
    return shown;
}

static struct value instruction_text(const struct view *view, const struct body *body,
                                     const struct instruction *instruction)
{
    if (!instruction->target || instruction->target - body->named.start < body->named.size)
        return text_value(instruction->text);
    struct named_function target =
        symbolizer_target(view->profile->symbolizer, body->named.module, instruction->target);
    if (!target.name)
        return text_value(instruction->text);
    const char *name = profile_text(view->profile, target.name);
    uint64_t offset = instruction->target - target.start;
    return text_value(offset ? document_text(view->document, "%s <%s+0x%" PRIx64 ">",
                                             instruction->text, name, offset)
                             : document_text(view->document, "%s <%s>", instruction->text, name));
}

static void add_source_remark(const struct view *view, const struct body *body, struct table *table,
                              struct source_location at)
{
    struct value source = listing_source(view, body->named.module, at);
    if (source.kind == VALUE_TEXT)
        listing_add_remark(
            table, document_text(view->document, "> %s", source.text + strspn(source.text, " ")),
            ROW_STRONG);
}

void body_add_instructions(const struct view *view, const struct body *body,
                           struct detail_options options)
{
    struct symbolizer *symbolizer = view->profile->symbolizer;
    uint32_t frame = body->hits.items->frame;
    AUTO(disassembly_deinit)
    struct disassembly code = disassemble(
        trace_frame_module(&view->profile->tables, frame)->machine,
        symbolizer_code(symbolizer, frame), body->named.start, view->analysis->warnings);
    AUTO(sums_deinit) struct sums sums = {view->series->is.width};
    sum_instructions(body, &code, &sums);
    if (!sums_count(&sums))
        return;
    struct table *table = listing_add_table(view, body, "instructions", "instructions");
    TABLE_COLUMNS(table, {"file", "File", .flags = COLUMN_DATA_ONLY},
                  {"line", "Line", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"place", "Line", .flags = COLUMN_DISPLAY_ONLY},
                  {"address", "Address", COLUMN_ADDRESS},
                  {"instruction", "Instruction", .flags = COLUMN_CODE});
    AUTO_FREE bool *shown = choose_shown(&sums, code.instructions.count, options.context);
    struct source_location before = {};
    for (size_t i = 0; i < code.instructions.count; i++) {
        const struct instruction *instruction = &code.instructions.items[i];
        if (!shown[i])
            continue;
        if (table->rows.count && !shown[i - 1])
            listing_add_remark(table, "~~~", ROW_FAINT);
        struct source_location at = symbolizer_statement(symbolizer, frame, instruction->address);
        bool is_new_line = at.file != before.file || at.line != before.line;
        if (is_new_line && options.level == DETAILS_ALL)
            add_source_remark(view, body, table, at);
        before = at;
        LISTING_ROW(view, table, sums_find(&sums, i), listing_file(view, at), listing_line(at),
                    is_new_line ? listing_place(view, at) : BLANK_VALUE,
                    integer_value((int64_t)instruction->address),
                    instruction_text(view, body, instruction));
    }
}
