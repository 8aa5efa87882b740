/* MiniDebugInfo: an ELF file of symbols, compressed with xz, in the section .gnu_debugdata. */
#pragma once

#include "common/elf/elf_file.h"

/* nullptr where it is absent, damaged or over 256 MiB. */
struct elf_file *mini_debug_info_open(const struct elf_file *file);
