#pragma once

#include "common/elf/elf_file.h"

/*
 * A copy in memory, without the bulk of any debug information; nullptr for what is no ELF file.
 * Plans are used until the run ends, and a test suite may by then have overwritten the file.
 */
struct elf_file *exact_snapshot(int fd);
