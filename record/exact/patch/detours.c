/* Chooses the instructions that give way to a jump. */
#include "record/exact/patch/plan.h"

enum {
    SHORT_JUMP_REACH = 127,
    MAX_JUMPS_PER_ENTRY = 256, /* that are redirected */
    WAYS_IN = MARK_TARGET | MARK_PINNED | MARK_DATA,
};

static void set_claimed(struct survey *survey, uint64_t start, size_t size, bool is_claimed)
{
    uint8_t *marks = survey->marks + (start - survey->code_start);
    for (size_t i = 0; i < size; i++)
        marks[i] = is_claimed ? marks[i] | MARK_CLAIMED : marks[i] & ~MARK_CLAIMED;
}

static void claim(struct survey *survey, const struct detour *detour, bool is_claimed)
{
    set_claimed(survey, detour->start, detour->claimed, is_claimed);
    if (detour->island)
        set_claimed(survey, detour->island, survey->cpu->jump_size, is_claimed);
}

static void roll_back(struct patch_plan *plan, size_t detour_count)
{
    while (plan->detours.count > detour_count)
        claim(&plan->survey, &plan->detours.items[--plan->detours.count], false);
}

static bool any_marked(const struct survey *survey, uint64_t start, uint64_t end, uint8_t marks)
{
    for (uint64_t address = start; address < end; address++)
        if (survey_marks(survey, address) & marks)
            return true;
    return false;
}

static bool is_spare(const struct survey *survey, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; address < end; address++)
        if ((survey_marks(survey, address) & (MARK_SPARE | MARK_CLAIMED)) != MARK_SPARE)
            return false;
    return true;
}

/* From the far end of its padding, since a short function may need the near end. */
static uint64_t find_island(const struct survey *survey, const struct detour *detour)
{
    unsigned size = survey->cpu->jump_size;
    uint64_t from = detour->start + survey->cpu->short_jump_size;
    for (uint64_t at = from + SHORT_JUMP_REACH; at && at + SHORT_JUMP_REACH + 1 >= from; at--)
        if (is_spare(survey, at, at + size) &&
            (at >= detour->start + detour->claimed || at + size <= detour->start))
            return at;
    return 0;
}

/* Adds a detour of these instructions, if a jump fits over them and the padding that follows. */
static bool add_detour(struct patch_plan *plan, uint64_t start, uint64_t end, bool is_short)
{
    struct survey *survey = &plan->survey;
    unsigned needed = is_short ? survey->cpu->short_jump_size : survey->cpu->jump_size;
    if (!needed || any_marked(survey, start, end, MARK_CLAIMED | MARK_DATA) ||
        !is_spare(survey, end, start + needed))
        return false;
    struct detour detour = {start, .size = end - start, .claimed = MAX(end - start, needed)};
    if (is_short && !(detour.island = find_island(survey, &detour)))
        return false;
    claim(survey, &detour, true);
    ARRAY_PUSH(&plan->detours, detour);
    return true;
}

/* Whether the next instruction can be moved together with this one. */
static bool leads_on(const struct instruction *instruction)
{
    return !instruction_stops(instruction) && !instruction_is_call(instruction);
}

static bool can_join(const struct survey *survey, uint64_t address, struct instruction *instruction)
{
    return survey_decode(survey, address, instruction) && !instruction->is_unmovable &&
           !instruction_is_call(instruction);
}

/* Takes in the instructions around a jump until there is room, where no other way leads in. */
static void widen(const struct survey *survey, const struct function *function,
                  struct instruction last, uint64_t *start, uint64_t *end)
{
    struct instruction other;
    while (function->start < *start && *end - *start < survey->cpu->jump_size) {
        uint64_t before = *start - 1;
        while (before > function->start && !(survey_marks(survey, before) & MARK_START))
            before--;
        if (any_marked(survey, before + 1, *start + 1, WAYS_IN) ||
            survey_marks(survey, before) & MARK_CLAIMED || !can_join(survey, before, &other) ||
            !leads_on(&other) || other.is_padding)
            break;
        *start = before;
    }
    while (*end - *start < survey->cpu->jump_size && leads_on(&last) &&
           function_covers(function, *end) && can_join(survey, *end, &last) &&
           !any_marked(survey, *end, *end + last.size, WAYS_IN | MARK_CLAIMED))
        *end += last.size;
}

bool patch_detour_jump(struct patch_plan *plan, uint64_t address)
{
    const struct survey *survey = &plan->survey;
    const struct function *function = survey_function(survey, address);
    struct instruction jump;
    if (survey_marks(survey, address) & MARK_CLAIMED)
        return true;
    if (!function || function->holds_data || !can_join(survey, address, &jump) ||
        any_marked(survey, address + 1, address + jump.size, WAYS_IN))
        return false;
    uint64_t start = address, end = address + jump.size;
    widen(survey, function, jump, &start, &end);
    return add_detour(plan, start, end, false) || add_detour(plan, start, end, true);
}

/* The jump may lie in the entry patch of another function, which then cannot be taken out. */
static void keep_entry_with(struct patch_plan *plan, uint64_t source)
{
    struct function *function = survey_function(&plan->survey, source);
    if (function && source - function->start < SURVEY_START_BYTES)
        function->must_stay_patched = true;
}

static enum obstacle redirect_jumps(struct patch_plan *plan, const struct function *function,
                                    uint64_t end)
{
    const struct survey *survey = &plan->survey;
    unsigned redirected = 0;
    for (size_t i = survey_first_jump(survey, function->start);
         i < survey->jumps.count && survey->jumps.items[i].start < end; i++) {
        const struct span *jump = &survey->jumps.items[i];
        uint64_t source = survey_jump_source(survey, jump);
        bool is_to_entry = jump->start == function->start;
        if (is_to_entry &&
            (plan->counting < COUNTING_CALLS || !survey_is_loop(survey, source, function)))
            continue;
        if (!(survey_marks(survey, jump->start) & MARK_START) ||
            ++redirected > MAX_JUMPS_PER_ENTRY || !patch_detour_jump(plan, source))
            return is_to_entry ? OBSTACLE_LOOP_TO_START : OBSTACLE_JUMP_INTO_START;
        if (!function_covers(function, source))
            keep_entry_with(plan, source);
    }
    return OBSTACLE_NONE;
}

static enum obstacle try_entry(struct patch_plan *plan, const struct function *function,
                               uint64_t end, bool is_short)
{
    size_t first = plan->detours.count;
    if (any_marked(&plan->survey, function->start + 1, end, MARK_PINNED))
        return OBSTACLE_JUMP_INTO_START;
    if (!add_detour(plan, function->start, end, is_short))
        return OBSTACLE_TOO_SHORT;
    ARRAY_LAST(&plan->detours).function = function - plan->survey.functions.items + 1;
    enum obstacle obstacle = redirect_jumps(plan, function, end);
    if (obstacle)
        roll_back(plan, first);
    return obstacle;
}

/*
 * Tries ever more of the first instructions, as they may come to hold the jumps that lead among
 * them. A moved call spoils the CPU's prediction of returns, so it is the last resort.
 */
static enum obstacle try_entries(struct patch_plan *plan, const struct function *function,
                                 bool is_short, bool may_move_call)
{
    const struct survey *survey = &plan->survey;
    enum obstacle obstacle = OBSTACLE_TOO_SHORT;
    struct instruction last;
    for (uint64_t end = function->start; function_covers(function, end);) {
        if (!survey_decode(survey, end, &last) || last.is_unmovable ||
            (instruction_is_call(&last) && !may_move_call))
            return obstacle == OBSTACLE_TOO_SHORT ? OBSTACLE_UNMOVABLE : obstacle;
        end += last.size;
        if (end - function->start > SURVEY_START_BYTES)
            break;
        obstacle = try_entry(plan, function, end, is_short);
        if (!obstacle || !leads_on(&last))
            break;
    }
    return obstacle;
}

enum obstacle patch_detour_entry(struct patch_plan *plan, const struct function *function)
{
    if (!try_entries(plan, function, false, false) || !try_entries(plan, function, true, false))
        return OBSTACLE_NONE;
    enum obstacle obstacle = try_entries(plan, function, false, true);
    return obstacle && try_entries(plan, function, true, true) ? obstacle : OBSTACLE_NONE;
}
