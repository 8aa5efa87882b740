/*
 * Where indirect jumps can lead. Anything that could be a table is read as one: a false entry
 * only makes the planner more careful.
 */
#include "record/exact/patch/survey.h"

enum {
    RELOCATION_WORDS = sizeof(Elf64_Rela) / sizeof(uint64_t),
    ENTRIES_PER_CODE_BYTE = 16, /* real code needs under one */
};

static void note_way_to_start(struct function *function)
{
    if (function->has_indirect_jump && !function->has_frame && !function->obstacle)
        function->obstacle = OBSTACLE_TABLE_TO_START;
}

static uint64_t word_at(const uint8_t *bytes, size_t index)
{
    uint64_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

/* A pointer to a function is one of its labels if another of them stands beside it. */
static void compare_pointers(struct survey *survey, uint64_t first, uint64_t second)
{
    uint64_t low = MIN(first, second), high = MAX(first, second);
    if (low == high || !(survey_marks(survey, low) & survey_marks(survey, high) & MARK_START))
        return;
    struct function *function = survey_function(survey, high);
    if (function && function->start == low)
        note_way_to_start(function);
}

/* Pointers stand in the data, or in the addends of its relocations. */
static void read_pointers(struct survey *survey, const uint8_t *bytes, uint64_t address,
                          uint64_t size)
{
    uint64_t skipped = MIN(size, -address % sizeof(uint64_t));
    bytes += skipped;
    for (size_t i = 0; i < (size - skipped) / sizeof(uint64_t); i++) {
        uint64_t word = word_at(bytes, i);
        if (!(survey_marks(survey, word) & MARK_START))
            continue;
        survey_mark(survey, word, MARK_PINNED);
        if (i >= 1)
            compare_pointers(survey, word, word_at(bytes, i - 1));
        if (i >= RELOCATION_WORDS)
            compare_pointers(survey, word, word_at(bytes, i - RELOCATION_WORDS));
    }
}

static void read_all_pointers(struct survey *survey)
{
    size_t file_size;
    elf_rawfile(survey->file->elf, &file_size);
    uint64_t budget = 2 * file_size; /* segments could overlap */
    ARRAY_EACH (segment, &survey->file->segments) {
        size_t size;
        const uint8_t *bytes = elf_file_bytes_at(survey->file, segment->p_vaddr, &size);
        if (!bytes || size > budget)
            continue;
        budget -= size;
        read_pointers(survey, bytes, segment->p_vaddr, size);
    }
}

struct table_reader {
    struct survey *survey;
    struct function *function;
    uint64_t budget;
};

static void read_offsets(struct table_reader *reader, uint64_t table, uint64_t base,
                         const struct table_form *form)
{
    struct survey *survey = reader->survey;
    size_t size = 0;
    const uint8_t *bytes = elf_file_bytes_at(survey->file, table, &size);
    unsigned unused = 64 - 8 * form->width;
    for (size_t at = 0; bytes && at + form->width <= size && reader->budget; at += form->width) {
        reader->budget--;
        uint64_t offset = 0;
        memcpy(&offset, bytes + at, form->width);
        if (form->is_signed)
            offset = (uint64_t)((int64_t)(offset << unused) >> unused);
        uint64_t target = base + (offset << form->shift);
        /* Cases can lie in a fragment, or just past the end where they cannot happen. */
        bool is_near = target - reader->function->start <= reader->function->size;
        if (!is_near && (base != table || !(survey_marks(survey, target) & MARK_START)))
            return;
        survey_mark(survey, target, MARK_PINNED);
        if (target == reader->function->start)
            note_way_to_start(reader->function);
    }
}

static void read_function_tables(struct table_reader *reader, const struct span *references,
                                 size_t count)
{
    const struct table_form *forms = reader->survey->cpu->table_forms;
    for (size_t label = 0; label < count; label++) {
        uint64_t base = references[label].start;
        if (base == reader->function->start)
            note_way_to_start(reader->function);
        bool is_label = function_covers(reader->function, base);
        for (const struct table_form *form = forms; form->width; form++) {
            if (form->width == sizeof(uint32_t) && !form->shift)
                read_offsets(reader, base, base, form);
            for (size_t table = 0; is_label && table < count && reader->budget; table++) {
                reader->budget--;
                read_offsets(reader, references[table].start, base, form);
            }
        }
    }
}

void survey_read_tables(struct survey *survey, const struct reference_list *references)
{
    read_all_pointers(survey);
    const struct span *spans = references->spans.items;
    for (size_t first = 0, next = 0; first < references->spans.count; first = next) {
        while (next < references->spans.count && spans[next].value == spans[first].value)
            next++;
        struct function *function = &survey->functions.items[spans[first].value];
        struct table_reader reader = {survey, function,
                                      MIB / 16 + (uint64_t)function->size * ENTRIES_PER_CODE_BYTE};
        read_function_tables(&reader, &spans[first], next - first);
        if (!reader.budget && !function->has_frame)
            note_way_to_start(function);
    }
}
