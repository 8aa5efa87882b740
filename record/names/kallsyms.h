/*
 * /proc/kallsyms. The kernel takes tens of milliseconds to write it all and cannot seek in it, but
 * its own symbols come first and in order, so they are cached, and the rest is read only when it is
 * asked for.
 */
#pragma once

#include "common/elf/symbols/elf_symbols.h"

struct kernel_symbol {
    struct symbol symbol;
    const char *module; /* "" for the kernel itself */
    uint64_t base;      /* of the kernel or module */
};

struct kallsyms;

/* `root` goes before /proc, and must outlive the table. */
struct kallsyms *kallsyms_create(const char *root);
/* From a saved copy of the file, whose path must outlive the table. */
struct kallsyms *kallsyms_create_saved(const char *path);
void kallsyms_destroy(struct kallsyms *table);

/* Reads now what a later look-up in the kernel or its modules would have to. */
void kallsyms_read_ahead(struct kallsyms *table);
/* The names are valid until the next call. */
bool kallsyms_find(struct kallsyms *table, uint64_t address, struct kernel_symbol *found);
