#pragma once

/*
 * Builds a file into the program as `name`, with a NUL after it and `name##_end` at that NUL. The
 * path is from the top of the tree, and a .mk file must make the object depend on it.
 */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ": .incbin \"" path "\"\n" #name            \
            "_end: .byte 0\n.popsection");                                                         \
    extern const char name[] __attribute__((visibility("hidden"))),                                \
        name##_end[] __attribute__((visibility("hidden")))
