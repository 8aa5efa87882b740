#pragma once

#include "common/base.h"

/* For this machine's 64-bit programs; nullptr for a call that is newer than the build's headers. */
const char *syscall_name(uint64_t number);
