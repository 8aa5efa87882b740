/* Whether the hottest functions were compiled with optimization. */
#include "analyze/details/body.h"

#include "analyze/details/disassembly.h"
#include "common/text/text.h"

enum {
    MAX_FUNCTIONS = 10,
    MIN_INSTRUCTIONS = 8,
    MAX_JUDGED_BYTES = 1024, /* of a function: its start tells, and disassembly is slow */
    /* Unoptimized code keeps every variable on the stack. Between these shares, nothing is said. */
    OPTIMIZED_STACK_PERCENT = 15,
    UNOPTIMIZED_STACK_PERCENT = 40,
};

struct verdict {
    const char *evidence; /* nullptr where it is not known */
    bool is_optimized;
};

/* GCC records its switches, as in "GNU C17 12.2.0 -g -O2". The last level holds; none means 0. */
static struct verdict judge_producer(struct document *document, const char *producer)
{
    const char *switches =
        producer && text_starts_with(producer, "GNU ") ? strstr(producer, " -") : nullptr;
    if (!switches)
        return (struct verdict){};
    const char *level = " -O0";
    for (const char *at = switches; (at = strstr(at, " -O")); at++)
        level = at;
    return (struct verdict){document_text(document, "%.*s%.*s", (int)(switches - producer),
                                          producer, 1 + (int)strcspn(level + 1, " "), level),
                            level[3] != '0'};
}

static bool contains_any(const char *text, const char *one, const char *other)
{
    return strstr(text, one) || strstr(text, other);
}

/* Optimized code that is short of registers uses the stack too, but saves registers first. */
static struct verdict judge_code(const struct view *view, uint32_t frame, struct cursor bytes)
{
    AUTO(disassembly_deinit)
    struct disassembly code =
        disassemble(trace_frame_module(&view->profile->tables, frame)->machine,
                    cursor_over(bytes.at, MIN(cursor_left(&bytes), MAX_JUDGED_BYTES)), 0,
                    view->analysis->warnings);
    size_t count = code.instructions.count, on_stack = 0;
    bool saves_registers = false;
    ARRAY_EACH (instruction, &code.instructions) {
        const char *text = instruction->text;
        on_stack += contains_any(text, "(%rbp)", "(%rsp)") || contains_any(text, "[sp", "[x29");
        saves_registers |= contains_any(text, "pushq   %r1", "x19");
    }
    size_t percent = count ? 100 * on_stack / count : 0;
    bool is_optimized = percent <= OPTIMIZED_STACK_PERCENT;
    if (count < MIN_INSTRUCTIONS ||
        (!is_optimized && (percent < UNOPTIMIZED_STACK_PERCENT || saves_registers)))
        return (struct verdict){};
    return (struct verdict){
        document_text(view->document, "%zu%% of its instructions use the stack", percent),
        is_optimized};
}

void bodies_add_optimization(const struct view *view, const struct body *bodies, size_t count)
{
    struct table *table = document_add_table(view->document, "optimization", "Optimization");
    table->data_only = true;
    TABLE_COLUMNS(table, {"function", "Function"}, {"module", "Module"},
                  {"percent", "% Total", COLUMN_PERCENT},
                  {"optimized", "Optimized", COLUMN_BOOLEAN}, {"evidence", "Evidence"});
    for (const struct body *body = bodies; body < bodies + MIN(count, MAX_FUNCTIONS); body++) {
        uint32_t frame = body->hits.items->frame;
        struct build_traits traits = symbolizer_build_traits(view->profile->symbolizer, frame);
        struct verdict verdict = judge_producer(view->document, traits.producer);
        if (!verdict.evidence)
            verdict = judge_code(view, frame, traits.code);
        if (verdict.evidence)
            TABLE_ROW(table, text_value(profile_function(view->profile, body->function)->name),
                      text_value(profile_function_module(view->profile, body->function)->name),
                      real_value(view_percent(view, body->sums)),
                      integer_value(verdict.is_optimized), text_value(verdict.evidence))
                ->id = body->function;
    }
}
