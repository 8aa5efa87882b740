/* The address space of the stepped process, as the unwinder wants it. A zeroed one is ready. */
#pragma once

#include "common/containers/map.h"
#include "record/unwind/unwind.h"

struct stepped_mapping {
    uint64_t start, end, offset;
    char *path;
    struct elf_file *file;
    struct unwind_table *table;
};

struct stepped_space {
    pid_t pid;
    ARRAY(struct stepped_mapping) mappings;
    ARRAY(struct code_site *) sites; /* a site's `frame` is its position here */
    u64_array addresses;             /* by frame */
    struct map site_at;              /* its position plus 1 */
};

void stepped_space_deinit(struct stepped_space *space);
/* For unwind_input. Mappings are read as needed, and none may be replaced. */
struct code_site *stepped_space_site(void *context, uint64_t address);
void stepped_space_print(struct stepped_space *space, uint64_t address);
/* As much as can be read. */
size_t stepped_space_read(const struct stepped_space *space, uint64_t address, void *into,
                          size_t size);
