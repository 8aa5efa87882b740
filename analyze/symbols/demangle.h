/* Linker names as their authors wrote them: C++, and Rust in its legacy and v0 forms. */
#pragma once

#include "common/base.h"

/*
 * C++ keeps its parameters and loses its return type; Rust loses its hashes. "@plt" and the
 * compiler's suffixes, such as ".cold", stay, but for those that only make a name unique. What is
 * not mangled, or is damaged, comes back as it is. The caller frees the result.
 */
[[gnu::returns_nonnull]] char *demangle_name(const char *raw);
