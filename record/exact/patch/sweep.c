/* Reads every instruction of a module once, for the addresses that it leads to or refers to. */
#include "record/exact/patch/survey.h"

enum {
    LOCK_PREFIX = 0xf0
};

struct sweep {
    struct survey *survey;
    const struct code_section *section;
    struct reference_list references;
    bool has_absolute_addresses;
};

/* What one run of instructions has shown so far. */
struct run {
    struct function *function; /* a stand-in for code between functions */
    bool has_jumped, refers_to_itself, reads_itself;
    bool has_closed_frame; /* since the last jump or call */
    bool is_padding;
    uint8_t last_flow; /* but for padding */
};

static void note_jump(struct survey *survey, const struct function *function,
                      const struct instruction *jump)
{
    if (!survey_holds(survey, jump->target))
        return;
    survey_mark(survey, jump->target, MARK_TARGET);
    if (!function_covers(function, jump->target) ||
        jump->target - function->start < SURVEY_START_BYTES)
        ARRAY_PUSH(&survey->jumps, {jump->target, 0, jump->address - survey->code_start});
}

static void note_reference(struct sweep *sweep, struct run *run,
                           const struct instruction *instruction)
{
    uint64_t target = instruction->target;
    if (instruction->reference == REFERENCE_CONSTANT && !sweep->has_absolute_addresses)
        return;
    bool is_own = function_covers(run->function, target);
    if (instruction->reference == REFERENCE_MEMORY) {
        survey_mark(sweep->survey, target, MARK_DATA);
        run->reads_itself |= is_own;
        return;
    }
    survey_mark(sweep->survey, target, MARK_PINNED);
    bool reads_pc = target - instruction->address <= instruction->size;
    run->refers_to_itself |= is_own && instruction->reference == REFERENCE_ADDRESS &&
                             target != run->function->start && !reads_pc;
    if (is_own || instruction->reference == REFERENCE_ADDRESS)
        ARRAY_PUSH(&sweep->references.spans, {target});
}

static void note(struct sweep *sweep, struct run *run, const struct instruction *instruction)
{
    struct function *function = run->function;
    if (instruction->is_padding)
        return;
    run->is_padding = false;
    run->last_flow = instruction->flow;
    function->has_frame |= instruction->opens_frame && !run->has_jumped;
    run->has_closed_frame |= instruction->closes_frame;
    function->meets_scratch |= instruction->meets_scratch;
    if (instruction->reference)
        note_reference(sweep, run, instruction);
    if (instruction->flow == FLOW_NEXT)
        return;
    run->has_jumped = true;
    if (TAKE_LEAVING(run->has_closed_frame, false) && instruction->flow == FLOW_JUMP &&
        instruction->target == function->start)
        map_put(&sweep->survey->calls_of_self, instruction->address, 1);
    function->has_indirect_jump |= instruction->flow == FLOW_INDIRECT_JUMP;
    if (instruction->flow == FLOW_CALL)
        survey_mark(sweep->survey, instruction->target, MARK_CALLED | MARK_PINNED);
    else if (instruction_is_jump(instruction))
        note_jump(sweep->survey, function, instruction);
}

/* False unless the bytes are all whole instructions. */
static bool read_run(struct sweep *sweep, struct run *run)
{
    struct survey *survey = sweep->survey;
    const struct code_section *section = sweep->section;
    uint64_t address = run->function->start, end = address + run->function->size;
    struct decoder decoder = {};
    for (struct instruction instruction; address < end; address += instruction.size) {
        if (!survey->cpu->decode(&decoder, section->bytes + (address - section->start),
                                 section->end - address, address, &instruction))
            return false;
        survey->marks[address - survey->code_start] |= MARK_START;
        note(sweep, run, &instruction);
    }
    return address == end;
}

static void read_function(struct sweep *sweep, struct function *function)
{
    struct survey *survey = sweep->survey;
    struct run run = {function};
    size_t first_reference = sweep->references.spans.count;
    bool is_whole = read_run(sweep, &run);
    /* A call at the very end of compiled code does not return. */
    function->runs_on = !is_whole || run.last_flow < (function->has_rules ? FLOW_CALL : FLOW_JUMP);
    /* Where sizes vary, data puts the decoder out of step, and jumps go unseen. */
    bool holds_data = run.reads_itself || (run.refers_to_itself && !function->has_indirect_jump);
    function->holds_data = !is_whole || (holds_data && survey->cpu->alignment == 1);
    if (!function->has_indirect_jump)
        sweep->references.spans.count = first_reference;
    for (size_t i = first_reference; i < sweep->references.spans.count; i++)
        sweep->references.spans.items[i].value = function - survey->functions.items;
}

/* What lies between functions is padding, or code that nothing describes. */
static void read_gap(struct sweep *sweep, uint64_t start, uint64_t end, bool is_entered)
{
    if (start >= end)
        return;
    struct function stand_in = {start, .size = end - start};
    struct run run = {&stand_in, .is_padding = true};
    size_t first_reference = sweep->references.spans.count;
    if (read_run(sweep, &run) && run.is_padding && !is_entered)
        for (uint64_t address = start; address < end; address++)
            survey_mark(sweep->survey, address, MARK_SPARE);
    sweep->references.spans.count = first_reference;
}

static void read_sections(struct sweep *sweep)
{
    struct survey *survey = sweep->survey;
    size_t next = 0;
    ARRAY_EACH (section, &survey->sections) {
        sweep->section = section;
        uint64_t read = section->start;
        bool runs_on = true;
        for (; next < survey->functions.count; next++) {
            struct function *function = &survey->functions.items[next];
            if (function->start >= section->end)
                break;
            read_gap(sweep, read, function->start, runs_on);
            read_function(sweep, function);
            read = function->start + function->size;
            runs_on = function->runs_on;
        }
        read_gap(sweep, read, section->end, runs_on);
    }
}

/* A jump over a lock prefix is the one sound jump into an instruction. */
static bool has_jump_into_instruction(const struct survey *survey, const struct function *function)
{
    const uint8_t *marks = survey->marks + (function->start - survey->code_start);
    for (uint32_t at = 1; at < function->size; at++) {
        struct instruction before;
        if ((marks[at] & (MARK_START | MARK_TARGET)) == MARK_TARGET &&
            !(survey_decode(survey, function->start + at - 1, &before) &&
              before.bytes[0] == LOCK_PREFIX))
            return true;
    }
    return false;
}

/* Assembly puts symbols on tables too. Unwind rules or a call show that it is code. */
static bool looks_like_data(const struct survey *survey, const struct function *function)
{
    uint8_t marks = survey_marks(survey, function->start);
    bool is_code = function->has_rules || marks & (MARK_CALLED | MARK_TARGET);
    return marks & MARK_DATA || (!is_code && function->runs_on) ||
           has_jump_into_instruction(survey, function);
}

/* Padding is entered, and runs to its end, from any address in it that something leads to. */
static void keep_entered_padding(struct survey *survey, uint64_t address)
{
    bool is_entered = false;
    for (; survey_marks(survey, address) & MARK_SPARE; address++) {
        uint8_t *marks = &survey->marks[address - survey->code_start];
        is_entered |= *marks & (MARK_TARGET | MARK_PINNED | MARK_DATA);
        if (is_entered)
            *marks &= ~MARK_SPARE;
    }
}

void survey_read_code(struct survey *survey)
{
    struct sweep sweep = {survey, .has_absolute_addresses = survey->file->header.e_type == ET_EXEC};
    survey->marks = NEW_N(uint8_t, survey->code_size);
    read_sections(&sweep);
    spans_sort(survey->jumps.items, survey->jumps.count);
    survey_read_tables(survey, &sweep.references);
    free(sweep.references.spans.items);
    ARRAY_EACH (function, &survey->functions) {
        function->holds_data |= looks_like_data(survey, function);
        if (function->holds_data)
            function->obstacle = OBSTACLE_DATA;
        keep_entered_padding(survey, function->start + function->size);
    }
    survey_find_fragments(survey);
    ARRAY_EACH (function, &survey->functions)
        survey_mark(survey, function->start, MARK_PINNED);
}
