/* Rows from the frame sizes in Go's function table. */
#pragma once

#include "common/elf/go_table.h"
#include "record/unwind/cfi/row.h"

bool go_function_row(const struct cpu *cpu, const struct go_function *function, uint64_t address,
                     struct cfi_row *row);
