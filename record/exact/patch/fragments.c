/*
 * Compilers move a function's cold parts away, with a symbol and unwind rules of their own. A jump
 * to such a fragment is no call, and a jump from it to the function's first instruction is a loop.
 */
#include "record/exact/patch/survey.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* "f.cold", or "f.cold.1" */
static bool has_cold_name(const struct function *function)
{
    const char *suffix = function->name ? strstr(function->name, ".cold") : NULL;
    return suffix && !suffix[strlen(".cold") + strspn(suffix + strlen(".cold"), ".0123456789")];
}

static bool starts_inside_a_frame(const struct survey *survey, Dwarf_CFI *rules,
                                  const struct function *function)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    Dwarf_Op *rule;
    size_t size;
    if (!rules || !function->has_rules ||
        dwarf_cfi_addrframe(rules, function->start, &frame) != 0 ||
        dwarf_frame_cfa(frame, &rule, &size) != 0 || !size)
        return false;
    return size != 1 || rule->atom != DW_OP_bregx || rule->number != survey->cpu->stack_register ||
           rule->number2 != survey->cpu->entry_frame_size;
}

/* The first jump from `from`, or from any other function, into a range. */
static const struct span *jump_into(const struct survey *survey, const struct function *function,
                                    uint64_t start, const struct function *from)
{
    for (size_t i = survey_first_jump(survey, start); i < survey->jumps.count; i++) {
        const struct span *jump = &survey->jumps.items[i];
        uint64_t source = survey_jump_source(survey, jump);
        if (!function_covers(function, jump->start))
            break;
        if (from ? function_covers(from, source) : !function_covers(function, source))
            return jump;
    }
    return NULL;
}

/* For a part of a function without a frame, whose name has been stripped. */
static bool is_joined_to(const struct survey *survey, const struct function *function,
                         const struct span *jump, const struct function *parent)
{
    struct instruction instruction;
    return parent->meets_scratch || function->meets_scratch ||
           (survey_decode(survey, survey_jump_source(survey, jump), &instruction) &&
            instruction.flow == FLOW_BRANCH &&
            !(survey_marks(survey, function->start) & MARK_PINNED)) ||
           jump_into(survey, parent, parent->start + 1, function);
}

void survey_find_fragments(struct survey *survey)
{
    Dwarf_CFI *rules = dwarf_getcfi_elf(survey->file->elf);
    ARRAY_EACH (function, &survey->functions) {
        if (survey_marks(survey, function->start) & MARK_CALLED)
            continue;
        const struct span *jump = jump_into(survey, function, function->start, NULL);
        const struct function *parent =
            jump ? survey_function(survey, survey_jump_source(survey, jump)) : NULL;
        bool is_inside = starts_inside_a_frame(survey, rules, function);
        if (function->name ? has_cold_name(function)
                           : is_inside || (parent && jump->start == function->start &&
                                           is_joined_to(survey, function, jump, parent))) {
            function->obstacle = OBSTACLE_FRAGMENT;
            function->parent = parent ? parent - survey->functions.items + 1 : 0;
        } else if (is_inside || (parent && parent->meets_scratch && !parent->has_rules)) {
            function->obstacle = OBSTACLE_NOT_CALLED;
        }
    }
    dwarf_cfi_end(rules);
}
