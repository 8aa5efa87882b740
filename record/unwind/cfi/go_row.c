#include "record/unwind/cfi/go_row.h"

#include "common/text/text.h"

/* mcall and morestack start the system stack afresh, and never return. */
static bool is_root(const struct go_function *function)
{
    return function->is_top_frame || text_equal(function->name, "runtime.mcall") ||
           text_equal(function->name, "runtime.morestack") ||
           text_starts_with(function->name, "_rt0_");
}

/* A signal handler has made up the call to it. */
static bool is_injected(const struct go_function *function)
{
    return text_equal(function->name, "runtime.asyncPreempt") ||
           text_equal(function->name, "runtime.sigpanic0");
}

bool go_function_row(const struct cpu *cpu, const struct go_function *function, uint64_t address,
                     struct cfi_row *row)
{
    bool has_link = cpu->link != NO_REGISTER;
    int32_t size;
    if (!go_function_frame_size(function, address, &size))
        return false;
    *row = cfi_row_of_frame(cpu, cpu->sp, size + cpu_pushed_by_call(cpu));
    row->is_signal_frame = is_injected(function);
    row->has_frame_record = size > 0;
    /* Go keeps no register across a call but the frame pointer, saved below the return address. */
    for (size_t i = 1; i < cpu->kept.count; i++)
        row->places[cpu->kept.numbers[i]].kind = PLACE_UNDEFINED;
    int32_t return_offset = has_link ? -size : -WORD_BYTES;
    if (size || !has_link)
        row->places[row->return_column] = (struct cfi_place){PLACE_AT_OFFSET, return_offset};
    if (size)
        row->places[cpu->fp] = (struct cfi_place){PLACE_AT_OFFSET, return_offset - WORD_BYTES};
    if (is_injected(function) && has_link) /* the handler has pushed the link register */
        row->places[cpu->sp] = (struct cfi_place){PLACE_IS_OFFSET, 2 * WORD_BYTES};
    if (is_root(function))
        row->places[row->return_column].kind = PLACE_UNDEFINED;
    return true;
}
