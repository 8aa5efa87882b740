/*
 * Compilers move a function's cold parts away, with a symbol and unwind rules of their own. A jump
 * to such a fragment is no call, and a jump from it to the function's first instruction is a loop.
 */
#include "common/text/text.h"
#include "record/exact/patch/survey.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Of GCC and BOLT, and of clang's basic-block sections. A number may follow, as in "f.cold.1". */
static const char *fragment_suffix(const struct function *function)
{
    static const char *const suffixes[] = {".cold", ".warm", ".__part", ".eh"};
    for (const char *dot = function->name; dot && (dot = strchr(dot, '.')); dot++)
        for (size_t i = 0; i < LENGTH_OF(suffixes); i++) {
            if (!text_starts_with(dot, suffixes[i]))
                continue;
            const char *rest = dot + strlen(suffixes[i]);
            if (!rest[strspn(rest, ".0123456789")])
                return dot;
        }
    return nullptr;
}

bool survey_is_part_of(const struct survey *survey, const struct function *part,
                       const struct function *whole)
{
    if (part->obstacle != OBSTACLE_FRAGMENT)
        return part == whole;
    /* Where there are several fragments, the jump to one may come from another. */
    const char *suffix = whole->name ? fragment_suffix(part) : nullptr;
    return (suffix && (size_t)(suffix - part->name) == strlen(whole->name) &&
            text_starts_with(part->name, whole->name)) ||
           (part->parent && whole == &survey->functions.items[part->parent - 1]);
}

static bool starts_inside_a_frame(const struct survey *survey, Dwarf_CFI *rules,
                                  const struct function *function)
{
    AUTO_FREE Dwarf_Frame *frame = nullptr;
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
    return nullptr;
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
        const struct span *jump = jump_into(survey, function, function->start, nullptr);
        const struct function *parent =
            jump ? survey_function(survey, survey_jump_source(survey, jump)) : nullptr;
        bool is_inside = starts_inside_a_frame(survey, rules, function);
        if (function->name ? fragment_suffix(function) != nullptr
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
