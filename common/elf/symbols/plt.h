/*
 * PLT stubs, and the functions that they lead to. Linkers lay stubs out in many ways, so each one
 * is decoded, as far as the GOT slot that it jumps through; that slot's relocation has the name.
 */
#pragma once

#include "common/elf/elf_file.h"

enum {
    PLT_MAX_STUBS = 1 << 22
};

struct plt_stub {
    uint64_t start;
    uint64_t slot; /* 0 where the stub names none */
    uint32_t size;
    uint32_t relocation; /* without a slot: 1 + its position in .rela.plt, or 0 */
};

struct plt_target {
    const char *name;  /* nullptr for an ifunc of the file's own */
    uint64_t resolver; /* of that ifunc */
};

/* A zeroed one with its file is ready. */
struct plt {
    const struct elf_file *file;
    ARRAY(struct plt_stub) stubs;
    ARRAY(struct plt_target) targets;
    struct map target_of_slot; /* to 1 + a position in `targets` */
    bool read_jump_slots, read_other_slots;
};

void plt_deinit(struct plt *plt);
/* Adds a section's stubs; false if it is no PLT. In a file of symbols alone, a PLT is empty. */
bool plt_add_section(struct plt *plt, const struct elf_file *file, Elf_Scn *section);
/* Zeroed where there is none, as for the table's header. Relocations are read on first need. */
struct plt_target plt_target_of(struct plt *plt, const struct plt_stub *stub);
