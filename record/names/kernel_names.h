/*
 * Frames for addresses in the running kernel, its modules and BPF programs. Addresses in the trace
 * count from _stext, or from a module's first function, so they do not betray the kernel's place
 * in memory. What cannot be named, as when kallsyms hides addresses, is one nameless frame.
 */
#pragma once

#include "format/tables.h"

struct kernel_names;

/* Reads nothing yet. */
struct kernel_names *kernel_names_create();
/* With proc/ and sys/ under another folder than the root. */
struct kernel_names *kernel_names_create_under(const char *folder);
void kernel_names_destroy(struct kernel_names *names);

/* Reads now what the first frames would. */
void kernel_names_read_ahead(struct kernel_names *names);
/* Keeps no number of `tables`. */
uint32_t kernel_names_frame(struct kernel_names *names, struct trace_tables *tables,
                            uint64_t address);

/* In hexadecimal, or nullptr. The module "" is the kernel itself; `root` goes before /sys. */
char *kernel_build_id(const char *root, const char *module);
