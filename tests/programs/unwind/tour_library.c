#include "tests/programs/spin.h"

static __thread int calls;

void library_call(void (*callback)(void));
void empty(void);

KEEP void library_call(void (*callback)(void))
{
    callback();
    calls++;
}

KEEP void empty(void)
{
}

/* No .cfi directives, no frame record, and the frame pointer is the caller's. */
__asm__(".text\n"
        ".globl bare_assembly\n"
        ".type bare_assembly, %function\n"
        "bare_assembly:\n"
#if defined(__x86_64__)
        "    push %rbx\n"
        "    sub $32, %rsp\n"
        "    mov $100, %ebx\n"
        "1:  dec %ebx\n"
        "    jnz 1b\n"
        "    call *%rdi\n"
        "    add $32, %rsp\n"
        "    pop %rbx\n"
#else
        "    stp x19, x30, [sp, #-16]!\n"
        "    sub sp, sp, #32\n"
        "    mov x19, #100\n"
        "1:  subs x19, x19, #1\n"
        "    b.ne 1b\n"
        "    blr x0\n"
        "    add sp, sp, #32\n"
        "    ldp x19, x30, [sp], #16\n"
#endif
        "    ret\n"
        ".size bare_assembly, . - bare_assembly\n");
