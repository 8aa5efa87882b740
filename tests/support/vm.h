/*
 * Tests in an emulated aarch64 machine, whose PMU counts and samples cycles and instructions. One
 * instruction takes one nanosecond of its time. They belong in suites whose names start with "vm",
 * and are skipped unless `make test-vm` runs them.
 */
#pragma once

#include "tests/support/support.h"

/* Skips the test where there is no machine. The functions below call it. */
void vm_need();

/* As build_program. */
void vm_build_program(const char *output, const char *source, const char *flags);

/*
 * Boots the machine and runs a BusyBox `sh -e` script as root, in a copy of the scratch folder,
 * with calrec and calrep on PATH. Files with new names are copied back. Fails the test unless the
 * status is 0, and gives the standard output. `su user -c '...'` runs as an ordinary user.
 */
PRINTF_LIKE(1) const char *vm_run_ok(const char *format, ...);
/* The same on a CPU that signs return addresses. */
PRINTF_LIKE(1) const char *vm_run_ok_with_pointer_authentication(const char *format, ...);
