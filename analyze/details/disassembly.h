/* x86-64 and aarch64 instructions as text, through Capstone. */
#pragma once

#include "common/cursor.h"
#include "common/error.h"

struct instruction {
    uint64_t address;
    uint64_t target; /* of a direct call or jump, else 0 */
    uint32_t size;
    const char *text;
};

struct disassembly {
    ARRAY(struct instruction) instructions; /* in order, with no gaps */
    struct string_pool texts;
};

/* What Capstone does not know is shown as bytes. Empty for any other machine. */
struct disassembly disassemble(uint32_t machine, struct cursor code, uint64_t address,
                               struct warnings *warnings);
void disassembly_deinit(struct disassembly *disassembly);
