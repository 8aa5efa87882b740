/*
 * The perf map file of a JIT compiler: lines of "START SIZE NAME", in hexadecimal, which it appends
 * as it makes code. The file is untrusted. Lines that do not parse or exceed 16 KiB are passed
 * over, and so is all that follows 4 million lines or 512 MiB. A line counts once it has its end.
 */
#pragma once

#include "common/elf/symbols/elf_symbols.h"

struct jit_map;

/* Takes over the descriptor, and reads nothing yet. */
struct jit_map *jit_map_create(int fd);
void jit_map_destroy(struct jit_map *map);

/* Reads what is new. True if code was replaced, or an earlier answer of "none" may have changed. */
bool jit_map_update(struct jit_map *map);
/* The latest line that covers the address. The name lives as long as the map. */
bool jit_map_find(struct jit_map *map, uint64_t address, struct symbol *symbol);
/* The same, but a line from before the last update goes first. */
bool jit_map_find_earlier(struct jit_map *map, uint64_t address, struct symbol *symbol);
