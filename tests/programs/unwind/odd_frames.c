/* Frames as x86-64 assembly makes them in x264, OpenSSL and V8. */
#include <string.h>
#include <sys/mman.h>

void odd_frames(void);
void *generated;

__asm__(".text\n"
        "helper:\n"
        "    ret\n"

        /* The frame is kept across a call in a register that any callee may change. */
        "realigned:\n"
        "    mov %rsp, %rcx\n"
        "    and $-32, %rsp\n"
        "    sub $96, %rsp\n"
        "    call helper\n"
        "    mov %rcx, %rsp\n"
        "    ret\n"

        "realigned_with_rules:\n"
        "    .cfi_startproc\n"
        "    mov %rsp, %rax\n"
        "    .cfi_def_cfa_register %rax\n"
        "    and $-32, %rsp\n"
        "    sub $96, %rsp\n"
        "    call helper\n"
        "    mov %rax, %rsp\n"
        "    .cfi_def_cfa_register %rsp\n"
        "    ret\n"
        "    .cfi_endproc\n"

        /* A register is loaded from far up in the caller's frame. */
        "reloads:\n"
        "    mov 2056(%rsp), %rbx\n"
        "    ret\n"

        /* As many arguments are popped as %rsi says. */
        "pops_arguments:\n"
        "    nop\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    lea 16(%rbp,%rsi,8), %r8\n"
        "    leave\n"
        "    pop %rcx\n"
        "    mov %r8, %rsp\n"
        "    push %rcx\n"
        "    ret\n"

        /* A tail call adds an argument. */
        "adds_argument:\n"
        "    mov $1, %esi\n"
        "    pop %rcx\n"
        "    push %rsi\n"
        "    push %rcx\n"
        "    jmp pops_arguments\n"

        "copies_return_address:\n"
        "    mov $1, %esi\n"
        "    push (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    jmp pops_varying_amount\n"

        "pops_varying_amount:\n"
        "    pop %rcx\n"
        "    lea (%rsp,%rsi,8), %rsp\n"
        "    push %rcx\n"
        "    ret\n"

        /* It makes its caller's frame. */
        "shared_prologue:\n"
        "    nop\n"
        "    pop %rcx\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    push %rdi\n"
        "    push %rcx\n"
        "    ret\n"

        "odd_frames:\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    push %rbx\n"
        "    sub $2056, %rsp\n"
        "    call realigned\n"
        "    call realigned_with_rules\n"
        "    call reloads\n"
        "    mov $1, %esi\n"
        "    push %rsi\n"
        "    call pops_arguments\n"
        "    call adds_argument\n"
        "    call copies_return_address\n"
        "    lea shared_prologue(%rip), %rdi\n"
        "    call *generated(%rip)\n"
        "    mov generated(%rip), %rax\n"
        "    add $4, %rax\n"
        "    xor %esi, %esi\n"
        "    call *%rax\n"
        "    mov -8(%rbp), %rbx\n"
        "    leave\n"
        "    ret\n");

int main(void)
{
    /* call *%rdi; leave; ret. Then a copy of pops_varying_amount. */
    static const char code[] = "\xff\xd7\xc9\xc3\x59\x48\x8d\x24\xf4\x51\xc3";
    generated = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(generated, code, sizeof code);
    for (int turn = 0; turn < 25; turn++)
        odd_frames();
    return 0;
}
