/* The symbols of an ELF file, by address: .symtab, .dynsym, MiniDebugInfo, Go's function table
 * and PLT stubs. */
#pragma once

#include "common/elf/elf_file.h"

/* The name is raw, without a version, and lives as long as the table that gave it. */
struct symbol {
    const char *name;
    uint64_t start, size;
};

enum symbol_kind {
    SYMBOLS_OF_CODE,
    SYMBOLS_OF_DATA,
};

struct elf_symbols;

/*
 * The file must outlive the table. What is damaged is left out. No name is read until it is asked
 * for, so even a const table is for one thread at a time.
 */
struct elf_symbols *elf_symbols_create(const struct elf_file *file, enum symbol_kind kind);
void elf_symbols_destroy(struct elf_symbols *symbols);

/* The symbol that covers the address: never a neighbour. Of aliases, the one users know. */
bool elf_symbols_find(const struct elf_symbols *symbols, uint64_t address, struct symbol *symbol);

/* The index of that symbol plus 1, or 0. It does no work on names. */
size_t elf_symbols_place(const struct elf_symbols *symbols, uint64_t address);

/* In order of address, without aliases. */
size_t elf_symbols_count(const struct elf_symbols *symbols);
struct symbol elf_symbols_at(const struct elf_symbols *symbols, size_t index);
