/* The root frame of a stack that was cut short. Declared in tables.h. */
#include "format/tables.h"

uint32_t trace_add_truncation(struct trace_tables *tables, enum trace_truncation reason)
{
    uint32_t name = trace_add_string(tables, "[truncated]");
    uint32_t module = trace_add_module(
        tables, (struct trace_module){.kind = TRACE_MODULE_TRUNCATED, .path = name});
    uint32_t symbol =
        trace_add_symbol(tables, (struct trace_symbol){.module = module, .name = name});
    return trace_add_frame(tables, symbol, reason);
}

enum trace_truncation trace_frame_truncation(const struct trace_tables *tables, uint32_t frame)
{
    if (trace_frame_module(tables, frame)->kind != TRACE_MODULE_TRUNCATED)
        return TRACE_STACK_WHOLE;
    uint64_t reason = trace_frame_address(tables, frame);
    return reason && reason < TRACE_TRUNCATIONS ? reason : TRACE_TRUNCATIONS;
}

const char *trace_truncation_text(enum trace_truncation reason)
{
    static const char *const texts[TRACE_TRUNCATIONS + 1] = {
        [TRACE_STACK_WHOLE] = "whole",
        [TRACE_TRUNCATED_SNAPSHOT_END] = "deeper than the stack snapshot",
        [TRACE_TRUNCATED_NO_RULE] = "code with no unwind rule and no frame pointer",
        [TRACE_TRUNCATED_UNMAPPED] = "an address in no known mapping",
        [TRACE_TRUNCATED_BAD_FRAME] = "a frame that fails the checks",
        [TRACE_TRUNCATED_NO_REGISTER] = "a register that was not captured",
        [TRACE_TRUNCATED_UNREAD_MODULE] = "a module that could not be read",
        [TRACE_TRUNCATED_NO_SNAPSHOT] = "no user stack was captured",
        [TRACE_TRUNCATED_TOO_DEEP] = "more frames than the limit",
        [TRACE_TRUNCATED_ABSENT_PAGE] = "the kernel's copy ends at an untouched stack page",
        [TRACE_TRUNCATED_OTHER_CPU] = "32-bit or other code that cannot be unwound",
        [TRACE_TRUNCATIONS] = "a reason that this release does not know",
    };
    return texts[MIN(reason, TRACE_TRUNCATIONS)];
}
