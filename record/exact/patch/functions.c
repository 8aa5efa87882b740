/* A module's functions: its symbols, and its unwind table where there are none. */
#include "common/text/text.h"
#include "record/exact/patch/survey.h"
#include "record/unwind/unwind.h"

const char *obstacle_text(enum obstacle obstacle)
{
    static const char *const texts[OBSTACLE_COUNT] = {
        [OBSTACLE_NONE] = "",
        [OBSTACLE_FRAGMENT] = "part of another function",
        [OBSTACLE_TOO_SHORT] = "too short for a jump, with no padding nearby",
        [OBSTACLE_JUMP_INTO_START] = "a jump into its first bytes cannot be redirected",
        [OBSTACLE_LOOP_TO_START] = "a loop to its first instruction cannot be redirected",
        [OBSTACLE_TABLE_TO_START] = "a computed jump may lead to its first instruction",
        [OBSTACLE_UNMOVABLE] = "its first instructions cannot be moved",
        [OBSTACLE_DATA] = "data or unknown instructions in the code",
        [OBSTACLE_NOT_CALLED] = "not entered by a call",
        [OBSTACLE_TEXT_RELOCATIONS] = "the loader rewrites the module's code (text relocations)",
        [OBSTACLE_ODD_PROTECTION] = "the module's code is writable or unreadable",
        [OBSTACLE_GO] = "Go's runtime must know every address that runs",
        [OBSTACLE_V8] = "V8 runs a copy of its builtins",
        [OBSTACLE_TOO_LARGE] = "over the limit on code size or on functions",
    };
    return texts[obstacle];
}

static void add_section(struct survey *survey, uint64_t start, uint64_t size)
{
    size_t available;
    const uint8_t *bytes = elf_file_bytes_at(survey->file, start, &available);
    bool is_in_order = !survey->sections.count || start >= ARRAY_LAST(&survey->sections).end;
    if (bytes && size && size <= available && start + size > start && is_in_order)
        ARRAY_PUSH(&survey->sections, {start, start + size, bytes});
}

static void find_sections(struct survey *survey)
{
    Elf *elf = survey->file->elf;
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (!name || !(text_starts_with(name, ".plt") || text_equal(name, ".iplt")))
            add_section(survey, header.sh_addr, header.sh_size);
    }
    if (survey->sections.count)
        return;
    ARRAY_EACH (segment, &survey->file->segments)
        if (segment->p_flags & PF_X)
            add_section(survey, segment->p_vaddr, segment->p_filesz);
}

static const struct code_section *section_at(const struct survey *survey, uint64_t address)
{
    const struct code_section *sections = survey->sections.items;
    size_t below = PARTITION_POINT(survey->sections.count, at, sections[at].start <= address);
    return below && address < sections[below - 1].end ? &sections[below - 1] : nullptr;
}

/* A symbol inside another is a second entry, and ends the first. */
static void add_function(struct survey *survey, struct symbol symbol, bool has_rules)
{
    const struct code_section *section = section_at(survey, symbol.start);
    if (!section || !symbol.size)
        return;
    struct function *last = survey->functions.count ? &ARRAY_LAST(&survey->functions) : nullptr;
    if (last && function_covers(last, symbol.start)) {
        if (!symbol.name || symbol.start == last->start)
            return;
        symbol.size = MAX(symbol.size, last->start + last->size - symbol.start);
        last->size = symbol.start - last->start;
    }
    uint32_t size = MIN(MIN(symbol.size, section->end - symbol.start), SURVEY_MAX_CODE_BYTES);
    ARRAY_PUSH(&survey->functions, {symbol.start, symbol.name, size, .has_rules = has_rules});
}

static void find_functions(struct survey *survey)
{
    struct unwind_table *table = unwind_table_create(survey->file);
    size_t symbol_count = elf_symbols_count(survey->symbols), next_range = 0;
    size_t range_count = unwind_table_function_count(table);
    for (size_t i = 0; i <= symbol_count; i++) {
        struct symbol symbol = i < symbol_count ? elf_symbols_at(survey->symbols, i)
                                                : (struct symbol){.start = UINT64_MAX};
        bool has_rules = false;
        for (; next_range < range_count; next_range++) {
            struct address_range range = unwind_table_function_at(table, next_range);
            if (range.start > symbol.start)
                break;
            if (range.start == symbol.start)
                has_rules = true;
            else
                add_function(survey, (struct symbol){nullptr, range.start, range.size}, true);
        }
        add_function(survey, symbol, has_rules);
    }
    unwind_table_destroy(table);
}

void survey_init(struct survey *survey, const struct elf_file *file, const struct patch_cpu *cpu)
{
    *survey = (struct survey){file, cpu, elf_symbols_create(file, SYMBOLS_OF_CODE)};
    find_sections(survey);
    if (!survey->sections.count)
        return;
    survey->code_start = survey->sections.items[0].start;
    survey->code_size = ARRAY_LAST(&survey->sections).end - survey->code_start;
    find_functions(survey);
}

void survey_deinit(struct survey *survey)
{
    elf_symbols_destroy(survey->symbols);
    free(survey->sections.items);
    free(survey->functions.items);
    free(survey->marks);
    free(survey->jumps.items);
    map_deinit(&survey->calls_of_self);
}

struct function *survey_function(const struct survey *survey, uint64_t address)
{
    struct function *functions = survey->functions.items;
    size_t below = PARTITION_POINT(survey->functions.count, at, functions[at].start <= address);
    return below && function_covers(&functions[below - 1], address) ? &functions[below - 1]
                                                                    : nullptr;
}

/* A function that takes its frame down to start afresh calls itself. */
bool survey_is_loop(const struct survey *survey, uint64_t source, const struct function *function)
{
    const struct function *owner = survey_function(survey, source);
    struct instruction jump;
    return owner && survey_is_part_of(survey, owner, function) &&
           !map_get(&survey->calls_of_self, source) &&
           !(function->has_frame && survey_decode(survey, source, &jump) && jump.flow == FLOW_JUMP);
}

bool survey_decode(const struct survey *survey, uint64_t address, struct instruction *instruction)
{
    const struct code_section *section = section_at(survey, address);
    struct decoder decoder = {};
    return section && survey->cpu->decode(&decoder, section->bytes + (address - section->start),
                                          section->end - address, address, instruction);
}
