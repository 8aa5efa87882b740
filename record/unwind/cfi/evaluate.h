/*
 * The general step, for rows that fit no compact rule: PLT stubs, signal frames, realigned stacks.
 */
#pragma once

#include "record/unwind/cfi/row.h"
#include "record/unwind/snapshot.h"

/* Turns `registers` into the caller's. TRACE_STACK_WHOLE is success; a failure changes nothing. */
enum trace_truncation cfi_evaluate(const struct cpu *cpu, const struct cfi_row *row,
                                   const struct snapshot *snapshot, struct registers *registers);
